#include <fmt/format.h>

#include "agents/log_line.hpp"
#include "tools/hako-fleet/commands.hpp"
#include "tools/hako-fleet/service.hpp"

namespace hakofleet {
namespace {
using nlohmann::json;

std::string text_of(const json& value) { return value.is_string() ? printable(value.get<std::string>()) : "-"; }

/// A line for each condition that halts the whole fleet.
std::string describe_fleet_alarms(const json& reply) {
  const json& error = reply.at("storage_error");
  std::string text = error.is_null() ? "" : fmt::format("HALTED: {}\n", text_of(error));
  for (const json& alarm : reply.at("fleet_alarms")) {
    text += fmt::format("HALTED (alarm '{}'): {}\n", text_of(alarm.at("kind")), text_of(alarm.at("message")));
  }
  return text;
}

/// Columns are as wide as their widest cell.
std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      fmt::format_to(std::back_inserter(text), "{:{}}  ", row[column], widths[column]);
    }
    text += row.back() + '\n';
  }
  return text;
}

std::string arrival_of(const json& robot, double now_s) {
  if (robot.at("activity") == "removed" ||
      (robot.at("destination") == robot.at("place") && robot.at("activity") == "idle")) {
    return "-";
  }
  const json& estimate = robot.at("estimate_s");
  return estimate.is_null() ? "unknown" : fmt::format("in {:.0f} s", std::max(0.0, estimate.get<double>() - now_s));
}

std::string describe_status(const json& status) {
  const double now_s = status.at("time_s");
  std::vector<std::string> counts;
  for (const auto& [activity, count] : status.at("activities").items()) {
    if (count != 0) counts.push_back(fmt::format("{} {}", count.get<std::size_t>(), activity));
  }
  std::string text = describe_fleet_alarms(status);
  text += counts.empty() ? fmt::format("at {:.1f} s: no robots\n", now_s)
                         : fmt::format("at {:.1f} s: {}\n", now_s, fmt::join(counts, ", "));
  if (!status.at("blocked").empty()) {
    text += "blocked:";
    for (const json& place : status["blocked"]) text += ' ' + text_of(place);
    text += '\n';
  }
  std::vector<std::vector<std::string>> rows{
      {"ROBOT", "STATE", "PLACE", "DESTINATION", "ARRIVAL", "GOALS", "WAITS FOR"}};
  for (const json& robot : status.at("robots")) {
    rows.push_back({text_of(robot.at("name")), text_of(robot.at("activity")) + (robot.at("alarm") ? " (alarm)" : ""),
                    text_of(robot.at("place")), text_of(robot.at("destination")), arrival_of(robot, now_s),
                    robot.at("queued_goals").dump(), text_of(robot.at("waits_for"))});
  }
  return rows.size() > 1 ? text + table(rows) : text;
}

std::string explain(const json& robot) {
  const std::string activity = robot.at("activity");
  const std::string other = text_of(robot.at("waits_for"));
  const std::string needed = text_of(robot.at("waits_at"));
  if (activity == "waiting" && robot["waits_at"].is_null()) {
    return robot["waits_for"].is_null() ? "waits until the fleet is verified"
                                        : fmt::format("waits, as every robot does, for {}", other);
  }
  if (activity == "waiting") return fmt::format("waits for {} to clear {}", other, needed);
  if (activity == "blocked")
    return fmt::format("cannot enter {} or pass close to it: it is blocked, or a misplaced robot was found there",
                       needed);
  if (activity == "routing") {
    return fmt::format("has no way to {} yet{}", robot["waits_at"].is_null() ? "its goal" : needed,
                       robot["waits_for"].is_null() ? "" : fmt::format(": {} is in the way", other));
  }
  static const std::map<std::string_view, std::string_view> kFixed{
      {"idle", "has no work"},
      {"driving", "is driving"},
      {"dwelling", "dwells on its goal"},
      {"held", "is held; 'hako-fleet resume' lets it go on"},
      {"removed", "was removed"},
      {"unconfirmed", "has not said where it is since the planner started; is its agent running?"},
      {"overdue", "may drive, and should have reached its next waypoint by now"},
      {"silent", "is silent: its agent is not running, or has lost the robot"},
      {"fault", "reports a fault"},
      {"manual", "is under manual control"},
      {"misplaced", "is not where it can be; put it back, or 'hako-fleet add' it where it stands"},
      {"misconfigured",
       "has a larger radius or another type in the configuration than its position and the submitted routes allow; "
       "'hako-fleet cancel --all' drops the routes"},
      {"stopped", "cannot go on while the region is stopped"}};
  const auto fixed = kFixed.find(activity);
  return fixed != kFixed.end() ? std::string(fixed->second) : "is " + activity;
}

std::string describe_chain(const json& reply) {
  std::string text = describe_fleet_alarms(reply);
  for (const json& robot : reply.at("chain")) {
    const double ago_s = std::max(0.0, reply.at("time_s").get<double>() - robot.at("arrived_s").get<double>());
    const std::string where =
        robot.at("place").is_null() ? "" : fmt::format(" (reached {} {:.0f} s ago)", text_of(robot["place"]), ago_s);
    text += fmt::format("{}{} {}\n", text_of(robot.at("name")), where, explain(robot));
  }
  return text;
}

ServiceCommand::Action showing(std::string (*describe)(const json&)) {
  return [describe](const ServiceCommand& command) {
    const json reply = command.client().call(command.request);
    command.print(reply, [&] { return describe(reply); });
    return kExitSuccess;
  };
}
}  // namespace

void add_inspecting_commands(Command& program) {
  ServiceCommand::add(program, "status", "Show each robot's state and when it should arrive",
                      "hako-fleet status\nhako-fleet status forklift-7 --json", showing(describe_status))
      .optional_positional("ROBOT", "A robot's name [all]", "robot")
      .request["estimates"] = true;
  ServiceCommand::add(program, "why", "Follow a robot's waiting to its cause", "hako-fleet why forklift-7",
                      showing(describe_chain))
      .positional("ROBOT", "A robot's name", "robot");
}
}  // namespace hakofleet
