#include "fleet/tracker.hpp"

#include "fleet/waypoint_resolution.hpp"

namespace ktpg {
namespace {
constexpr double kGraceSeconds = 1;
constexpr double kDriftSeconds = 3;
/// How long a robot may take to answer its greeting before that is an alarm.
constexpr double kGreetingSeconds = 5;

/// The ends of all lanes within `reach_m` of `position`, the nearest first.
std::vector<PlaceId> places_around(const Layout& layout, Point position, double reach_m) {
  std::vector<PlaceId> places;
  for (const Lane& lane : layout.lanes()) {
    if (distance_to_segment(position, layout.position(lane.from), layout.position(lane.to)) < reach_m) {
      places.insert(places.end(), {lane.from, lane.to});
    }
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  const auto nearest =
      std::ranges::min_element(places, {}, [&](PlaceId place) { return distance(position, layout.position(place)); });
  if (nearest != places.end()) std::rotate(places.begin(), nearest, nearest + 1);
  return places;
}
}  // namespace

Activity alarm_of(const Member& member) {
  if (member.misplaced) return Activity::kMisplaced;
  if (member.silent) return Activity::kSilent;
  if (member.condition != Condition::kReady)
    return member.condition == Condition::kManual ? Activity::kManual : Activity::kFault;
  if (!member.confirmed) return Activity::kUnconfirmed;
  if (member.misconfigured) return Activity::kMisconfigured;
  return member.overdue ? Activity::kOverdue : Activity::kIdle;
}

bool Tracker::observe(RobotId robot, const Report& report) {
  Member& member = fleet_.members[robot];
  Route& route = fleet_.tpg[robot];
  const std::pair echo(report.generation, report.sequence);
  const bool numbered = report.waypoint != kNone;
  // A driver that has lost its waypoint numbers has lost what it last applied too.
  const bool outdated =
      numbered && member.confirmed && (echo < member.echo || (echo == member.echo && report.waypoint < route.reached));
  // No robot has heard a command that was never sent.
  const bool foreign = echo > std::pair(fleet_.generation, guard_.command(robot).sequence);
  if (outdated || foreign || (!member.confirmed && !member.fresh && report.generation != fleet_.generation))
    return false;
  if (numbered) member.echo = echo;
  if (std::exchange(member.condition, report.condition) != report.condition) upset_ = true;

  WaypointNumber number = 0;
  Whereabouts whereabouts = locate(robot, report, number);
  const bool answers = whereabouts == Whereabouts::kOnRoute && numbered && guard_.answers(robot, report);
  if (answers &&
      (report.authority > route.granted || (member.uncertain && !vouch(robot, std::max(report.authority, number))))) {
    whereabouts = Whereabouts::kElsewhere;
  }
  unplaced_.erase(robot);
  if (whereabouts == Whereabouts::kElsewhere) fence(robot, report);
  if (whereabouts == Whereabouts::kUnknown && !numbered) unplaced_[robot] = report;
  if (whereabouts == Whereabouts::kOnRoute) accept(robot, number, report, answers);
  update_alarm(robot);
  return true;
}

void Tracker::accept(RobotId robot, WaypointNumber number, const Report& report, bool answers) {
  Member& member = fleet_.members[robot];
  if (member.misplaced) unfence(robot);
  advance(robot, number, report);
  // A robot without numbers learns them from the first waypoint of its course.
  if (report.waypoint == kNone) guard_.renew_course(robot);
  const bool first_word = !std::exchange(member.confirmed, true);
  if (first_word) upset_ = upset_ || member.alarm != Activity::kIdle || !member.fresh;
  if (answers) {
    guard_.on_answer(robot, report.authority);
    const bool was_uncertain = std::exchange(member.uncertain, false);
    if (was_uncertain && member.held) guard_.recall(robot, number);
    if (was_uncertain && !fleet_.closed.empty()) guard_.recall_from_closed();
  } else if (first_word && member.uncertain) {
    guard_.recall(robot, number);
  }
}

Tracker::Whereabouts Tracker::locate(RobotId robot, const Report& report, WaypointNumber& number) {
  const Member& member = fleet_.members[robot];
  const Route& route = fleet_.tpg[robot];
  if (report.waypoint != kNone) {
    if (member.fresh && !member.confirmed) {
      if (report.authority == kNone && report.place == route[route.reached].place) return Whereabouts::kUnknown;
      // It may count on from an earlier life, but must have no authority left from it.
      const bool stands = report.authority == report.waypoint && report.waypoint <= kMaxWaypointNumber;
      if (!stands || report.place != route[route.reached].place) return Whereabouts::kElsewhere;
      if (report.waypoint != route.reached) {
        fleet_.members[robot].given_first += report.waypoint - route.reached;
        fleet_.tpg.renumber(robot, report.waypoint);
        fleet_.adopt(fleet_.tpg.remaining());
      }
    }
    number = report.waypoint;
    // Without the guard the authority may be lowered before the robot has heard of it.
    const WaypointNumber most = fleet_.options.guard ? route.granted : route.last();
    if (number < route.reached || number > most || route[number].place != report.place) return Whereabouts::kElsewhere;
    if (member.uncertain && fleet_.is_verifying) {
      // Authority that the robot still has may lie on a route that the saved state does not know.
      const bool stands = guard_.answers(robot, report) && report.authority == number;
      return stands ? Whereabouts::kOnRoute : Whereabouts::kUnknown;
    }
    return !member.uncertain || guard_.answers(robot, report) || number == route.reached ? Whereabouts::kOnRoute
                                                                                         : Whereabouts::kUnknown;
  }
  bool open = true;
  for (number = route.reached; route[number].place != report.place;) {
    if (number == route.granted) return Whereabouts::kElsewhere;
    if (fleet_.tpg.shut_gate(robot, ++number) != nullptr) open = false;
  }
  return open && (member.confirmed || !member.uncertain) ? Whereabouts::kOnRoute : Whereabouts::kUnknown;
}

/// A robot that was granted a waypoint proves that those ahead of it had left, which counts for the ones that have
/// not reported yet. False, with nothing changed, if one that has reported says otherwise.
bool Tracker::vouch(RobotId robot, WaypointNumber granted) {
  std::map<RobotId, WaypointNumber> proven;
  std::vector<Gate> stack;
  const auto rely_on = [&](const Route& route, WaypointNumber after, WaypointNumber last) {
    for (WaypointNumber k = after + 1; k <= last; ++k)
      std::ranges::copy(route.gates_into(k), std::back_inserter(stack));
  };
  rely_on(fleet_.tpg[robot], fleet_.tpg[robot].reached, granted);
  while (!stack.empty()) {
    const Gate gate = stack.back();
    stack.pop_back();
    if (gate.leader == robot || fleet_.tpg.is_open(gate)) continue;
    if (fleet_.members[gate.leader].confirmed) return false;
    WaypointNumber& reached = proven.try_emplace(gate.leader, fleet_.tpg[gate.leader].reached).first->second;
    rely_on(fleet_.tpg[gate.leader], reached, gate.release);
    reached = std::max(reached, gate.release);
  }
  for (const auto& [leader, reached] : proven) {
    fleet_.tpg[leader].reached = reached;
    fleet_.tpg[leader].granted = std::max(fleet_.tpg[leader].granted, reached);
    guard_.on_progress(leader);
  }
  return true;
}

void Tracker::advance(RobotId robot, WaypointNumber number, const Report& report) {
  Member& member = fleet_.members[robot];
  Route& route = fleet_.tpg[robot];
  if (number > route.reached || !member.confirmed) {
    route.reached = number;
    route.granted = std::max(route.granted, number);
    member.profile_due_s = kInfinity;
    // Reports come from other processes, so nothing in them is taken on trust.
    route.arrived_s = std::fmax(0.0, std::fmin(report.arrived_s, fleet_.now_s));
    route.speed_mps = std::fmax(0.0, std::fmin(report.speed_mps, route[number].top_speed_mps));
    if (!member.confirmed) route.cleared_s = fleet_.now_s;
    if (number <= route.profiled && fleet_.has_profiles() && route.arrived_s > route[number].arrive_s + kDriftSeconds)
      drifted_ = true;
    if (std::exchange(member.overdue, false)) upset_ = true;
  }
  guard_.on_progress(robot);
}

void Tracker::fence(RobotId robot, const Report& report) {
  Member& member = fleet_.members[robot];
  const Route& route = fleet_.tpg[robot];
  std::vector<PlaceId> places{report.place};
  if (report.place >= fleet_.layout->place_count()) {
    places =
        places_around(*fleet_.layout, report.position, route.spec.radius_m + fleet_.tpg.claims()->largest_radius_m());
  }
  // A robot that has lost its position is still where it was last seen.
  if (places.empty()) places = member.fenced;
  // One that is on its route against the order may drive on to the authority that it believes it has.
  const bool on_route =
      report.waypoint >= route.first && report.waypoint <= route.last() && route[report.waypoint].place == report.place;
  for (WaypointNumber k = report.waypoint + 1; on_route && k <= std::min(report.authority, route.last()); ++k)
    places.push_back(route[k].place);
  const bool is_news = !std::exchange(member.misplaced, true);
  if (member.confirmed) guard_.recall(robot, route.reached);
  if (!member.confirmed && guard_.command(robot).recall == 0) guard_.halt(robot);
  if (!is_news && places == member.fenced) return;
  member.fenced = std::move(places);
  on_closures_changed();
}

void Tracker::unfence(RobotId robot) {
  fleet_.members[robot].misplaced = false;
  fleet_.members[robot].fenced.clear();
  unplaced_.erase(robot);
  on_closures_changed();
}

void Tracker::on_closures_changed() {
  fleet_.update_closed();
  guard_.recall_from_closed();
  ++fleet_.revision;
  upset_ = true;
}

void Tracker::place_unnumbered() {
  if (unplaced_.empty()) return;
  narrow_uncertain();
  for (const auto& [robot, number] : resolve_waypoint_numbers(fleet_, unplaced_)) {
    accept(robot, number, Report(unplaced_[robot]), false);
    unplaced_.erase(robot);
    update_alarm(robot);
  }
  // What is left and has no visit within what it may have been granted is elsewhere.
  for (const auto& [robot, report] : std::exchange(unplaced_, {})) observe(robot, report);
}

void Tracker::set_silent(RobotId robot, bool silent) {
  Member& member = fleet_.members[robot];

  if (!member.is_troubled()) member.troubled_s = fleet_.now_s;
  member.silent = silent;
  upset_ = true;
  guard_.wake(robot);
  update_alarm(robot);
}

bool Tracker::check_arrival_timeout(RobotId robot) {
  Member& member = fleet_.members[robot];
  const Route& route = fleet_.tpg[robot];
  const Node& current = route[route.reached];
  const Node& next = route[route.reached + 1];
  const bool has_profile = route.reached < route.profiled;
  const bool has_departed = !has_profile || route.speed_mps > 0 || current.depart_s < fleet_.now_s;
  // Each replan moves a late robot's arrival to the present, which must not postpone its timeout.
  const double profile_due_s =
      std::min(has_profile ? next.arrive_s : 0, has_departed ? member.profile_due_s : kInfinity);
  member.profile_due_s = has_departed ? profile_due_s : kInfinity;

  const double grace_s = kGraceSeconds + 2 * fleet_.options.latency_allowance_s + 3 * fleet_.options.margins.seconds;
  if (fleet_.now_s < route.arrived_s + 2 * grace_s) return has_departed;
  const Limits& limits = route.spec.limits;
  // A robot may announce a node before its alignment or after it, so both nodes' alignments count.
  const double move_s = current.align_s + std::max<double>(limits.half_turn_s, current.turn_s) + next.align_s +
                        fastest_time(limits, {next.length_m, next.lane_speed_mps, 0, 0});
  const double due_s = std::max(std::max(route.arrived_s, route.cleared_s) + move_s, profile_due_s);
  if (fleet_.now_s >= due_s + grace_s) {
    member.overdue = upset_ = true;
    member.troubled_s = due_s;
  }
  return has_departed;
}

Tracker::Forecast Tracker::watch() {
  Forecast forecast;
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    if (fleet_.is_removed(robot)) continue;
    Member& member = fleet_.members[robot];
    const bool has_authority = fleet_.tpg[robot].granted > fleet_.tpg[robot].reached;
    if (has_authority && alarm_of(member) == Activity::kIdle) {
      const bool has_departed = check_arrival_timeout(robot);
      forecast.has_pending_timeout |= !member.overdue;
      forecast.has_moving_robot |= has_departed && !member.overdue;
    } else {
      member.overdue = member.overdue && has_authority;
      member.profile_due_s = kInfinity;
    }
    if (member.is_troubled() || member.alarm != Activity::kIdle) update_alarm(robot);
    forecast.has_pending_timeout |= member.alarm != alarm_of(member);
    forecast.has_alarm |= member.alarm != Activity::kIdle;
  }
  place_unnumbered();
  return forecast;
}

void Tracker::narrow_uncertain() {
  if (std::ranges::none_of(fleet_.members, &Member::uncertain)) return;
  fleet_.tpg.for_each_move([&](RobotId robot, WaypointNumber number) {
    Route& route = fleet_.tpg[robot];
    if (!fleet_.members[robot].uncertain || number > route.granted) return;
    for (const Gate gate : route.gates_into(number)) {
      const Route& leader = fleet_.tpg[gate.leader];
      if ((fleet_.members[gate.leader].confirmed ? leader.reached : leader.granted) < gate.release)
        route.granted = number - 1;
    }
  });
}

void Tracker::update_alarm(RobotId robot) {
  Member& member = fleet_.members[robot];
  const Activity alarm = alarm_of(member);
  if (alarm == member.alarm || (alarm == Activity::kUnconfirmed && fleet_.now_s < member.troubled_s + kGreetingSeconds))
    return;
  if (alarm == Activity::kUnconfirmed) upset_ = true;
  if (member.alarm == Activity::kIdle && !member.is_troubled()) member.troubled_s = fleet_.now_s;
  const bool cleared = alarm == Activity::kIdle;
  fleet_.events.push_back(
      {cleared ? Event::Kind::kAlarmCleared : Event::Kind::kAlarm, robot, 0, cleared ? member.alarm : alarm});
  member.alarm = alarm;
}
}  // namespace ktpg
