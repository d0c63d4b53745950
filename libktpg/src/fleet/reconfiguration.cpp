// Changing the limits, the radius or the vehicle type of robots that are already in the fleet.
#include "fleet/parts.hpp"
#include "ktpg/model/error.hpp"

namespace ktpg {
namespace {
/// What is left of `tpg`, with each route ending at its robot's authority.
Routing get_granted_routing(const Tpg& tpg) {
  Routing routing{tpg.remaining().paths, tpg.granted_moves()};
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    if (!tpg[robot].nodes.empty()) routing.paths[robot].places.resize(tpg[robot].granted - tpg[robot].reached + 1);
  }
  return routing;
}

/// A copy of `tpg` with the routes of `routing` and with `specs`; unset if those do not fit together.
std::optional<Tpg> try_specs(Tpg tpg, const Routing& routing, const std::map<RobotId, RobotSpec>& specs) {
  // With two robots that are both uncertain, the granted moves alone may have a conflict.
  if (find_clash(*tpg.claims(), routing)) return std::nullopt;
  tpg.assign(routing);
  const Layout& layout = tpg.layout();
  double largest_radius_m = 0;
  bool has_larger_radius = false;
  for (const auto& [robot, spec] : specs) {
    Route& route = tpg[robot];
    has_larger_radius = has_larger_radius || spec.radius_m > route.spec.radius_m;
    largest_radius_m = std::max(largest_radius_m, spec.radius_m);
    route.spec = spec;
    route.vehicle = layout.vehicle_mask(spec.vehicle_type);
    for (WaypointNumber number = route.reached; number < route.last(); ++number) {
      if (layout.find_lane(route[number].place, route[number + 1].place, route.vehicle) == nullptr) return std::nullopt;
    }
    route.profiled = route.reached;
    route.measure(layout, tpg.guard());
  }
  // The edges of smaller radii are a subset of the present ones, and follow with the next routing.
  if (!has_larger_radius) return tpg;
  std::ignore = tpg.extend_resources(largest_radius_m);
  if (tpg.claims()->resource_count() == layout.place_count()) return tpg;
  const bool fits = tpg.rebuild_edges();
  return fits ? std::optional(std::move(tpg)) : std::nullopt;
}
}  // namespace

void Coordinator::set_spec(RobotId robot, const RobotSpec& spec) {
  Fleet& fleet = parts_->fleet;
  parts_->require_robot(robot);
  validate(spec, fleet.members[robot].name);
  std::ignore = fleet.layout->vehicle_mask(spec.vehicle_type);
  // Throws for a radius that is too large for the layout, which step() must not.
  const bool is_checked = std::ranges::any_of(
      fleet.pending_specs, [&](const auto& pending) { return pending.second.radius_m >= spec.radius_m; });
  if (!is_checked && spec.radius_m > fleet.tpg.claims()->largest_radius_m())
    std::ignore = Claims(fleet.layout, spec.radius_m);
  fleet.pending_specs[robot] = spec;
  parts_->touch();
}

void Coordinator::Parts::apply_pending_specs() {
  specs_tried_at = fleet.change_count;
  tracker.narrow_uncertain();
  std::optional<Tpg> tpg = try_specs(fleet.tpg, fleet.tpg.remaining(), fleet.pending_specs);
  const bool may_reroute =
      std::ranges::all_of(fleet.members, [](const Member& member) { return member.plans.empty(); });
  if (!tpg && may_reroute) tpg = try_specs(fleet.tpg, get_granted_routing(fleet.tpg), fleet.pending_specs);
  for (const auto& [robot, spec] : fleet.pending_specs) {
    fleet.members[robot].misconfigured = !tpg;
    tracker.update_alarm(robot);
  }
  if (!tpg) return;

  fleet.tpg = std::move(*tpg);
  fleet.pending_specs.clear();
  for (Member& member : fleet.members) ++member.route_revision;
  fleet.adopt(fleet.tpg.remaining());
  tracker.on_closures_changed();
  reorderer.discard();
}
}  // namespace ktpg
