// The requests that only look.
#include <fmt/format.h>

#include "daemon/planner/request.hpp"

namespace hakofleet {
namespace {
using nlohmann::json;

/// What is known of one robot, copied out under the lock.
struct RobotFacts {
  ktpg::RobotId id = 0;
  ktpg::RobotStatus status;
  std::string waits_for;
  double radius_m = 0;
  std::optional<double> estimate_s;
  std::optional<std::vector<ktpg::PlaceId>> route;
};

/// The coordinator's status, or kStopped for a robot whose work cannot advance because the region is stopped.
ktpg::RobotStatus get_status(Planner& planner, ktpg::RobotId robot) {
  using enum ktpg::Activity;
  ktpg::RobotStatus status = planner.fleet().coordinator().status(robot);
  const bool has_work =
      !is_alarm(status.activity) && status.activity != kIdle && status.activity != kHeld && status.activity != kRemoved;
  if (has_work && planner.is_stopped()) {
    status.activity = kStopped;
    status.waits_for = status.waits_at = ktpg::kNone;
  }
  return status;
}

/// The conditions that keep every robot from driving, other than a storage error. Needs the lock.
json list_fleet_alarms(Planner& planner) {
  json alarms = json::array();
  if (planner.is_stopped()) {
    alarms.push_back(
        {{"kind", "stopped"},
         {"message",
          "the region was stopped, so no command reaches a robot, not even a hold; 'hako-cmd start' continues"}});
  }
  const DurableFleet& fleet = planner.fleet();
  if (fleet.is_verified()) return alarms;
  std::string message =
      "the journal may be older than the robots' positions, so no authority is granted until every robot is confirmed "
      "or removed";
  if (const auto robot = fleet.coordinator().find_unverified_robot()) {
    message += fmt::format("; robot {} is not confirmed", fleet.stored().state.robots[*robot].name);
  } else if (!planner.get_unknown_robots().empty()) {
    message += fmt::format("; the journal lacks {}: add each where it stands, or stop its agent",
                           fmt::join(planner.get_unknown_robots(), ", "));
  }
  alarms.push_back({{"kind", "unverified"}, {"message", message}});
  return alarms;
}

RobotFacts facts_of(Planner& planner, ktpg::RobotId robot) {
  const auto& saved = planner.fleet().stored().state.robots;
  RobotFacts facts{.id = robot, .status = get_status(planner, robot), .radius_m = saved[robot].spec.radius_m};
  if (facts.status.waits_for != ktpg::kNone) facts.waits_for = saved[facts.status.waits_for].name;
  return facts;
}

json to_json(const std::vector<RobotFacts>& robots, const ktpg::Layout& layout) {
  json list = json::array();
  for (const RobotFacts& facts : robots) {
    const ktpg::RobotStatus& status = facts.status;
    json& robot = list.emplace_back();
    const auto set_place = [&](const std::string& key, ktpg::PlaceId place) {
      const bool known = place < layout.place_count();
      robot[key] = known ? json(layout.place_name(place)) : json();
      robot[key + "_id"] = known ? json(place) : json();
    };
    robot["id"] = facts.id;
    robot["name"] = status.name;
    robot["activity"] = to_string(status.activity);
    robot["alarm"] = is_alarm(status.activity);
    robot["radius_m"] = facts.radius_m;
    set_place("place", status.place);
    robot["arrived_s"] = status.arrived_s;
    robot["waypoint"] = status.waypoint;
    robot["authority"] = status.authority;
    set_place("destination", status.destination);
    robot["queued_goals"] = status.queued_goals;
    robot["waits_for"] = status.waits_for != ktpg::kNone ? json(facts.waits_for) : json();
    robot["waits_for_id"] = status.waits_for != ktpg::kNone ? json(status.waits_for) : json();
    set_place("waits_at", status.waits_at);
    if (facts.estimate_s) robot["estimate_s"] = *facts.estimate_s;
    if (facts.route) robot["route"] = *facts.route;
  }
  return list;
}

json to_json(const Durations& durations) {
  return {{"count", durations.count()},
          {"p50_ms", durations.quantile_ms(0.5)},
          {"p99_ms", durations.quantile_ms(0.99)},
          {"max_ms", durations.longest_ms()}};
}

/// Needs the lock.
json summary_of(const Request& request) {
  const DurableFleet& fleet = request.planner.fleet();
  const ktpg::Coordinator& coordinator = fleet.coordinator();
  const PlannerCounters& counters = request.planner.counters();
  const ktpg::PlanningCounts planning = coordinator.counts();
  std::array<std::size_t, ktpg::kActivityCount> counts{};
  for (ktpg::RobotId robot = 0; robot < coordinator.robot_count(); ++robot) {
    ++counts.at(static_cast<std::size_t>(get_status(request.planner, robot).activity));
  }

  json reply;
  reply["time_s"] = ktpg::to_seconds(request.planner.now());
  reply["clock"] = kClockWords[static_cast<std::size_t>(request.settings.config.service.clock)];
  reply["generation"] = fleet.stored().generation;
  reply["robot_count"] = coordinator.robot_count();
  reply["finished"] = coordinator.is_finished() && fleet.storage_error().empty();
  reply["at_rest"] = request.planner.is_at_rest();
  reply["storage_error"] = fleet.storage_error().empty() ? json() : json(fleet.storage_error());
  reply["fleet_alarms"] = list_fleet_alarms(request.planner);
  for (std::size_t activity = 0; activity < counts.size(); ++activity) {
    reply["activities"][to_string(static_cast<ktpg::Activity>(activity))] = counts[activity];
  }
  reply["blocked_ids"] = coordinator.blocked();
  reply["blocked"] = json::array();
  for (const ktpg::PlaceId place : coordinator.blocked())
    reply["blocked"].push_back(request.layout().place_name(place));
  reply["counters"] = {{"reports", counters.reports},
                       {"commands", counters.commands},
                       {"bad_reports", counters.bad_reports},
                       {"tasks_done", fleet.tasks_done()},
                       {"journal_writes", fleet.stores().count()},
                       {"replans", planning.replans},
                       {"reorders", planning.reorders},
                       {"rejections", planning.rejections},
                       {"rotations", planning.rotations}};
  reply["replan_time"] = to_json(counters.replans);
  reply["journal_time"] = to_json(fleet.stores());
  reply["authority_latency"] = to_json(counters.authority_latency);
  return reply;
}

json status(const Request& request) {
  std::unique_lock lock(request.planner.mutex());
  const DurableFleet& fleet = request.planner.fleet();
  const ktpg::Coordinator& coordinator = fleet.coordinator();
  json reply = summary_of(request);
  const bool one = request.fields.contains("robot");
  const bool routes = request.flag("routes");
  const auto estimates = request.flag("estimates") ? coordinator.arrival_estimates_s() : std::vector<double>();
  const ktpg::RobotId first = one ? request.robot() : 0;
  std::vector<RobotFacts> robots;
  for (ktpg::RobotId robot = first; robot < (one ? first + 1 : coordinator.robot_count()); ++robot) {
    RobotFacts& facts = robots.emplace_back(facts_of(request.planner, robot));
    const bool foreseeable = fleet.storage_error().empty() && facts.status.activity != ktpg::Activity::kRouting &&
                             facts.status.activity != ktpg::Activity::kStopped;
    if (!estimates.empty()) facts.estimate_s = foreseeable ? estimates[robot] : ktpg::kInfinity;
    if (routes) facts.route = coordinator.route(robot);
  }
  lock.unlock();
  reply["robots"] = to_json(robots, request.layout());
  return reply;
}

json why(const Request& request) {
  std::unique_lock lock(request.planner.mutex());
  const DurableFleet& fleet = request.planner.fleet();
  std::vector<RobotFacts> chain;
  for (const ktpg::RobotId robot : fleet.coordinator().why(request.robot())) {
    chain.push_back(facts_of(request.planner, robot));
    if (chain.back().status.activity == ktpg::Activity::kStopped) break;
  }
  json reply{{"time_s", ktpg::to_seconds(request.planner.now())},
             {"fleet_alarms", list_fleet_alarms(request.planner)},
             {"storage_error", fleet.storage_error().empty() ? json() : json(fleet.storage_error())}};
  lock.unlock();
  reply["chain"] = to_json(chain, request.layout());
  return reply;
}

json task(const Request& request) {
  constexpr std::array<std::string_view, 4> kWords{"open", "done", "cancelled", "closed"};
  const auto id = request.required<ktpg::TaskId>("task");
  const std::lock_guard lock(request.planner.mutex());
  return {{"task", id}, {"state", kWords[static_cast<std::size_t>(request.planner.fleet().task_state(id))]}};
}

json history(const Request& request) {
  const double from_s = request.optional<double>("from_s").value_or(0);
  const double to_s = request.optional<double>("to_s").value_or(std::numeric_limits<double>::max());
  const auto number = static_cast<std::int64_t>(request.optional<std::uint64_t>("page").value_or(0));
  std::unique_lock lock(request.planner.mutex());
  const Journal::HistoryPage page = request.planner.history(from_s, to_s, number);
  lock.unlock();
  json reply{{"next_page", page.next != 0 ? json(page.next) : json()},
             {"arrivals", json::array()},
             {"transitions", json::array()}};
  for (const HistoryEntry& entry : page.entries) {
    const auto& [robot, arrival] = entry;
    if (const auto state = entry.get_transition()) {
      reply["transitions"].push_back(
          json::array_t{robot, arrival.arrived_s, ktpg::kWorkStateNames.at(static_cast<std::size_t>(*state))});
      continue;
    }
    const ktpg::Point at = request.layout().position(arrival.place);
    reply["arrivals"].push_back(
        json::array_t{robot, arrival.place, at.x, at.y, arrival.set_out_s, arrival.arrived_s, arrival.speed_mps});
  }
  return reply;
}
}  // namespace

std::optional<json> answer_inspection(std::string_view name, const Request& request) {
  if (name == "status") return status(request);
  if (name == "why") return why(request);
  if (name == "task") return task(request);
  if (name == "history") return history(request);
  if (name != "summary") return std::nullopt;
  const std::lock_guard lock(request.planner.mutex());
  return summary_of(request);
}
}  // namespace hakofleet
