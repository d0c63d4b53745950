#include <array>

#include "fleet/parts.hpp"

namespace ktpg {
std::string_view to_string(Activity activity) {
  constexpr std::array kNames{"idle",   "driving",   "waiting",       "blocked", "dwelling", "routing",
                              "held",   "removed",   "unconfirmed",   "overdue", "silent",   "fault",
                              "manual", "misplaced", "misconfigured", "stopped"};
  static_assert(kNames.size() == kActivityCount);
  return kNames.at(static_cast<std::size_t>(activity));
}

const std::shared_ptr<const Layout>& Coordinator::layout() const { return parts_->fleet.layout; }
std::size_t Coordinator::robot_count() const { return parts_->fleet.size(); }
std::vector<PlaceId> Coordinator::blocked() const { return parts_->fleet.blocked; }
bool Coordinator::is_open(TaskId task) const { return parts_->fleet.open_tasks.contains(task); }
bool Coordinator::is_finished() const { return parts_->fleet.busy_robots == 0; }
PlanningCounts Coordinator::counts() const { return parts_->fleet.counts; }
std::vector<Event> Coordinator::take_events() { return std::exchange(parts_->fleet.events, {}); }
std::uint64_t Coordinator::revision() const { return parts_->fleet.revision; }

std::optional<RobotId> Coordinator::find_robot(std::string_view name) const {
  const Fleet& fleet = parts_->fleet;
  const auto known = fleet.ids.find(name);
  return known == fleet.ids.end() || fleet.is_removed(known->second) ? std::nullopt : std::optional(known->second);
}

bool Coordinator::was_ever_added(std::string_view name) const { return parts_->fleet.ids.contains(name); }

RobotStatus Coordinator::status(RobotId robot) const {
  const Fleet& fleet = parts_->fleet;
  const Member& member = fleet.members.at(robot);
  if (fleet.is_removed(robot)) return {.name = member.name, .activity = Activity::kRemoved};
  const Route& route = fleet.tpg[robot];
  RobotStatus status{.name = member.name,
                     .activity = alarm_of(member),
                     .place = !member.fenced.empty() ? member.fenced[0] : route[route.reached].place,
                     .arrived_s = route.arrived_s,
                     .waypoint = route.reached,
                     .authority = route.granted,
                     .destination = route.nodes.back().place,
                     .queued_goals = member.goals.size()};
  if (is_alarm(status.activity)) return status;
  if (member.held) {
    status.activity = Activity::kHeld;
  } else if (route.is_driven() && fleet.needs_route(robot)) {
    status.activity = Activity::kRouting;
    status.waits_for = member.routing_waits_for;
    status.waits_at = member.routing_waits_at == kNone ? fleet.target(robot) : member.routing_waits_at;
  } else if (route.is_driven()) {
    status.activity = member.goals.empty() ? Activity::kIdle : Activity::kDwelling;
  } else if (fleet.are_grants_suspended() && route.granted == route.reached) {
    status.activity = Activity::kWaiting;
    status.waits_for =
        find_unverified_robot().value_or(fleet.pending_specs.empty() ? kNone : fleet.pending_specs.begin()->first);
  } else {
    status.activity = Activity::kDriving;
    // A robot may hold back, by its profile, a little short of the place that it waits for.
    const bool lingers = route.reached <= route.profiled && route[route.reached].depart_s > fleet.now_s;
    if (route.granted == route.last() || (route.granted > route.reached && !lingers)) return status;
    const Gate* const shut = fleet.tpg.shut_gate(robot, route.granted + 1);
    const PlaceId blocking_place = fleet.find_blocking_place(route, route.granted + 1);
    const bool blocked = blocking_place != kNone;
    if (!blocked && shut == nullptr) return status;
    status.activity = blocked ? Activity::kBlocked : Activity::kWaiting;
    status.waits_for = blocked ? kNone : shut->leader;
    status.waits_at = blocked ? blocking_place : route[route.granted + 1].place;
  }
  return status;
}

bool Coordinator::has_travel_pending(RobotId robot) const {
  const Fleet& fleet = parts_->fleet;
  return robot < fleet.size() && (!fleet.tpg[robot].is_driven() || fleet.needs_route(robot));
}

std::vector<RobotId> Coordinator::why(RobotId robot) const {
  std::vector<RobotId> chain;
  std::vector<bool> seen(robot_count());
  for (; robot != kNone && !seen.at(robot); robot = status(robot).waits_for) {
    seen[robot] = true;
    chain.push_back(robot);
  }
  return chain;
}

std::vector<PlaceId> Coordinator::route(RobotId robot) const {
  std::vector<PlaceId> places;
  if (robot >= robot_count() || parts_->fleet.is_removed(robot)) return places;
  const Route& route = parts_->fleet.tpg[robot];
  for (WaypointNumber k = route.reached; k <= route.last(); ++k) places.push_back(route[k].place);
  return places;
}

std::vector<double> Coordinator::arrival_estimates_s() const {
  const Fleet& fleet = parts_->fleet;
  std::vector<std::vector<double>> arrivals(fleet.size());
  for (RobotId robot = 0; robot < fleet.size(); ++robot) {
    const Route& route = fleet.tpg[robot];
    const Member& member = fleet.members[robot];
    const bool stopped = !route.is_driven() && (member.is_stuck() || member.silent || fleet.are_grants_suspended());
    arrivals[robot].push_back(stopped ? kInfinity : route.get_turn_start_s(fleet.now_s));
  }
  fleet.tpg.for_each_move([&](RobotId robot, WaypointNumber number) {
    const Route& route = fleet.tpg[robot];
    double open_s = number <= route.granted ? -kInfinity : fleet.is_blocked(route, number) ? kInfinity : fleet.now_s;
    for (const Gate gate : route.gates_into(number)) {
      if (!fleet.tpg.is_open(gate))
        open_s = std::max(open_s, arrivals[gate.leader][gate.release - fleet.tpg[gate.leader].reached]);
    }
    const double start_s = std::max(arrivals[robot].back() + route[number - 1].turn_s, open_s + route[number].lead_s);
    arrivals[robot].push_back(std::max(fleet.now_s, start_s + route[number].drive_s));
  });
  std::vector<double> estimates(fleet.size());
  std::ranges::transform(arrivals, estimates.begin(), [](const auto& own) { return own.back(); });
  return estimates;
}
}  // namespace ktpg
