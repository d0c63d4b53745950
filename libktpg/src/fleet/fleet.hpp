#pragma once
#include <deque>
#include <map>

#include "graph/closure.hpp"
#include "graph/tpg.hpp"
#include "ktpg/fleet/messages.hpp"
#include "ktpg/fleet/options.hpp"
#include "ktpg/fleet/status.hpp"

namespace ktpg {
/// What is known of a robot, apart from its route.
struct Member {
  std::string name;
  std::uint32_t route_revision = 0;

  std::vector<TaskId> plans;
  std::deque<Goal> goals;
  double goal_since_s = 0;  ///< When the first goal became the first.
  bool busy = false;        ///< It has work or a route left.
  bool held = false;
  bool cancelling = false;   ///< It gets no authority until the rest of its route has been cut short.
  TaskId finished_plan = 0;  ///< While that plan is open, the robot comes back if it is moved aside.
  double routing_retry_s = 0;
  double routing_pause_s = 0;
  std::uint64_t routing_failed_at = 0;  ///< Fleet::change_count of the snapshot on which routing last failed.
  RobotId routing_waits_for = kNone;
  PlaceId routing_waits_at = kNone;
  /// For a robot on a detour: its given route, from the waypoint before the two part.
  std::vector<Visit> given;
  WaypointNumber given_first = 0;

  bool fresh = true;       ///< No earlier coordinator has given it authority.
  bool confirmed = false;  ///< It has said where it is.
  bool uncertain = false;  ///< Route::granted is only what an earlier coordinator could have given it.
  bool silent = false;
  bool overdue = false;
  bool misplaced = false;
  bool misconfigured = false;  ///< It has an entry in Fleet::pending_specs.
  Condition condition = Condition::kReady;
  double troubled_s = 0;                         ///< Since when it has been unconfirmed, silent or overdue.
  double profile_due_s = kInfinity;              ///< The earliest that a profile has promised the move under way.
  std::pair<std::uint32_t, std::uint32_t> echo;  ///< The newest generation and sequence that it has reported.
  std::vector<PlaceId> fenced;                   ///< Blocked because it was found there; the nearest first.
  Activity alarm = Activity::kIdle;              ///< The one last raised.

  [[nodiscard]] bool has_work() const { return !plans.empty() || !goals.empty(); }
  /// Whether somebody has to step in before it drives again.
  [[nodiscard]] bool is_stuck() const { return held || misplaced || misconfigured || condition != Condition::kReady; }
  [[nodiscard]] bool is_troubled() const { return !confirmed || silent || overdue; }
};

/// The state that the parts of the coordinator share.
struct Fleet {
  Fleet(std::shared_ptr<const Layout> floor, const Options& given, std::uint32_t own_generation);

  [[nodiscard]] RobotId size() const { return tpg.size(); }
  [[nodiscard]] bool is_removed(RobotId robot) const { return tpg[robot].nodes.empty(); }
  [[nodiscard]] bool has_profiles() const { return options.method == Method::kWink || options.method == Method::kKtpg; }
  /// Where it is to end up; kNone if it has no work.
  [[nodiscard]] PlaceId target(RobotId robot) const;
  [[nodiscard]] bool needs_route(RobotId robot) const;
  /// The blocked or fenced place that closes the move into this waypoint; kNone if the move is open.
  [[nodiscard]] PlaceId find_blocking_place(const Route& route, WaypointNumber number) const;
  [[nodiscard]] bool is_blocked(const Route& route, WaypointNumber number) const {
    return !closed.empty() && find_blocking_place(route, number) != kNone;
  }
  /// Whether no robot may be granted authority, because positions or footprints are not known to be right.
  [[nodiscard]] bool are_grants_suspended() const { return is_verifying || !pending_specs.empty(); }

  /// Makes `routing` the graph.
  void adopt(const Routing& routing);
  /// Works out `closed` from the blocked and the fenced places.
  void update_closed();
  /// Closes the robot's tasks that are done. Returns when a dwell will end, or infinity.
  double settle_tasks(RobotId robot);
  void cancel_tasks(RobotId robot);

  std::shared_ptr<const Layout> layout;
  Options options;
  std::uint32_t generation;
  Tpg tpg;
  std::vector<Member> members;
  std::map<std::string, RobotId, std::less<>> ids;
  std::vector<PlaceId> blocked;
  std::vector<Closure> closed;  ///< Sorted by resource.
  bool is_verifying = false;
  std::map<RobotId, RobotSpec> pending_specs;

  TaskId next_task = 1;
  std::map<TaskId, std::size_t> open_tasks;  ///< With the number of robots that still work on each.
  std::size_t busy_robots = 0;

  double now_s = 0;
  bool graph_changed = false;
  std::uint64_t revision = 0;
  /// Counts reports, operations, alarms, closed tasks and changed destinations. What has failed is retried only after
  /// one.
  std::uint64_t change_count = 0;
  PlanningCounts counts;
  std::vector<Event> events;

 private:
  void close_task(RobotId robot, TaskId task, Event::Kind kind);
};
}  // namespace ktpg
