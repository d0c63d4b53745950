# The planner links nothing from libhako, so it is tested and benchmarked without a daemon.
add_library(ktpg
  src/fleet/coordinator.cpp
  src/fleet/fleet.cpp
  src/fleet/guard.cpp
  src/fleet/inspection.cpp
  src/fleet/operations.cpp
  src/fleet/options.cpp
  src/fleet/persistence.cpp
  src/fleet/reconfiguration.cpp
  src/fleet/reorderer.cpp
  src/fleet/submit.cpp
  src/fleet/tracker.cpp
  src/fleet/waypoint_resolution.cpp
  src/graph/bounds.cpp
  src/graph/claims.cpp
  src/graph/route.cpp
  src/graph/routing.cpp
  src/graph/tpg.cpp
  src/model/layout.cpp
  src/model/plan.cpp
  src/model/robot_spec.cpp
  src/motion/move.cpp
  src/motion/turn.cpp
  src/profile/ktpg.cpp
  src/profile/margins.cpp
  src/profile/speed_planner.cpp
  src/profile/window.cpp
  src/route/configuration_search.cpp
  src/route/conflict_repair.cpp
  src/route/estimates.cpp
  src/route/improve.cpp
  src/route/joint_search.cpp
  src/route/make_way.cpp
  src/route/move_schedule.cpp
  src/route/rotations.cpp
  src/route/route_all.cpp
  src/route/router.cpp
  src/route/runnable.cpp
  src/route/search.cpp
  src/route/skipped_waypoints.cpp
  src/route/snapshot.cpp
  src/route/solve.cpp
  src/route/swap_search.cpp
  src/route/timetable.cpp
  src/route/waypoint_search.cpp
  src/sim/robot.cpp
  src/sim/simulation.cpp
  src/sim/trace.cpp
  src/sim/waiting.cpp
)
add_library(ktpg::ktpg ALIAS ktpg)
hakofleet_target(ktpg)
target_include_directories(ktpg
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(ktpg PRIVATE fmt::fmt Threads::Threads)
