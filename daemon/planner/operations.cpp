// The requests that change the fleet.
#include <spdlog/spdlog.h>

#include "daemon/planner/request.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/names.hpp"
#include "ktpg/readers/read.hpp"

namespace hakofleet {
namespace {
using ktpg::Coordinator;
using nlohmann::json;

/// `change` returns the task that it made, if any. `what` is for the log.
template <class Change>
json operate(const Request& request, const std::string& what, Change change) {
  constexpr std::size_t kMaxIdBytes = 64;
  const auto id = request.optional<std::string>("id").value_or("");
  if (id.size() > kMaxIdBytes) throw MalformedRequest("the request's \"id\" is longer than 64 bytes");
  constexpr bool kCreatesTask = !std::is_void_v<std::invoke_result_t<Change, Coordinator&>>;
  const DurableFleet::RequestKey key{id, request.compute_digest(), kCreatesTask};

  const std::lock_guard lock(request.planner.mutex());
  DurableFleet& fleet = request.planner.fleet();
  request.planner.request_step();
  const ktpg::TaskId task = fleet.operate(key, request.planner.now(), [&]() -> ktpg::TaskId {
    if constexpr (!kCreatesTask) {
      change(fleet.coordinator());
      return 0;
    } else {
      return change(fleet.coordinator());
    }
  });
  spdlog::info("user {}: {}{}", request.user, what, task != 0 ? fmt::format(", as task {}", task) : "");
  json reply{{"accepted", true}};
  if (task != 0) reply["task"] = task;
  return reply;
}

std::optional<double> heading_of(const Request& request) {
  const auto degrees = request.optional<double>("heading_deg");
  return degrees ? std::optional(to_radians(*degrees)) : std::nullopt;
}

/// Throws ktpg::InputError unless each of `robots` that is new may join the fleet.
void validate_new_robots(const Request& request, std::span<const ktpg::RobotPlan> robots) {
  for (const ktpg::RobotPlan& robot : robots) {
    ktpg::validate_name(robot.name);
    if (request.planner.fleet().coordinator().find_robot(robot.name)) continue;
    request.settings.config.fleet.require_explicit_spec(robot.name, robot.spec.vehicle_type);
  }
  request.planner.require_room(robots);
}

json submit(const Request& request) {
  const auto file = request.optional<std::string>("name").value_or("the plan");
  ktpg::ReadOptions options{.layout = request.settings.first_plan.layout};
  if (const auto axes = request.optional<std::string>("axes")) {
    constexpr std::array<std::string_view, 2> kWords{"xy", "yx"};
    options.axes = index_of_word(*axes, kWords) == 0 ? ktpg::Axes::kColumnFirst : ktpg::Axes::kRowFirst;
  }
  ktpg::Plan plan = ktpg::read_plan({file, request.attachment}, options);
  request.settings.config.fleet.apply_to(plan);
  if (const auto heading = heading_of(request)) {
    for (ktpg::RobotPlan& robot : plan.robots) robot.heading_rad = heading;
  }
  return operate(request, fmt::format("submit {} for {} robots", file, plan.robots.size()), [&](Coordinator& fleet) {
    validate_new_robots(request, plan.robots);
    const ktpg::TaskId task = fleet.submit(plan);
    for (const ktpg::RobotPlan& robot : plan.robots) request.planner.fleet().enrol(robot);
    return task;
  });
}

json add(const Request& request) {
  const auto name = request.required<std::string>("robot");
  const auto type = request.optional<std::string>("type").value_or("");
  const FleetConfig& configured = request.settings.config.fleet;
  if (!type.empty() && !configured.types.contains(type)) {
    throw ktpg::InputError(fmt::format("the configuration has no [types.{}]", type));
  }
  const ktpg::PlaceId place = request.place();
  const ktpg::RobotSpec spec = configured.spec_of(name, type).spec;
  if (!type.empty() && spec.vehicle_type != type) {
    throw ktpg::InputError(
        fmt::format("the configuration gives robot {} the type '{}', not '{}'", name, spec.vehicle_type, type));
  }
  ktpg::RobotPlan robot{name, {{place, 0}}, heading_of(request), spec};
  return operate(request, fmt::format("add {} on {}", name, request.layout().place_name(place)),
                 [&](Coordinator& fleet) {
                   validate_new_robots(request, {&robot, 1});
                   const std::optional<ktpg::RobotId> misplaced = fleet.find_robot(name);
                   if (misplaced) {
                     request.planner.flush_arrivals(*misplaced);
                     const ktpg::SavedRobot& saved = request.planner.fleet().stored().state.robots[*misplaced];
                     if (type.empty()) robot.spec = request.settings.get_configured_spec(saved);
                     configured.require_explicit_spec(name, robot.spec.vehicle_type);
                   }
                   fleet.add_robot(name, robot.spec, place, robot.heading_rad);
                   if (misplaced) request.planner.fleet().discharge(*misplaced);
                   request.planner.fleet().enrol(robot);
                 });
}

json remove(const Request& request) {
  return operate(request, "remove " + request.required<std::string>("robot"), [&](Coordinator& fleet) {
    const ktpg::RobotId robot = request.robot();
    request.planner.flush_arrivals(robot);
    fleet.remove_robot(robot);
    request.planner.fleet().discharge(robot);
  });
}

json go_to(const Request& request) {
  const ktpg::PlaceId place = request.place();
  const double dwell_s = request.optional<double>("dwell_s").value_or(0);
  return operate(request,
                 fmt::format("goto {} {}", request.required<std::string>("robot"), request.layout().place_name(place)),
                 [&](Coordinator& fleet) { return fleet.go_to(request.robot(), place, dwell_s); });
}

json for_robots(const Request& request, std::string_view name, void (Coordinator::*act)(ktpg::RobotId)) {
  const bool all = request.flag("all");
  if (all && request.fields.contains("robot"))
    throw MalformedRequest("the request has both \"robot\" and \"all\"; give one of them");
  const std::string what = fmt::format("{} {}", name, all ? "all robots" : request.required<std::string>("robot"));
  return operate(request, what, [&](Coordinator& fleet) {
    if (!all) return (fleet.*act)(request.robot());
    for (ktpg::RobotId robot = 0; robot < fleet.robot_count(); ++robot) {
      if (fleet.status(robot).activity != ktpg::Activity::kRemoved) (fleet.*act)(robot);
    }
  });
}

json for_place(const Request& request, std::string_view name, void (Coordinator::*act)(ktpg::PlaceId)) {
  const ktpg::PlaceId place = request.place();
  return operate(request, fmt::format("{} {}", name, request.layout().place_name(place)),
                 [&](Coordinator& fleet) { (fleet.*act)(place); });
}
}  // namespace

std::optional<json> answer_operation(std::string_view name, const Request& request) {
  if (name == "submit") return submit(request);
  if (name == "goto") return go_to(request);
  if (name == "hold") return for_robots(request, name, &Coordinator::hold);
  if (name == "resume") return for_robots(request, name, &Coordinator::resume);
  if (name == "cancel") return for_robots(request, name, &Coordinator::cancel);
  if (name == "block") return for_place(request, name, &Coordinator::block);
  if (name == "unblock") return for_place(request, name, &Coordinator::unblock);
  if (name == "add") return add(request);
  if (name == "remove") return remove(request);
  return std::nullopt;
}
}  // namespace hakofleet
