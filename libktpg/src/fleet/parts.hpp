#pragma once
#include "fleet/reorderer.hpp"
#include "fleet/tracker.hpp"
#include "ktpg/fleet/coordinator.hpp"
#include "profile/ktpg.hpp"

namespace ktpg {
struct Coordinator::Parts {
  Parts(std::shared_ptr<const Layout> layout, const Options& options, std::uint32_t generation)
      : fleet(std::move(layout), options, generation),
        guard(fleet),
        tracker(fleet, guard),
        reorderer(fleet),
        profiles(fleet.options) {}

  void set_time(Micros now) { fleet.now_s = std::max(fleet.now_s, to_seconds(now)); }
  /// Throws InputError unless `robot` is on the floor.
  void require_robot(RobotId robot) const;
  /// Throws InputError without the guard.
  void require_live() const;
  /// Notes a change from outside, which the next step() acts on.
  void touch();
  void settle(RobotId robot);
  /// Makes `robot`, which the graph already has, a member.
  void enrol(RobotId robot, Member member);
  /// Drops the tasks, the pending spec and the fence of a robot that is removed or added again.
  void release_robot(RobotId robot);
  TaskId take_plan(const Plan& plan, bool at_start);
  /// Applies all pending specs together if that is safe now, and otherwise raises their robots' alarms.
  void apply_pending_specs();
  /// Whether the profiles may have drifted from what the robots do, so that the periodic replan is needed.
  [[nodiscard]] bool needs_periodic_replan() const;

  Fleet fleet;
  Guard guard;
  Tracker tracker;
  Reorderer reorderer;
  Ktpg profiles;

  bool touched = true;
  bool moved = false;  ///< Since the last replan.
  double replan_s = 0;
  double watch_s = 0;
  double dwell_end_s = kInfinity;
  bool watching = true;  ///< Whether Tracker::watch() is due at `watch_s`.
  Tracker::Forecast forecast;
  std::uint64_t specs_tried_at = 0;  ///< Fleet::change_count at the last apply_pending_specs().
};
}  // namespace ktpg
