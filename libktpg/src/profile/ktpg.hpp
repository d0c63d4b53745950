#pragma once
#include "profile/window.hpp"

namespace ktpg {
/// kTPG (Yan, Smith and Li, arXiv:2508.01495): speed profiles for all robots that keep the graph's passing order.
///
/// Each robot plans as far as its Type-2 edges are resolved. An edge is resolved by splitting the shared interval:
/// the leader gets a deadline, and the follower an opening time. Leaders are let run ahead first, so that a split
/// falls where it no longer restricts them; only in a ring of waiting robots must one plan for a stop instead.
class Ktpg {
 public:
  explicit Ktpg(const Options& options) : guard_(options.guard), window_(options) {}

  /// Replaces the profiles in the window that opens at `now_s`.
  void replan(Tpg& tpg, double now_s);

 private:
  struct Planning {
    SpeedPlanner planner;
    Gate awaited;
    bool done = false;
    bool on_stack = false;
  };

  [[nodiscard]] bool is_settled(Gate gate);
  [[nodiscard]] bool is_planned(Gate gate);
  void advance(const Tpg& tpg, RobotId robot);
  void break_ring(RobotId first);

  bool guard_;
  Window window_;
  std::vector<Planning> robots_;
  std::vector<RobotId> stack_;  ///< Each waits for the next.
};
}  // namespace ktpg
