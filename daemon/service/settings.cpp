#include "daemon/service/settings.hpp"

#include <fmt/core.h>

#include "daemon/journal/job.hpp"
#include "hako/types.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
constexpr std::uint32_t kMostRobots = hako::kMaxAssets - kOtherAssets;
constexpr std::uint32_t kSpareRobotsInJob = 64;
}  // namespace

void add_service_options(Command& command, ServiceArguments& arguments) {
  command.option("--config", "FILE", "TOML file of robots and settings; options override it", arguments.config_file);
  command.option("--map", "FILE", "MovingAI map or VDMA LIF layout [the journal's]", arguments.map_file);
  command.option("--run-dir", "DIR", "For the region and the socket [$HAKO_RUN_DIR, or /run/hakofleet]",
                 arguments.run_dir);
  command.option("--state-dir", "DIR", "For the journal [/var/lib/hakofleet]", arguments.state_dir);
  command.option("--clock", "virtual|wall", "Virtual time runs as fast as the simulated robots allow [wall]",
                 [&arguments](std::string_view word) { arguments.clock = parse_word<Clock>(word, kClockWords); });
  command.group("").flag("--job", "Run the job that hako-fleet left in the state directory", arguments.is_job);
  command.option("--driver", "NAME", "The job's default driver", arguments.driver);
}

ServiceSettings load_settings(const ServiceArguments& arguments, std::string_view config_text) {
  ServiceSettings settings{.is_job = arguments.is_job};
  Config& config = settings.config;
  if (!arguments.config_file.empty()) config = read_config({arguments.config_file, config_text});
  if (!arguments.map_file.empty()) config.layout.file = arguments.map_file;
  if (!arguments.run_dir.empty()) config.service.run_directory = arguments.run_dir;
  if (!arguments.state_dir.empty()) config.service.state_directory = arguments.state_dir;
  if (!arguments.driver.empty()) config.fleet.defaults.driver = arguments.driver;
  use_clock(config, arguments.clock.value_or(config.service.clock));
  settings.journal.history_s = config.service.history_s;

  if (settings.is_job) {
    Job job = read_job(config.service.state_directory);
    config.planner = job.options;
    config.disturbances = std::move(job.disturbances);
    const auto robots = static_cast<std::uint32_t>(job.plan.robots.size());
    config.service.max_robots = std::max(robots, std::min(robots + kSpareRobotsInJob, kMostRobots));
    settings.first_plan = std::move(job.plan);
    settings.journal.durable = job.durable;
    if (job.keeps_all) {
      settings.journal.history_s = ktpg::kInfinity;
      settings.traced_robots = robots;
    }
  } else if (!config.planner.guard) {
    throw ktpg::InputError(
        fmt::format("{}: a service needs the guard; 'guard = false' is for 'hako-fleet run' and 'ktpg simulate'",
                    arguments.config_file));
  }
  for (const ktpg::RobotPlan& robot : settings.first_plan.robots)
    config.fleet.require_explicit_spec(robot.name, robot.spec.vehicle_type);
  if (config.service.max_robots > kMostRobots) {
    throw ktpg::InputError(fmt::format("one master serves at most {} robots, and {} were asked for", kMostRobots,
                                       config.service.max_robots));
  }
  return settings;
}

void ServiceSettings::set_layout(std::shared_ptr<const ktpg::Layout> layout) {
  first_plan = config.fleet.starting_plan(std::move(layout));
  if (first_plan.robots.size() > config.service.max_robots) {
    throw ktpg::InputError(fmt::format("{} robots are configured and service.max_robots is {}",
                                       first_plan.robots.size(), config.service.max_robots));
  }
  ktpg::validate(first_plan);
  for (const ktpg::RobotPlan& robot : first_plan.robots) config.fleet.require_explicit_spec(robot.name);
}

ktpg::RobotSpec ServiceSettings::get_configured_spec(const ktpg::SavedRobot& robot) const {
  return config.fleet.spec_of(robot.name, robot.spec.vehicle_type, robot.spec).spec;
}

void ServiceSettings::apply_configured_specs(const ktpg::FleetState& state, ktpg::Coordinator& coordinator) const {
  const auto robot_count = std::ranges::count(state.robots, false, &ktpg::SavedRobot::removed);
  if (robot_count > config.service.max_robots) {
    throw ktpg::InputError(
        fmt::format("the journal has {} robots and service.max_robots is {}", robot_count, config.service.max_robots));
  }
  for (ktpg::RobotId robot = 0; robot < state.robots.size(); ++robot) {
    const ktpg::SavedRobot& saved = state.robots[robot];
    if (saved.removed) continue;
    config.fleet.require_explicit_spec(saved.name, saved.spec.vehicle_type);
    const ktpg::RobotSpec spec = get_configured_spec(saved);
    const bool is_unchanged = spec.limits == saved.spec.limits && spec.radius_m == saved.spec.radius_m &&
                              spec.vehicle_type == saved.spec.vehicle_type;
    if (!is_unchanged) coordinator.set_spec(robot, spec);
  }
}
}  // namespace hakofleet
