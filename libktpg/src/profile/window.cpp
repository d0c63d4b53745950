#include "profile/window.hpp"

namespace ktpg {
namespace {
/// How far past the next replan a window reaches at most.
constexpr double kForesightSeconds = 20;

Checkpoint checkpoint_of(const Node& node, double along_m) {
  return {.along_m = along_m,
          .lane_speed_mps = node.lane_speed_mps,
          .top_speed_mps = node.top_speed_mps,
          .turn_s = node.turn_s,
          .align_s = node.align_s};
}
}  // namespace

void Window::open(const Tpg& tpg, double now_s) {
  strands_.resize(tpg.size());
  moves_.clear();
  commit(tpg, now_s);
  for (RobotId robot = 0; robot < tpg.size(); ++robot) predict(tpg[robot], strands_[robot], now_s);

  const bool whole = options_.method == Method::kKtpg;
  const double horizon_s = whole ? kInfinity : now_s + options_.replan_period_s + kForesightSeconds;
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    const Route& route = tpg[robot];
    if (route.is_driven()) continue;
    const WaypointNumber end = route.reached + strands_[robot].committed + options_.window_waypoints;
    grow(tpg, robot, whole ? route.last() : std::min(end, route.last()), horizon_s);
  }
  mark_wanted_times(tpg);
}

void Window::commit(const Tpg& tpg, double now_s) {
  stack_.clear();
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    const Route& route = tpg[robot];
    Strand& strand = strands_[robot];
    strand.origin = route.reached;
    strand.committed = strand.relied = 0;
    strand.cut = false;
    const WaypointNumber most = std::min(route.granted, route.reached + options_.commit_waypoints);
    WaypointNumber number = route.reached;
    // A robot that stands until after the new command arrives is free to leave at another time.
    while (number < most && !(number <= route.profiled && route[number].speed_mps == 0 &&
                              (number > route.reached || route.speed_mps == 0) &&
                              route[number].depart_s >= now_s + options_.latency_allowance_s)) {
      ++number;
    }
    stack_.push_back({robot, number});
  }
  while (!stack_.empty()) {
    const auto [robot, number] = stack_.back();
    stack_.pop_back();
    const Route& route = tpg[robot];
    Strand& strand = strands_[robot];
    if (number <= strand.origin + strand.committed) continue;
    strand.committed = number - strand.origin;
    if (options_.guard) {
      strand.relied = strand.committed;
      continue;
    }
    // Without the guard, a leader must keep every arrival that a follower can no longer stop for.
    const WaypointNumber stop = std::min(route.stop_after(number, route[number].speed_mps), route.profiled);
    while (strand.origin + strand.relied < stop) {
      const auto gates = route.gates_into(strand.origin + ++strand.relied);
      stack_.insert(stack_.end(), gates.begin(), gates.end());
    }
  }
}

/// What the robot will make of its present profile, given its last report.
void Window::predict(const Route& route, Strand& strand, double now_s) const {
  strand.points.clear();
  strand.estimates_s.clear();
  if (route.nodes.empty()) return;
  const Limits& limits = route.spec.limits;
  const double heard_s = now_s - options_.latency_allowance_s;
  double room_m = 0;
  for (WaypointNumber k = route.reached + 1; options_.guard && k <= route.granted; ++k) room_m += route[k].length_m;

  for (std::uint32_t index = 0; index <= strand.relied; ++index) {
    const Node& node = route[strand.origin + index];
    const bool profiled = strand.origin + index <= route.profiled;
    Checkpoint point = checkpoint_of(node, index == 0 ? 0 : strand.points.back().along_m + node.length_m);
    if (index == 0) {
      point.arrive_s = route.arrived_s;
      point.speed_mps = route.speed_mps;
    } else {
      const Checkpoint& from = strand.points.back();
      point.speed_mps = node.speed_mps;
      if (options_.guard) {
        const bool on_time = profiled && from.depart_s <= route[strand.origin + index - 1].depart_s + 0.1;
        point.speed_mps = std::min({on_time ? node.speed_mps : node.top_speed_mps,
                                    speed_after(from.speed_mps, node.length_m, limits.accel_mps2),
                                    speed_after(0, std::max(0.0, room_m - point.along_m), limits.brake_mps2)});
      }
      const Stretch stretch{node.length_m, node.lane_speed_mps, from.speed_mps, point.speed_mps};
      const double latest_s =
          std::min(profiled ? node.arrive_s : 0, from.depart_s + slowest_time(limits, stretch) + node.align_s);
      point.arrive_s = std::max({latest_s, from.depart_s + fastest_time(limits, stretch) + node.align_s, heard_s});
    }
    point.depart_s = (index == 0 ? route.get_turn_start_s(now_s) : point.arrive_s) + point.turn_s;
    if (point.speed_mps == 0) {
      const double start_s = index < strand.relied ? std::max(profiled ? node.depart_s : 0, route.cleared_s) : now_s;
      point.depart_s = std::max(point.depart_s, start_s);
    }
    if (index < strand.relied) point.open_s = point.depart_s;
    strand.points.push_back(point);
    strand.estimates_s.push_back(index < strand.relied ? point.arrive_s : point.depart_s - point.turn_s);
  }
}

void Window::grow(const Tpg& tpg, RobotId root, WaypointNumber target, double horizon_s) {
  stack_.assign(1, {root, target});
  while (!stack_.empty()) {
    const auto [robot, number] = stack_.back();
    const Route& route = tpg[robot];
    Strand& strand = strands_[robot];
    const std::size_t depth = stack_.size();
    while (!strand.cut && strand.origin + strand.last() < number && stack_.size() == depth) {
      const std::uint32_t index = strand.last() + 1;
      const Node& node = route[strand.origin + index];
      double open_s = -kInfinity;
      for (const Gate gate : route.gates_into(strand.origin + index)) {
        const Strand& leader = strands_[gate.leader];
        if (gate.release <= leader.origin) continue;
        if (gate.release - leader.origin <= leader.last()) {
          open_s = std::max(open_s, leader.estimates_s[gate.release - leader.origin] + margin_s(tpg, gate, index));
        } else if (leader.cut) {
          strand.cut = true;
        } else {
          stack_.push_back(gate);
          break;
        }
      }
      if (strand.cut || stack_.size() > depth) break;
      const double start_s = std::max(strand.estimates_s.back() + strand.points.back().turn_s, open_s + node.lead_s);
      // A slow turn is no wait, and may alone last longer than the horizon.
      strand.cut = start_s > horizon_s && start_s - route.get_authorized_turn_s(strand.origin + index) > horizon_s;
      if (strand.cut) break;
      strand.points.push_back(checkpoint_of(node, strand.points.back().along_m + node.length_m));
      strand.estimates_s.push_back(start_s + node.drive_s);
      moves_.push_back(robot);
    }
    if (stack_.size() == depth) stack_.pop_back();
  }
}

/// Backwards through the window: how late each release may come before some robot reaches its end later.
void Window::mark_wanted_times(const Tpg& tpg) {
  struct Cursor {
    std::uint32_t index;
    double latest_s;
  };
  std::vector<Cursor> cursors(tpg.size());
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    const Strand& strand = strands_[robot];
    if (!strand.points.empty()) cursors[robot] = {strand.last(), strand.estimates_s.back()};
  }
  for (auto move = moves_.rbegin(); move != moves_.rend(); ++move) {
    const Route& route = tpg[*move];
    Strand& strand = strands_[*move];
    auto& [index, latest_s] = cursors[*move];
    const Node& node = route[strand.origin + index];
    const double start_s = std::min(latest_s, strand.points[index].wanted_s) - node.drive_s;
    for (const Gate gate : route.gates_into(strand.origin + index)) {
      Strand& leader = strands_[gate.leader];
      if (gate.release <= leader.origin) continue;
      double& wanted_s = leader.points[gate.release - leader.origin].wanted_s;
      wanted_s = std::min(wanted_s, start_s - node.lead_s - margin_s(tpg, gate, index));
    }
    latest_s = start_s - strand.points[--index].turn_s;
  }
}
}  // namespace ktpg
