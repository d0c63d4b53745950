#include "fleet/guard.hpp"

namespace ktpg {
namespace {
/// A course is renewed while it still reaches this far past what the robot needs.
constexpr WaypointNumber kCourseReserve = 6;
}  // namespace

void Guard::greet(RobotId robot) {
  links_.resize(fleet_.size());
  commands_.resize(fleet_.size());
  Command& command = commands_[robot];
  command.generation = fleet_.generation;
  command.may_hurry = fleet_.options.guard ? 1 : 0;
  command.count = command.recall = 0;
  links_[robot].question = fleet_.members[robot].fresh ? 0 : command.sequence + 1;
  links_[robot].ceiling = fleet_.tpg[robot].reached;
  links_[robot].stale_course = links_[robot].changed = true;
  wake(robot);
}

void Guard::wake(RobotId robot) {
  if (!std::exchange(links_[robot].awake, true)) awake_.push_back(robot);
}

void Guard::on_progress(RobotId robot) {
  links_[robot].stale_course |= links_[robot].new_profile;
  wake(robot);
  std::erase_if(links_[robot].followers, [&](Link::Follower follower) {
    if (!fleet_.tpg.is_open({robot, follower.release})) return false;
    links_[follower.robot].waits_for = kNone;
    wake(follower.robot);
    return true;
  });
}

void Guard::refresh_all() {
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    Link& link = links_[robot];
    link.followers.clear();
    link.waits_for = kNone;
    const Route& route = fleet_.tpg[robot];
    link.new_profile = !route.is_driven();
    // Waking a whole fleet at once would hold up the grants. Only a robot that stands by its old profile cannot wait.
    const bool cannot_wait = !fleet_.options.guard || (route.granted > route.reached && route.speed_mps == 0);
    link.stale_course |=
        (link.new_profile && cannot_wait) || commands_[robot].route_revision != fleet_.members[robot].route_revision;
    wake(robot);
  }
}

void Guard::recall(RobotId robot, WaypointNumber waypoint) {
  Link& link = links_[robot];
  const bool is_uncertain = fleet_.members[robot].uncertain;
  const bool is_lower = is_uncertain || waypoint < fleet_.tpg[robot].granted;
  // An uncertain robot may turn out to be past the waypoint of an earlier recall, which its course then lacks.
  const bool is_new =
      commands_[robot].recall == 0 || waypoint < link.ceiling || (is_uncertain && waypoint != link.ceiling);
  if (is_lower && is_new) ask_to_stop(robot, waypoint);
}

void Guard::halt(RobotId robot) {
  commands_[robot].count = commands_[robot].authority = 0;
  links_[robot].stale_course = true;
  ask_to_stop(robot, fleet_.tpg[robot].reached);
}

void Guard::halt_all(std::uint32_t sequence_offset) {
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    if (fleet_.is_removed(robot)) continue;
    commands_[robot].sequence += sequence_offset;
    commands_[robot].course += sequence_offset;  // A robot keeps its waypoints while this number stays the same.
    halt(robot);
  }
}

void Guard::ask_to_stop(RobotId robot, WaypointNumber waypoint) {
  Link& link = links_[robot];
  link.ceiling = waypoint;
  link.question = commands_[robot].sequence + 1;
  link.changed = true;
  commands_[robot].recall = 1;
  wake(robot);
}

void Guard::recall_from_closed() {
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    const Route& route = fleet_.tpg[robot];
    WaypointNumber number = route.reached;
    while (number < route.granted && !fleet_.is_blocked(route, number + 1)) ++number;
    if (!fleet_.members[robot].uncertain) recall(robot, number);
    wake(robot);
  }
}

bool Guard::answers(RobotId robot, const Report& report) const {
  const std::uint32_t question = links_[robot].question;
  return question != 0 && report.generation == fleet_.generation && report.sequence >= question &&
         report.authority != kNone;
}

void Guard::on_answer(RobotId robot, WaypointNumber authority) {
  Route& route = fleet_.tpg[robot];
  Link& link = links_[robot];
  route.granted = std::max({authority, link.ceiling, route.reached});
  link.question = 0;
  link.changed = true;
  commands_[robot].recall = 0;
  wake(robot);
}

std::span<const RobotId> Guard::serve() {
  changed_.clear();
  const bool is_suspended = fleet_.are_grants_suspended();
  for (const RobotId robot : awake_) {
    Link& link = links_[robot];
    link.awake = false;
    const Member& member = fleet_.members[robot];
    if (member.confirmed && !fleet_.is_removed(robot)) {
      const WaypointNumber wanted = needed(fleet_.tpg[robot]);
      const bool may_drive = !is_suspended && !member.is_stuck() && !member.silent && !member.cancelling;
      if (link.question == 0 && may_drive) grant(robot, wanted);
      write_command(robot, wanted);
    }
    if (!std::exchange(link.changed, false)) continue;
    ++commands_[robot].sequence;
    changed_.push_back(robot);
  }
  awake_.clear();
  return changed_;
}

/// Enough to pass the next waypoint as fast as it can, because that is where the robot reports next.
WaypointNumber Guard::needed(const Route& route) const {
  if (route.is_driven()) return route.reached;
  const Node& next = route[route.reached + 1];
  const double speed = route.speed_mps >= next.top_speed_mps
                           ? next.top_speed_mps
                           : std::min<double>(next.top_speed_mps, speed_after(route.speed_mps, next.length_m,
                                                                              route.spec.limits.accel_mps2));
  return route.stop_after(route.reached + 1, speed,
                          route.spec.limits.max_speed_mps * fleet_.options.latency_allowance_s);
}

void Guard::grant(RobotId robot, WaypointNumber needed) {
  Route& route = fleet_.tpg[robot];
  if (!fleet_.options.guard) {
    route.granted = std::max(route.profiled, route.reached);
    return;
  }
  if (fleet_.options.method == Method::kAdg) needed = route.granted == route.reached ? route.last() : route.granted;
  for (; route.granted < needed && !fleet_.is_blocked(route, route.granted + 1); ++route.granted) {
    if (const Gate* const gate = fleet_.tpg.shut_gate(robot, route.granted + 1)) {
      if (std::exchange(links_[robot].waits_for, gate->leader) != gate->leader) {
        links_[gate->leader].followers.push_back({robot, gate->release});
      }
      return;
    }
    if (route.granted == route.reached) route.cleared_s = fleet_.now_s;
  }
}

void Guard::write_command(RobotId robot, WaypointNumber needed) {
  const Route& route = fleet_.tpg[robot];
  Link& link = links_[robot];
  Command& command = commands_[robot];
  const bool runs_short =
      command.first < route.reached && command.first + command.count <= std::min(route.last(), needed + kCourseReserve);
  if (std::exchange(link.stale_course, false) || runs_short || (link.new_profile && route.granted != command.authority))
    write_course(robot);
  const WaypointNumber authority =
      std::min(link.question != 0 ? link.ceiling : route.granted, command.first + command.count - 1);
  if (std::exchange(command.authority, authority) != authority) link.changed = true;
}

void Guard::write_course(RobotId robot) {
  const Route& route = fleet_.tpg[robot];
  Command& command = commands_[robot];
  links_[robot].new_profile = false;
  ++command.course;
  command.route_revision = fleet_.members[robot].route_revision;
  command.first = route.reached;
  command.count = std::min(Command::kCapacity, route.last() - route.reached + 1);
  for (std::uint32_t index = 0; index < command.count; ++index) {
    const Node& node = route[command.first + index];
    const bool profiled = fleet_.has_profiles() && command.first + index <= route.profiled;
    command.waypoints[index] = {.place = node.place,
                                .lane_speed_mps = node.lane_speed_mps,
                                .top_speed_mps = node.top_speed_mps,
                                .speed_mps = profiled ? node.speed_mps : node.top_speed_mps,
                                .arrive_s = profiled ? node.arrive_s : 0,
                                .depart_s = profiled ? node.depart_s : 0,
                                .position = fleet_.layout->position(node.place)};
  }
  links_[robot].changed = true;
}
}  // namespace ktpg
