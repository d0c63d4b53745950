#include "profile/ktpg.hpp"

namespace ktpg {
void Ktpg::replan(Tpg& tpg, double now_s) {
  window_.open(tpg, now_s);
  robots_.resize(tpg.size());
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    Strand& strand = window_[robot];
    robots_[robot].done = tpg[robot].is_driven();
    robots_[robot].planner.reset(tpg[robot].spec.limits, guard_, strand.points, strand.committed, strand.relied);
  }
  for (RobotId root = 0; root < tpg.size(); ++root) {
    stack_.assign(1, root);
    while (!stack_.empty()) {
      Planning& top = robots_[stack_.back()];
      if (!top.done) advance(tpg, stack_.back());
      top.on_stack = !top.done && (stack_.size() == 1 || !is_settled(robots_[stack_[stack_.size() - 2]].awaited));
      if (!top.on_stack) {
        stack_.pop_back();
      } else if (robots_[top.awaited.leader].on_stack) {
        break_ring(top.awaited.leader);
      } else {
        stack_.push_back(top.awaited.leader);
      }
    }
  }
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    Route& route = tpg[robot];
    if (route.is_driven()) continue;
    const Strand& strand = window_[robot];
    if (route.profiled >= route.reached && route.reached > route.first) {
      route.delayed_s += std::max(0.0, route.arrived_s - route[route.reached].arrive_s);
    }
    // An arrival that is already overdue keeps its time, so that the lateness shows.
    const bool is_late =
        strand.committed > 0 && route.profiled > route.reached && route[route.reached + 1].arrive_s < now_s;
    route.profiled = strand.origin + strand.last();
    for (std::uint32_t index = 0; index <= strand.last(); ++index) {
      Node& node = route[strand.origin + index];
      if (index != 1 || !is_late || !guard_) node.arrive_s = strand.points[index].arrive_s;
      node.depart_s = strand.points[index].depart_s;
      node.speed_mps = strand.points[index].speed_mps;
    }
  }
}

bool Ktpg::is_settled(Gate gate) {
  const Planning& leader = robots_[gate.leader];
  const WaypointNumber origin = window_[gate.leader].origin;
  return leader.done || gate.release <= origin || leader.planner.is_settled(gate.release - origin);
}

bool Ktpg::is_planned(Gate gate) {
  return gate.release - window_[gate.leader].origin <= robots_[gate.leader].planner.frontier();
}

void Ktpg::advance(const Tpg& tpg, RobotId robot) {
  Planning& self = robots_[robot];
  Strand& strand = window_[robot];
  for (auto index = static_cast<std::uint32_t>(self.planner.frontier()) + 1; index <= strand.last(); ++index) {
    const auto gates = tpg[robot].gates_into(strand.origin + index);
    if (const auto shut = std::ranges::find_if_not(gates, [&](Gate gate) { return is_settled(gate); });
        shut != gates.end()) {
      self.awaited = *shut;
      return;
    }
    const double turn_s = gates.empty() ? 0 : tpg[robot].get_authorized_turn_s(strand.origin + index);
    double open_s = -kInfinity;
    for (const Gate gate : gates) {
      Strand& leader = window_[gate.leader];
      if (gate.release <= leader.origin) continue;
      Checkpoint& release = leader.points[gate.release - leader.origin];
      // The leader keeps the time that the follower has no use for.
      const double margin_s = window_.margin_s(tpg, gate, index) + turn_s;
      const double split_s = std::max(release.arrive_s, self.planner.needed_s() - margin_s);
      release.deadline_s = std::min(release.deadline_s, split_s);
      open_s = std::max(open_s, split_s + margin_s);
    }
    self.planner.extend(open_s);
  }
  // Without the guard, the end of the window is all that stops a robot.
  if (!guard_ || strand.cut) self.planner.fix(strand.last());
  self.done = true;
}

/// The graph has no cycle, so some leader in the ring has planned its release. The earliest one is fixed.
void Ktpg::break_ring(RobotId first) {
  std::size_t chosen = 0;
  double earliest_s = kInfinity;
  for (std::size_t at = stack_.size(); at-- > 0;) {
    const Gate gate = robots_[stack_[at]].awaited;
    if (is_planned(gate)) {
      Strand& leader = window_[gate.leader];
      const double release_s = leader.points[gate.release - leader.origin].arrive_s;
      if (release_s < earliest_s) std::tie(chosen, earliest_s) = std::pair(at, release_s);
    }
    if (stack_[at] == first) break;
  }
  const Gate gate = robots_[stack_[chosen]].awaited;
  robots_[gate.leader].planner.fix(gate.release - window_[gate.leader].origin);
  for (; stack_.size() > chosen + 1; stack_.pop_back()) robots_[stack_.back()].on_stack = false;
}
}  // namespace ktpg
