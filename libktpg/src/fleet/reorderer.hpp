#pragma once
#include <future>

#include "fleet/fleet.hpp"
#include "route/router.hpp"

namespace ktpg {
/// Runs the router beside the fleet: snapshot, proposal, check, adoption. The guard never waits for it.
class Reorderer {
 public:
  explicit Reorderer(Fleet& fleet);

  /// Budgets the work for a new plan. `at_once` does a first part before returning, for a fleet that has not started.
  void on_plan(bool at_once);
  /// For a robot that has stopped or started again, or a place that was blocked or freed.
  void on_upset();
  void on_drift();
  /// For a robot that needs a route, or its route cut short.
  void on_request() { routing_due_s_ = std::min(routing_due_s_, fleet_.now_s); }
  /// For a change to the graph that the proposal under way knows nothing of.
  void discard() { discarded_ = true; }

  void adopt_if_ready();
  [[nodiscard]] bool wants_to_start() const { return !job_.valid() && next_due_s() <= fleet_.now_s; }
  void start();
  /// Infinite if a job would see the same fleet as the last one did.
  [[nodiscard]] double next_due_s() const;

 private:
  struct Job {
    Snapshot snapshot;
    std::vector<RobotId> to_park;
    std::vector<RobotId> to_route;
    std::uint64_t work = 0;
    bool gives_up = false;  ///< On a robot that has stopped.
  };
  struct Proposal {
    Routing routing;
    bool improved = false;
    std::vector<RobotId> parked;
    std::vector<std::pair<RobotId, Obstacle>> unrouted;
  };

  [[nodiscard]] double get_review_due_s() const;
  [[nodiscard]] Proposal run(Job job);
  void adopt(const Proposal& proposal);
  void keep_destination(RobotId robot);
  [[nodiscard]] std::uint64_t budget(double share) const;

  Fleet& fleet_;
  Router router_;
  std::uint64_t credit_ = 0;  ///< Work still to be spent.
  double routing_due_s_ = kInfinity;
  double review_due_s_ = kInfinity;  ///< When the wait for a troubled robot is next estimated anew.
  /// As those two, for work that is due only once Fleet::change_count has passed `start_change_count_`.
  double deferred_routing_due_s_ = kInfinity;
  double deferred_review_due_s_ = kInfinity;
  std::uint64_t start_change_count_ = 0;
  double drift_due_s_ = 0;
  double adopt_s_ = 0;  ///< The proposal is adopted no earlier.
  double ready_s_ = 0;  ///< When one from the background was first seen to be there.
  double caution_ = 1;  ///< Stretches the lag after a rejection.
  bool discarded_ = false;
  std::uint64_t spent_ = 0;
  std::future<Proposal> job_;  ///< Last, so that it ends before what it uses.
};

/// The fleet as the router sees it, with waits estimated for the robots that have stopped.
[[nodiscard]] Snapshot snapshot_of(const Fleet& fleet, const Tpg& tpg);
}  // namespace ktpg
