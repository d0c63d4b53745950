#pragma once
#include "route/move_schedule.hpp"

namespace ktpg {
/// Costs are in units of one move of `mean_move_m`.
struct WaypointQuery {
  RobotId robot = kNone;
  double radius_m = 0;
  VehicleMask vehicle = kAnyVehicle;
  std::span<const ScheduledVertex> waypoints;  ///< To visit in order, each as near its tick as possible.
  std::size_t max_skipped_count = 0;           ///< The last waypoint is never skipped.
  std::span<const double> conflict_costs;      ///< For each resource, the cost of overlapping one reservation.
  double mean_move_m = 1;
  double mean_move_ticks = 1;
  Tick clearance_ticks = 1;  ///< Kept between its reservations and those of other robots. Positive.
};

struct WaypointRoute {
  ScheduledRoute route;  ///< Empty if none was found.
  std::size_t skipped_count = 0;
  std::size_t work = 0;  ///< The number of labels that were generated.
};

/// A route through `query.waypoints` that avoids the other robots' reservations by waiting and by inserted moves, and
/// overlaps one only where that costs less. Safe-interval search with soft conflicts, biased towards progress so that
/// it explores only the neighbourhood of each conflict.
[[nodiscard]] WaypointRoute search_waypoint_route(const MoveSchedule& schedule, const WaypointQuery& query);
}  // namespace ktpg
