#include <fmt/core.h>

#include <thread>

#include "daemon/config/values.hpp"
#include "daemon/control/protocol.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/source.hpp"
#include "tools/common/progress.hpp"
#include "tools/hako-fleet/commands.hpp"
#include "tools/hako-fleet/service.hpp"

namespace hakofleet {
namespace {
using nlohmann::json;
using std::chrono::steady_clock;

/// Until `task` is closed, or all work is if it is zero. It asks again and again, and so outlasts a restart.
int await(const ServiceCommand& command, std::uint64_t task) {
  struct TimedOut {};
  const steady_clock::time_point began = steady_clock::now();
  const double timeout_s = command.request.value("timeout_s", ktpg::kInfinity);
  const json question = task != 0 ? json{{"request", "task"}, {"task", task}} : json{{"request", "summary"}};
  const auto check_time = [&] {
    if (std::chrono::duration<double>(steady_clock::now() - began).count() >= timeout_s) throw TimedOut{};
  };
  const auto state_in = [task](const json& reply) -> std::string {
    if (task != 0) return reply.at("state");
    return reply.at("finished") ? "done" : "open";
  };
  const std::string subject = task != 0 ? fmt::format("task {}", task) : "the fleet's work";

  // Even a timeout of zero gets one answer.
  const std::chrono::seconds first_limit(std::lround(std::clamp(timeout_s, 5.0, 60.0)));
  std::string state = state_in(command.client({.timeout = first_limit}).call(question));
  try {
    const ProgressLine progress("waiting for " + subject);
    constexpr std::chrono::minutes kPatience{5};
    const control::Client patient =
        command.client({.absence = kPatience, .timeout = kPatience, .while_waiting = check_time});
    while (state == "open") {
      check_time();
      std::this_thread::sleep_for(std::chrono::milliseconds(40));
      state = state_in(patient.call(question));
    }
  } catch (const TimedOut&) {
    fmt::print(stderr, "hako-fleet: gave up waiting after {} s; 'hako-fleet status' shows what is left\n", timeout_s);
  }
  command.print({{"task", task != 0 ? json(task) : json()}, {"state", state}},
                [&] { return fmt::format("{} is {}\n", subject, state); });
  return state == "done" ? kExitSuccess : kExitFailed;
}

void check_timeout(const json& request) {
  if (request.value("timeout_s", 0.0) < 0) throw ktpg::InputError("--timeout cannot be negative");
}

int operate(const ServiceCommand& command, std::string_view attachment) {
  const bool waits = command.request.value("wait", false);
  check_timeout(command.request);
  if (!waits && command.request.contains("timeout_s")) throw ktpg::InputError("--timeout needs --wait");
  json request = command.request;
  for (const char* local_option : {"wait", "timeout_s"}) request.erase(local_option);
  const json reply = command.client().call(std::move(request), attachment);
  if (waits) return await(command, reply.at("task"));
  command.print(reply, [&] {
    return reply.contains("task") ? fmt::format("accepted as task {}\n", reply["task"].get<std::uint64_t>())
                                  : "accepted\n";
  });
  return kExitSuccess;
}

int send_request(const ServiceCommand& command) { return operate(command, {}); }

int submit(const ServiceCommand& command) {
  return operate(command, ktpg::read_text({command.request.at("name")}, control::kMaxAttachmentBytes));
}

int send_for_robots(const ServiceCommand& command) {
  if (command.request.contains("robot") == command.request.at("all")) {
    throw ktpg::InputError("name one robot, or give --all");
  }
  return send_request(command);
}

int wait(const ServiceCommand& command) {
  check_timeout(command.request);
  if (!command.request.contains("task")) return await(command, 0);
  const std::uint64_t task = parse_count(command.request["task"].get<std::string>(), UINT64_MAX);
  if (task == 0) throw ktpg::InputError("there is no task 0; they count from 1");
  return await(command, task);
}

ServiceCommand& with_timeout(ServiceCommand& command) {
  return command.number("--timeout", "SECONDS", "Stop waiting then, with exit code 1; the work goes on", "timeout_s");
}

void with_wait(ServiceCommand& command) { with_timeout(command.flag("--wait", "Return once it is done", "wait")); }
}  // namespace

void add_operating_commands(Command& program) {
  const std::string robot_help = "A robot's name";
  const std::string place_help = "A node or station of the layout, or a cell as COLUMN,ROW";
  const auto add = [&](const std::string& name, const std::string& description, const std::string& arguments,
                       const ServiceCommand::Action& action) -> ServiceCommand& {
    return ServiceCommand::add(program, name, description, fmt::format("hako-fleet {} {}", name, arguments), action);
  };

  with_wait(
      add("submit", "Append a solver's plan to the robots' work; unknown robots are added", "plan.txt --wait", submit)
          .positional("PLAN", "Each route starts where its robot's work ends; - for standard input", "name")
          .text("--axes", "xy|yx", "Whether a cell's column or its row comes first [the format's]", "axes")
          .number("--start-heading", "DEGREES", "Of robots that are added; 0 faces +x, 90 faces +y", "heading_deg"));
  with_wait(add("goto", "Queue a goal for a robot", "forklift-7 12,30 --dwell 5", send_request)
                .positional("ROBOT", robot_help, "robot")
                .positional("PLACE", place_help, "place")
                .number("--dwell", "SECONDS", "How long it stays there before its next goal [0]", "dwell_s"));
  for (const auto& [name, description] :
       {std::pair("hold", "Brake a robot to the nearest waypoint; not a safety-rated stop"),
        std::pair("resume", "Let a held robot go on"), std::pair("cancel", "Drop a robot's work")}) {
    add(name, description, "forklift-7", send_for_robots)
        .optional_positional("ROBOT", robot_help, "robot")
        .flag("--all", "Every robot", "all");
  }
  add("block", "Keep all robots out of a place", "12,30", send_request).positional("PLACE", place_help, "place");
  add("unblock", "Open a blocked place again", "12,30", send_request).positional("PLACE", place_help, "place");
  add("add", "Add a robot that stands on a free place, or accept a misplaced one where it was found",
      "forklift-7 4,2 --heading 90", send_request)
      .positional("ROBOT", "Its name, under which its hako-agent runs", "robot")
      .positional("PLACE", place_help, "place")
      .number("--heading", "DEGREES", "0 faces +x, 90 faces +y [its first move's]", "heading_deg")
      .text("--type", "NAME", "One of the configuration's [types]", "type");
  add("remove", "Remove a robot that has been taken off the floor, and free its space", "forklift-7", send_request)
      .positional("ROBOT", robot_help, "robot");
  with_timeout(add("wait", "Wait until a task is done; exit code 1 if it was cancelled", "17 --timeout 600", wait)
                   .optional_positional("TASK", "As submit or goto printed it [all work]", "task"));
}
}  // namespace hakofleet
