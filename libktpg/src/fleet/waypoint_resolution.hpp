#pragma once
#include "fleet/fleet.hpp"

namespace ktpg {
/// The waypoints of robots that know only their place after a restart. They are resolved together, as each may have
/// passed the other. Each gets the earliest visit to its place that the others allow, so that no waypoint is skipped.
/// A robot is left out while its result depends on one that has not answered, or if no visit is possible.
[[nodiscard]] std::map<RobotId, WaypointNumber> resolve_waypoint_numbers(const Fleet& fleet,
                                                                         const std::map<RobotId, Report>& reports);
}  // namespace ktpg
