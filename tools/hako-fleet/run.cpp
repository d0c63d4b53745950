#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "agents/pdu.hpp"
#include "agents/simulated.hpp"
#include "daemon/journal/job.hpp"
#include "daemon/journal/journal.hpp"
#include "daemon/process/scratch_directory.hpp"
#include "daemon/service/logging.hpp"
#include "hako/inspector.hpp"
#include "ktpg/model/error.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/run_summary.hpp"
#include "tools/hako-fleet/commands.hpp"
#include "tools/hako-fleet/history.hpp"
#include "tools/hako-fleet/local_fleet.hpp"
#include "tools/hako-fleet/physics_run.hpp"

namespace hakofleet {
namespace {
using nlohmann::json;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Arguments {
  RunArguments run;
  Clock clock = Clock::kVirtual;
  std::string run_dir;
  std::string state_dir;
  std::string driver;
  bool stay = false;
};

bool is_simulated(const Run& run, ktpg::RobotId robot) {
  const ktpg::RobotPlan& planned = run.plan.robots[robot];
  return run.config.fleet.driver_of(planned.name, planned.spec.vehicle_type) == kSimulatedDriver;
}

/// Other processes read the configuration again, which a pipe does not allow. The job has the rest of what it said.
std::string config_to_hand_on(const Arguments& arguments, const Run& run) {
  const std::string& file = arguments.run.config_file;
  if (file.empty() || (file != "-" && std::filesystem::is_regular_file(file))) return file;
  for (ktpg::RobotId robot = 0; robot < run.plan.robots.size(); ++robot) {
    if (!is_simulated(run, robot)) throw ktpg::InputError("a configuration that chooses drivers must be a plain file");
  }
  return {};
}

/// Without removed robots, whose agents would use up the region's asset slots.
std::set<std::string> fetch_robot_names(const control::Client& client) {
  const json status = client.call({{"request", "status"}});
  std::set<std::string> names;
  for (const json& robot : status.at("robots")) {
    if (robot.at("activity") != "removed") names.insert(robot.at("name").get<std::string>());
  }
  return names;
}

/// Returns the planner's last summary.
json follow(LocalFleet& fleet, const control::Client& client, ProgressLine& progress, bool stay) {
  std::size_t robot_count = fleet.agent_count();
  // Each question takes the planner a moment for every robot, so a large fleet is asked less often.
  for (;; fleet.tend(20ms + 100us * fleet.agent_count())) {
    json summary = client.call({{"request", "summary"}});
    const bool all_heard = summary.at("activities").at("unconfirmed") == 0;
    // A removed robot that is added again leaves robot_count unchanged.
    if (summary.at("robot_count") != robot_count || !all_heard || summary.at("activities").at("silent") != 0) {
      robot_count = summary.at("robot_count");
      fleet.synchronize_agents(fetch_robot_names(client));
    }
    if (!stay && ((summary.at("finished") && all_heard) || summary.at("at_rest"))) return summary;
    if (!stay && !summary.at("storage_error").is_null())
      throw std::runtime_error("the run cannot go on without its journal");
    progress.show_run(summary.at("activities").at("idle"), summary["robot_count"],
                      ktpg::to_micros(summary.at("time_s")));
  }
}

RunOutcome outcome_in(const json& summary) {
  const json& counters = summary.at("counters");
  RunOutcome outcome{.counts = {.replans = counters.at("replans"),
                                .reorders = counters.at("reorders"),
                                .rejections = counters.at("rejections"),
                                .rotations = counters.at("rotations")},
                     .replan_ms_max = summary.at("replan_time").at("max_ms")};
  if (summary.at("clock") == "wall") {
    outcome.extra.push_back({"authority_latency_ms_p99", "authority latency, p99",
                             summary.at("authority_latency").at("p99_ms").get<double>(), "ms"});
  }
  return outcome;
}

RunOutcome execute(const Arguments& arguments, const Run& run) {
  const steady_clock::time_point began = steady_clock::now();
  const std::size_t robots = run.plan.robots.size();
  const bool has_plant = needs_plant(run);
  HeldSignals signals;
  std::optional<ScratchDirectory> own_run;
  std::optional<ScratchDirectory> own_state;
  if (arguments.run_dir.empty()) own_run.emplace(place_for_regions());
  if (arguments.state_dir.empty()) own_state.emplace();
  const LocalFleet::Setup setup{.run_dir = own_run ? own_run->path() / "run" : std::filesystem::path(arguments.run_dir),
                                .state_dir = own_state ? own_state->path() : std::filesystem::path(arguments.state_dir),
                                .config_file = config_to_hand_on(arguments, run),
                                .clock = arguments.clock,
                                .driver = arguments.driver};
  if (has_plant && Journal::exists(setup.state_dir)) {
    throw ktpg::InputError("a physics run cannot be resumed, as its bodies are gone; choose another state directory");
  }
  std::filesystem::create_directories(setup.state_dir);
  write_job(setup.state_dir, {.plan = run.plan,
                              .options = run.config.planner,
                              .disturbances = run.config.disturbances,
                              .durable = !own_state,
                              .keeps_all = !own_state || !arguments.stay});
  if (arguments.run_dir.empty() && (arguments.stay || ::isatty(STDERR_FILENO) != 0)) {
    fmt::print(stderr, "to look on from another terminal: export HAKO_RUN_DIR={}\n", setup.run_dir.string());
  }

  RunOutcome outcome;
  {
    ProgressLine progress(fmt::format("starting {} agents", robots));
    LocalFleet fleet(setup, signals);
    const control::Client client(
        {.run_dir = setup.run_dir, .absence = 24h, .timeout = 24h, .while_waiting = [&] { fleet.tend(); }});
    // No agent starts before our master is known to have the directory and the planner has accepted the plan.
    std::ignore = client.call({{"request", "summary"}});
    if (has_plant) start_plant(fleet, setup.run_dir);
    for (const ktpg::RobotPlan& robot : run.plan.robots) {
      fleet.start_agent(robot.name, run.config.fleet.driver_of(robot.name, robot.spec.vehicle_type));
      fleet.tend();
    }
    outcome = outcome_in(follow(fleet, client, progress, arguments.stay));
    if (has_plant) add_plant_figures(setup.run_dir, outcome);
    for (ktpg::RobotId robot = 0; robot < robots && outcome.trace.empty(); ++robot) {
      if (!is_simulated(run, robot)) outcome.trace = fetch_history(client, 0, std::numeric_limits<float>::max());
    }
  }
  // A simulated robot gives its own account. Of any other there are only its reports.
  outcome.trace.resize(robots);
  for (ktpg::RobotId robot = 0; robot < robots; ++robot) {
    if (is_simulated(run, robot)) outcome.trace[robot] = read_simulated_trace(setup.state_dir, robot);
  }
  outcome.extra.push_back(
      {"elapsed_s", "took", std::chrono::duration<double>(steady_clock::now() - began).count(), "s"});
  return outcome;
}

int run_plan(Arguments& arguments) {
  // First, so that --latency-allowance overrides what the clock implies.
  auto& overrides = arguments.run.overrides;
  overrides.insert(overrides.begin(), [&](Config& config) {
    if (!arguments.driver.empty()) config.fleet.defaults.driver = arguments.driver;
    use_clock(config, arguments.clock);
  });
  if (arguments.stay && !arguments.run.trace_file.empty()) {
    throw ktpg::InputError("--stay writes no trace; use 'hako-fleet export' while it runs");
  }
  const Run run = load_run(arguments.run);
  if (!arguments.run_dir.empty() && hako::has_live_master(arguments.run_dir)) {
    throw ktpg::InputError(fmt::format("a master is running in '{}'; choose another run directory", arguments.run_dir));
  }
  start_logging("warning");
  try {
    return finish_run(run, execute(arguments, run));
  } catch (const GaveUp& failure) {
    if (failure.ending.code != kExitBadInput) throw;
    return kExitBadInput;  // The child has said why.
  } catch (const Interrupted& interruption) {
    // Dying of the signal, now that all is tidy, lets a calling script stop as well.
    std::signal(interruption.signal, SIG_DFL);
    std::raise(interruption.signal);
    return kExitFailed;
  }
}
}  // namespace

void add_run_command(Command& program) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = program.subcommand("run", "Run a plan as processes: a master, a planner and one agent per robot",
                                       "hako-fleet run plan.txt --map floor.map --trace run.csv\n"
                                       "hako-fleet run plan.txt --map floor.map --clock wall --stay");
  add_run_options(command, arguments->run);
  command.group("Processes");
  command.option("--clock", "virtual|wall", "As fast as the machine allows, or in real time [virtual]",
                 [&clock = arguments->clock](std::string_view word) { clock = parse_word<Clock>(word, kClockWords); });
  command.option("--driver", "NAME", "For robots whose own table and type name none; physics is MuJoCo [simulated]",
                 [&driver = arguments->driver](std::string_view name) {
                   check_driver_name(name);
                   driver = name;
                 });
  command.option("--run-dir", "DIR", "Where other commands find this run [a private one]", arguments->run_dir);
  command.option("--state-dir", "DIR", "Keep the journal here; the same command then resumes a run that was cut off",
                 arguments->state_dir);
  command.flag("--stay", "Go on serving after the plan, until Ctrl-C, and print no summary", arguments->stay);
  command.action([arguments] { return run_plan(*arguments); });
}
}  // namespace hakofleet
