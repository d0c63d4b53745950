#include "ktpg/sim/waiting.hpp"

#include "graph/route.hpp"
#include "ktpg/motion/move.hpp"

namespace ktpg {
namespace {
/// An upper bound on the free time of the move from the last of `rows`, whose destination the trace does not tell. The
/// lane back stands in for those that a layout inferred from the trace lacks.
double get_longest_move_time(std::span<const TraceRow> rows, const Limits& limits, const Layout& layout) {
  const PlaceId place = rows.back().place;
  double longest_s = 0;
  const auto include_lane = [&](const Lane& lane) {
    const double length_m = distance(layout.position(lane.from), layout.position(lane.to));
    const double speed_limit_mps = std::min<double>(limits.max_speed_mps, lane.max_speed_mps);
    longest_s = std::max(longest_s, fastest_time(limits, {length_m, speed_limit_mps, 0, 0}));
  };
  std::ranges::for_each(layout.lanes_from(place), include_lane);
  const Lane* const incoming_lane = rows.size() > 1 ? layout.find_lane(rows[rows.size() - 2].place, place) : nullptr;
  if (incoming_lane != nullptr) include_lane(*incoming_lane);
  return longest_s + turn_time(limits, {1, 0}, {-1, 0});
}

double get_final_lost_time(std::span<const TraceRow> rows, const RowAnnotation& annotation, const Limits& limits,
                           const Layout& layout) {
  if (!annotation.end_state) return 0;
  if (annotation.end_s == kInfinity) return annotation.end_state == WorkState::kWorking ? kInfinity : 0;
  const double working_s = annotation.end_s - rows.back().arrive_s - annotation.rest_s.value_or(0);
  return std::max(0.0, working_s - get_longest_move_time(rows, limits, layout));
}
}  // namespace

std::vector<Waiting> waiting_along(std::span<const TraceRow> rows, const RobotPlan& robot, const Layout& layout,
                                   std::span<const RowAnnotation> annotations) {
  std::vector<Waiting> steps(rows.size());
  Route route{.spec = robot.spec,
              .vehicle = robot.spec.vehicle_type.empty() ? kAnyVehicle : layout.vehicle_mask(robot.spec.vehicle_type),
              .facing = robot.heading_rad && !rows.empty() && rows[0].speed_mps == 0 ? direction_of(*robot.heading_rad)
                                                                                     : Point{}};
  const auto get_rest = [&](std::size_t index) {
    return annotations.empty() ? std::nullopt : annotations[index].rest_s;
  };
  const auto continues_on_lane = [&](std::size_t index) {
    return index + 1 < rows.size() &&
           layout.find_lane(rows[index].place, rows[index + 1].place, route.vehicle) != nullptr;
  };
  route.nodes.reserve(rows.size());
  // A free run ends where the robot was carried away, and where it rested: alone, it would stop on a goal too.
  for (std::size_t first = 0; first < rows.size();) {
    std::size_t last = first;
    route.nodes.assign(1, {.place = rows[first].place, .speed_mps = rows[first].speed_mps});
    while (continues_on_lane(last) && (last == first || !get_rest(last))) {
      ++last;
      route.nodes.push_back({.place = rows[last].place});
    }
    route.measure(layout, false, rows[last].speed_mps);
    route.run_freely();
    steps[last].free_speed_mps = route.nodes.back().speed_mps;
    for (std::size_t k = first; k < last; ++k) {
      const Node& node = route.nodes[k - first];
      const double free_s = route.nodes[k + 1 - first].arrive_s - node.arrive_s;
      steps[k].free_speed_mps = node.speed_mps;
      steps[k].free_drive_s = free_s - node.turn_s;
      steps[k].lost_s = std::max(0.0, rows[k + 1].arrive_s - rows[k].arrive_s - get_rest(k).value_or(0) - free_s);
    }
    const bool has_rested = continues_on_lane(last);
    route.facing = has_rested ? rows[last].position - rows[last - 1].position : Point{};
    first = has_rested ? last : last + 1;
  }
  if (!annotations.empty())
    steps.back().lost_s = get_final_lost_time(rows, annotations.back(), robot.spec.limits, layout);
  return steps;
}
}  // namespace ktpg
