#include "graph/route.hpp"

namespace ktpg {
namespace {
float at_most(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest > value ? std::nextafter(nearest, 0.0F) : nearest;
}
}  // namespace

void Route::measure(const Layout& layout, bool guard, float end_mps) {
  if (nodes.empty()) return;
  const Limits& limits = spec.limits;
  const float max_speed = at_most(limits.max_speed_mps);
  Point heading = facing;
  bool is_aligned_at_rest = false;
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    Node& from = nodes[k - 1];
    Node& to = nodes[k];
    const Point way = layout.position(to.place) - layout.position(from.place);
    to.length_m = std::sqrt(dot(way, way));
    const Lane& lane = *layout.find_lane(from.place, to.place, vehicle);
    const TurnConstraint constraint =
        layout.constrains_turns() ? get_turn_constraint(layout, lane, vehicle) : TurnConstraint{};
    to.lane_speed_mps = std::min(max_speed, lane.max_speed_mps);
    const bool bent = bends(heading, way);
    from.turn_s = bent ? static_cast<float>(compute_departure_turn_s(limits, constraint, heading, way)) : 0;
    from.top_speed_mps =
        bent || is_aligned_at_rest ? 0 : std::min(k > 1 ? from.lane_speed_mps : max_speed, to.lane_speed_mps);
    is_aligned_at_rest = constraint.requires_alignment(way);
    to.align_s = is_aligned_at_rest ? compute_alignment_s(limits, constraint, way) : 0;
    heading = constraint.get_arrival_facing(way);
  }
  nodes.back().turn_s = 0;
  nodes.back().top_speed_mps = end_mps;
  for (std::size_t k = nodes.size() - 1; k > 0; --k) {
    float& top = nodes[k - 1].top_speed_mps;
    if (top <= nodes[k].top_speed_mps) continue;
    top = std::min(top, at_most(speed_after(nodes[k].top_speed_mps, nodes[k].length_m, limits.brake_mps2)));
  }
  const Pace pace(limits, guard);
  double run_m = reached == first ? pace.run_at(speed_mps) : 0;
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    Node& node = nodes[k];
    const float turn_s = nodes[k - 1].turn_s;
    const Pace::Leg leg = pace.leg(run_m, node.length_m, node.lane_speed_mps, node.top_speed_mps == 0);
    node.drive_s = static_cast<float>(leg.drive_s) + node.align_s;
    node.lead_s = guard && is_slow_turn(limits, turn_s) ? turn_s : static_cast<float>(leg.lead_s);
    run_m = leg.run_m;
  }
}

void Route::run_freely() {
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    const Node& from = nodes[k - 1];
    Node& to = nodes[k];
    to.speed_mps = std::min<double>(to.top_speed_mps, speed_after(from.speed_mps, to.length_m, spec.limits.accel_mps2));
    to.arrive_s = from.arrive_s + from.turn_s +
                  fastest_time(spec.limits, {to.length_m, to.lane_speed_mps, from.speed_mps, to.speed_mps}) +
                  to.align_s;
  }
}

void Route::follow(std::span<const Visit> visits, const Layout& layout, bool guard) {
  nodes.reserve(visits.size());
  for (const Visit& visit : visits.subspan(1)) nodes.push_back({.place = visit.place});
  measure(layout, guard);
}

Route parked_route(const Layout& layout, const RobotSpec& spec, PlaceId place, std::optional<double> heading_rad) {
  return {.spec = spec,
          .vehicle = layout.vehicle_mask(spec.vehicle_type),
          .facing = heading_rad ? direction_of(*heading_rad) : Point{},
          .nodes = {Node{.place = place}}};
}
}  // namespace ktpg
