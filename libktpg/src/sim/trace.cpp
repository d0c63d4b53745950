#include "ktpg/sim/trace.hpp"

#include <fmt/format.h>

#include <ostream>
#include <unordered_map>

#include "graph/routing.hpp"
#include "model/passings.hpp"

namespace ktpg {
namespace {
constexpr double kSlackSeconds = 1e-5;
constexpr double kStoppedMps = 0.1;
/// Whole, so that the positions of absent robots are distinct cells of a unit grid.
constexpr double kOffFloorMetres = -1e6;

struct Hold {
  double start_s;
  double end_s;
  RobotId robot;
};

/// Whether a robot that drives through `row` has to stop there to turn.
bool requires_turn(const Layout& layout, VehicleMask vehicle, Point way_in, const TraceRow& row, Point way_out) {
  const PlaceConstraint* const constraint =
      layout.constrains_turns() ? layout.find_place_constraint(row.place, vehicle) : nullptr;
  if (constraint == nullptr) return bends(way_in, way_out);
  return bends(way_in, direction_of(constraint->heading_rad)) || bends(direction_of(constraint->heading_rad), way_out);
}

void count_slowdowns(const std::vector<TraceRow>& rows, const Layout& layout, const RobotSpec& spec, Summary& summary) {
  const double max_speed_mps = spec.limits.max_speed_mps;
  const VehicleMask vehicle = layout.constrains_turns() ? layout.vehicle_mask(spec.vehicle_type) : kAnyVehicle;
  double peak = 0;
  double speed = 0;
  // A slowdown counts once the robot speeds up again, so one that ends in a turn or on the goal never does.
  const auto pass = [&](double next) {
    if (next > speed + 1e-6) {
      if (peak >= kStoppedMps && speed < kStoppedMps) ++summary.stops;
      if (peak - speed >= max_speed_mps / 2) ++summary.hard_brakes;
      peak = next;
    }
    speed = next;
  };
  for (std::size_t k = 1; k < rows.size(); ++k) {
    const TraceRow& row = rows[k];
    // From rest to rest, it must have moved in between.
    if (speed == 0 && (row.speed_mps == 0 || row.dip_mps >= 0)) pass(std::max<double>(kStoppedMps, row.dip_mps));
    if (row.dip_mps >= 0) pass(row.dip_mps);
    pass(row.speed_mps);
    if (k + 1 < rows.size() &&
        requires_turn(layout, vehicle, row.position - rows[k - 1].position, row, rows[k + 1].position - row.position))
      peak = 0;
  }
}

/// Six decimals from whole millionths, which is several times as fast as formatting a double.
void append_decimal(fmt::memory_buffer& text, double value) {
  const auto millionths = std::llround(std::abs(value) * 1e6);
  if (value < 0 && millionths != 0) text.push_back('-');
  const fmt::format_int whole(millionths / 1'000'000);
  text.append(whole.data(), whole.data() + whole.size());
  if (millionths % 1'000'000 == 0) return;
  const fmt::format_int fraction(1'000'000 + millionths % 1'000'000);
  text.push_back('.');
  text.append(fraction.data() + 1, fraction.data() + fraction.size());
}

/// Appends a comma and then `value`, unless that is infinite.
void append_cell(fmt::memory_buffer& text, double value) {
  text.push_back(',');
  if (std::isfinite(value)) append_decimal(text, value);
}

/// Appends the first six cells of a line.
void append_row(fmt::memory_buffer& text, RobotId robot, const TraceRow& row) {
  const fmt::format_int index(robot);
  text.append(index.data(), index.data() + index.size());
  for (const double value : {row.position.x, row.position.y, row.arrive_s, row.depart_s, double{row.speed_mps}}) {
    append_cell(text, value);
  }
}

void append_annotation(fmt::memory_buffer& text, const RowAnnotation& annotation) {
  append_cell(text, annotation.rest_s.value_or(kInfinity));
  text.push_back(',');
  if (annotation.end_state) text.append(kWorkStateNames[static_cast<std::size_t>(*annotation.end_state)]);
  append_cell(text, annotation.end_s);
}

void append_absent_line(fmt::memory_buffer& text, RobotId robot, double begin_s, double end_s) {
  const Point position{kOffFloorMetres - robot, kOffFloorMetres};
  append_row(text, robot, {.position = position, .arrive_s = begin_s, .depart_s = end_s});
  fmt::format_to(std::back_inserter(text), ",,{},\n", kAbsentStateName);
}

std::unordered_map<PlaceId, double> find_first_arrivals(const Trace& trace) {
  std::unordered_map<PlaceId, double> first_arrivals_s;
  for (const auto& rows : trace) {
    for (const TraceRow& row : rows) {
      double& first_s = first_arrivals_s.try_emplace(row.place, kInfinity).first->second;
      first_s = std::min(first_s, row.arrive_s);
    }
  }
  return first_arrivals_s;
}

/// `first_arrival_s` is that of any robot on the place of `rows[0]`.
void append_annotated_lines(fmt::memory_buffer& text, RobotId robot, std::span<const TraceRow> rows,
                            std::span<const RowAnnotation> annotations, double first_arrival_s) {
  // By the first six columns alone, the robot would have occupied its first place while the earlier robot was there.
  if (first_arrival_s < rows[0].arrive_s) append_absent_line(text, robot, first_arrival_s, rows[0].arrive_s);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    append_row(text, robot, rows[index]);
    append_annotation(text, annotations[index]);
    text.push_back('\n');
    if (annotations[index].end_state != WorkState::kRemoved) continue;
    const double return_s = index + 1 < rows.size() ? rows[index + 1].arrive_s : kInfinity;
    append_absent_line(text, robot, annotations[index].end_s, return_s);
  }
}
}  // namespace

void write_csv(const Trace& trace, std::ostream& out, const Annotations& annotations) {
  const bool is_annotated = !annotations.empty();
  out << "robot,x,y,arrive,depart,speed" << (is_annotated ? ",rest,state,end\n" : "\n");
  const auto first_arrivals_s = is_annotated ? find_first_arrivals(trace) : std::unordered_map<PlaceId, double>();
  fmt::memory_buffer text;
  for (RobotId robot = 0; robot < trace.size(); ++robot) {
    const auto& rows = trace[robot];
    if (rows.empty()) continue;
    text.clear();
    if (is_annotated) {
      append_annotated_lines(text, robot, rows, annotations[robot], first_arrivals_s.at(rows[0].place));
    } else {
      for (const TraceRow& row : rows) {
        append_row(text, robot, row);
        text.push_back('\n');
      }
    }
    out.write(text.data(), static_cast<std::streamsize>(text.size()));
  }
}

Annotations annotate_unfinished_run(const Trace& trace, const Summary& summary) {
  Annotations annotations(summary.unfinished.empty() ? 0 : trace.size());
  for (RobotId robot = 0; robot < annotations.size(); ++robot) {
    if (trace[robot].empty()) continue;
    const bool is_unfinished = std::ranges::binary_search(summary.unfinished, robot);
    annotations[robot].resize(trace[robot].size());
    annotations[robot].back().end_state = is_unfinished ? WorkState::kWorking : WorkState::kResting;
  }
  return annotations;
}

std::size_t count_conflicts(const Plan& plan, const Trace& trace, std::span<const Presence> presences) {
  const Claims claims(plan.layout, largest_radius_m(plan));
  Buckets<Hold> holds(claims.resource_count(), [&](const auto& add) {
    for (RobotId robot = 0; robot < trace.size(); ++robot) {
      const auto& rows = trace[robot];
      if (rows.empty()) continue;
      const double radius_m = plan.robots[robot].spec.radius_m;
      const Presence presence = presences.empty() ? Presence{} : presences[robot];
      const auto arrival = [&](std::size_t k) { return k < rows.size() ? rows[k].arrive_s : presence.end_s; };
      claims.at(rows[0].place, radius_m, [&](Resource resource) {
        add(resource, Hold{presence.begin_s, arrival(1), robot});
      });
      for (std::size_t k = 1; k < rows.size(); ++k) {
        claims.of_move(rows[k - 1].place, rows[k].place, radius_m, [&](Resource resource, unsigned kept) {
          add(resource, Hold{rows[k - 1].depart_s, arrival(k + kept), robot});
        });
      }
    }
  });
  holds.sort_each([](const Hold& a, const Hold& b) { return a.start_s < b.start_s; });
  std::size_t conflicts = 0;
  for (Resource resource = 0; resource < holds.keys(); ++resource) {
    Hold longest{0, -kInfinity, kNone};
    for (const Hold& hold : holds[resource]) {
      if (hold.robot != longest.robot && hold.start_s < longest.end_s - kSlackSeconds) ++conflicts;
      if (hold.end_s > longest.end_s) longest = hold;
    }
  }
  return conflicts;
}

Summary summarize(const Plan& plan, const Trace& trace) {
  Summary summary{
      .robots = plan.robots.size(), .free_run_s = free_run_s(plan), .conflicts = count_conflicts(plan, trace)};
  double driven_m = 0;
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
    const auto& visits = plan.robots[robot].visits;
    if (robot >= trace.size() || trace[robot].empty()) {
      summary.unfinished.push_back(robot);
      continue;
    }
    const auto& rows = trace[robot];
    const auto [row, visit] = std::ranges::mismatch(rows, visits, {}, &TraceRow::place, &Visit::place);
    const bool parked = rows.back().place == visits.back().place && rows.back().depart_s == kInfinity;
    if (row != rows.end() || (parked && visit != visits.end())) summary.rerouted.push_back(robot);
    if (parked) {
      ++summary.arrived;
    } else {
      summary.unfinished.push_back(robot);
    }
    summary.cost_s += rows.back().arrive_s;
    summary.makespan_s = std::max(summary.makespan_s, rows.back().arrive_s);
    for (std::size_t k = 1; k < rows.size(); ++k) driven_m += distance(rows[k - 1].position, rows[k].position);
    count_slowdowns(rows, *plan.layout, plan.robots[robot].spec, summary);
  }
  if (summary.cost_s > 0) summary.mean_speed_mps = driven_m / summary.cost_s;
  return summary;
}

EdgeCount count_violated_edges(const Plan& plan, const Trace& trace) {
  EdgeCount count;
  const Passings passings(plan);
  for (PlaceId place = 0; place < passings.keys(); ++place) {
    const auto queue = passings[place];
    for (std::size_t i = 1; i < queue.size(); ++i) {
      const Passing& leader = queue[i - 1];
      const Passing& follower = queue[i];
      if (leader.robot == follower.robot) continue;
      ++count.edges;
      const double left_s = trace.at(leader.robot).at(leader.visit + 1).arrive_s;
      if (trace.at(follower.robot).at(follower.visit - 1).depart_s < left_s - kSlackSeconds) ++count.violated;
    }
  }
  return count;
}
}  // namespace ktpg
