#pragma once
#include <string>
#include <vector>

#include "ktpg/model/plan.hpp"

// What a coordinator needs in order to carry on after a restart.
namespace ktpg {
using TaskId = std::uint64_t;  ///< Counted from 1. The plan that a coordinator starts with is task 1.

struct Goal {
  TaskId task = 0;
  PlaceId place = 0;
  double dwell_s = 0;
};

struct SavedWaypoint {
  PlaceId place = 0;
  /// Moves pass a shared place in the order of their ranks. Unique across the fleet; 0 for a route's first waypoint.
  std::uint32_t rank = 0;
};

struct SavedRobot {
  std::string name;
  RobotSpec spec;
  bool removed = false;  ///< Its id stays taken until its name is added again.
  bool held = false;
  Point facing;  ///< At the route's first waypoint; zero if unknown.
  WaypointNumber first = 0;
  std::uint32_t route_revision = 0;
  std::vector<SavedWaypoint> route;
  std::vector<PlaceId> fenced;  ///< Closed, because the robot was found there.
  std::vector<TaskId> plans;    ///< The submitted plans that `route` carries out.
  std::vector<Goal> goals;      ///< Queued behind them, oldest first.
};

struct FleetState {
  std::vector<SavedRobot> robots;
  std::vector<PlaceId> blocked;
  TaskId next_task = 1;
};
}  // namespace ktpg
