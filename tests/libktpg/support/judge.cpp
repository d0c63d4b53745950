#include "judge.hpp"

#include <algorithm>
#include <map>
#include <numbers>

namespace ktpg::test {
namespace {
constexpr double kSlack = 1e-4;

double least_turn_s(const Limits& limits, Point from, Point to) {
  const double quarters = std::abs(std::atan2(cross(from, to), dot(from, to))) * 2 / std::numbers::pi;
  if (limits.drive == Drive::kOmnidirectional || quarters < 0.012) return 0;
  return std::min(quarters, 1.0) * limits.quarter_turn_s +
         std::max(quarters - 1, 0.0) * (limits.half_turn_s - limits.quarter_turn_s);
}

/// The least and the most distance that can be covered in `seconds` between two speeds, by numerical integration.
std::pair<double, double> reach_m(const Limits& limits, double top, double v0, double v1, double seconds) {
  constexpr int kSlices = 400;
  std::pair reach(0.0, 0.0);
  for (int slice = 0; slice < kSlices; ++slice) {
    const double t = (slice + 0.5) * seconds / kSlices;
    reach.first +=
        std::max({0.0, v0 - limits.brake_mps2 * t, v1 - limits.accel_mps2 * (seconds - t)}) * seconds / kSlices;
    reach.second +=
        std::min({top, v0 + limits.accel_mps2 * t, v1 + limits.brake_mps2 * (seconds - t)}) * seconds / kSlices;
  }
  return reach;
}
}  // namespace

Outcome run(const Plan& plan, const Options& options, const Disturbances& disturbances) {
  Simulation simulation(plan, options, disturbances);
  simulation.run();
  Outcome outcome{.trace = simulation.take_trace(), .summary = Summary{}, .counts = simulation.coordinator().counts()};
  outcome.summary = summarize(plan, outcome.trace);
  return outcome;
}

std::string find_overlap(const Trace& trace) {
  std::map<PlaceId, std::vector<std::tuple<double, double, std::size_t>>> holds;
  for (std::size_t robot = 0; robot < trace.size(); ++robot) {
    const auto& rows = trace[robot];
    for (std::size_t k = 0; k < rows.size(); ++k) {
      holds[rows[k].place].emplace_back(k == 0 ? rows[0].arrive_s : rows[k - 1].depart_s,
                                        k + 1 < rows.size() ? rows[k + 1].arrive_s : kInfinity, robot);
    }
  }
  for (auto& [place, spans] : holds) {
    std::ranges::sort(spans);
    for (std::size_t i = 1; i < spans.size(); ++i) {
      const auto [start, end, robot] = spans[i];
      if (start < std::get<1>(spans[i - 1]) - kSlack) {
        return "robot " + std::to_string(robot) + " enters place " + std::to_string(place) + " at " +
               std::to_string(start) + ", held by " + std::to_string(std::get<2>(spans[i - 1])) + " until " +
               std::to_string(std::get<1>(spans[i - 1]));
      }
    }
  }
  return {};
}

std::string find_motion_fault(const Plan& plan, const Trace& trace) {
  for (std::size_t robot = 0; robot < trace.size(); ++robot) {
    const Limits& limits = plan.robots[robot].spec.limits;
    const auto& rows = trace[robot];
    Point facing = plan.robots[robot].heading_rad ? direction_of(*plan.robots[robot].heading_rad) : Point{};
    for (std::size_t k = 1; k < rows.size(); ++k) {
      const TraceRow& from = rows[k - 1];
      const TraceRow& to = rows[k];
      const auto fault = [&](const char* what) {
        return "robot " + std::to_string(robot) + ", move " + std::to_string(k) + ": " + what;
      };
      const Lane* lane = plan.layout->find_lane(from.place, to.place);
      if (lane == nullptr) return fault("no lane");
      const Point way = to.position - from.position;
      const double dwell_s = from.depart_s - from.arrive_s;
      const bool bent = std::abs(std::atan2(cross(facing, way), dot(facing, way))) > 0.02;
      if ((dwell_s > kSlack || bent) && from.speed_mps > kSlack) return fault("waits or turns while moving");
      if (dwell_s < (facing == Point{} ? 0 : least_turn_s(limits, facing, way)) - kSlack)
        return fault("turns too fast");
      const double top = std::min<double>(limits.max_speed_mps, lane->max_speed_mps);
      if (std::max(from.speed_mps, to.speed_mps) > top + kSlack) return fault("too fast");
      const double seconds = to.arrive_s - from.depart_s;
      const double length_m = distance(from.position, to.position);
      const auto [least_m, most_m] = reach_m(limits, top, from.speed_mps, to.speed_mps, std::min(seconds, 20.0));
      const double slack_m = 1e-3 + 2e-5 * seconds * seconds;
      if (least_m > length_m + slack_m || (seconds < 20 && most_m < length_m - slack_m))
        return fault("beyond its acceleration or braking");
      facing = way;
    }
    if (rows.back().speed_mps > kSlack) return "robot " + std::to_string(robot) + " ends moving";
  }
  return {};
}

double measure_path_distance_m(const std::vector<TraceRow>& rows, Point point) {
  double least_m = distance(rows.front().position, point);
  for (std::size_t index = 1; index < rows.size(); ++index) {
    const Point from = rows[index - 1].position;
    const Point to = rows[index].position;
    const int sample_count = static_cast<int>(100 * distance(from, to)) + 1;
    for (int sample = 1; sample <= sample_count; ++sample) {
      const double share = static_cast<double>(sample) / sample_count;
      least_m = std::min(least_m, distance({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)}, point));
    }
  }
  return least_m;
}

double measure_clearance_m(Simulation& simulation, const Plan& plan) {
  double least_m = kInfinity;
  std::vector<Point> positions(plan.robots.size());
  for (RobotId robot = 0; robot < positions.size(); ++robot) {
    positions[robot] = simulation.robot(robot).pose().position;
    for (RobotId other = 0; other < robot; ++other) {
      least_m = std::min(least_m, distance(positions[robot], positions[other]) - plan.robots[robot].spec.radius_m -
                                      plan.robots[other].spec.radius_m);
    }
  }
  return least_m;
}

double least_clearance_m(Simulation& simulation, const Plan& plan, Micros period) {
  double least_m = kInfinity;
  for (bool more = true; more;) {
    more = simulation.run_until(simulation.now() + period);
    least_m = std::min(least_m, measure_clearance_m(simulation, plan));
  }
  return least_m;
}
}  // namespace ktpg::test
