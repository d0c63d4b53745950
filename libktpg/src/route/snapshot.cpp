#include "route/snapshot.hpp"

namespace ktpg {
Traveller traveller_of(const Route& route, const Layout& layout, double now_s) {
  if (route.nodes.empty()) return {};
  Traveller traveller{.limits = route.spec.limits,
                      .radius_m = route.spec.radius_m,
                      .vehicle = route.vehicle,
                      .facing = route.facing_at(layout, route.reached),
                      .run_m = Pace(route.spec.limits, false).run_at(route.speed_mps),
                      .first = route.reached,
                      .stops = stops_of(route),
                      .granted = route.granted - route.reached,
                      .target = route.nodes.back().place};
  auto& stops = traveller.stops;
  if (traveller.granted > 0) {
    const Millis since =
        to_millis(std::max(route.get_turn_start_s(now_s), route.cleared_s - route[route.reached].turn_s) - now_s);
    stops[0].arrive = std::max(since, -stops[1].turn - stops[1].drive);
  }
  return traveller;
}

Snapshot snapshot_of(const Tpg& tpg, double now_s) {
  Snapshot snapshot{.claims = tpg.claims(), .guard = tpg.guard()};
  snapshot.travellers.reserve(tpg.size());
  for (RobotId robot = 0; robot < tpg.size(); ++robot)
    snapshot.travellers.push_back(traveller_of(tpg[robot], tpg.layout(), now_s));
  tpg.for_each_move([&](RobotId robot, WaypointNumber) { snapshot.order.push_back(robot); });
  return snapshot;
}

std::vector<Stop> stops_of(Route parked, std::span<const Visit> visits, const Tpg& tpg) {
  parked.follow(visits, tpg.layout(), tpg.guard());
  return stops_of(parked);
}
}  // namespace ktpg
