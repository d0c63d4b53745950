#include "tools/common/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
/// Adds options that override a value of the configuration.
class Overrides {
 public:
  using Edit = std::function<void(Config&, std::string_view text)>;

  Overrides(Command& command, RunArguments& arguments) : command_(command), arguments_(arguments) {}

  void add(const std::string& name, const std::string& value_name, const std::string& help, Edit edit) const {
    command_.option(
        name, value_name, help, [&overrides = arguments_.overrides, edit = std::move(edit)](std::string_view text) {
          // Tried on the defaults at once, so that a bad value is blamed on its option before any file is read.
          Config probe;
          edit(probe, text);
          ktpg::validate(probe.planner);
          ktpg::validate(probe.disturbances, 0);
          validate(probe.layout.frame);
          overrides.emplace_back([edit, value = std::string(text)](Config& config) { edit(config, value); });
        });
  }

  template <typename Part, typename Number>
  void number(const std::string& name, const std::string& value_name, std::string_view help, Part Config::*part,
              Number Part::*field) const {
    add(name, value_name, fmt::format("{} [{}]", help, Part{}.*field), [=](Config& config, std::string_view text) {
      if constexpr (std::is_floating_point_v<Number>) {
        config.*part.*field = parse_number(text);
      } else {
        config.*part.*field = static_cast<Number>(parse_count(text, std::numeric_limits<Number>::max()));
      }
    });
  }

  template <typename Enum>
  void word(const std::string& name, Words words, std::string_view help, Enum ktpg::Options::*field) const {
    const std::string_view preset = words[static_cast<std::size_t>(ktpg::Options{}.*field)];
    add(name, fmt::format("{}", fmt::join(words, "|")), fmt::format("{} [{}]", help, preset),
        [=](Config& config, std::string_view text) { config.planner.*field = parse_word<Enum>(text, words); });
  }

 private:
  Command& command_;
  RunArguments& arguments_;
};

/// A misspelt name would silently leave a robot with the wrong limits.
void warn_of_absent_robots(const FleetConfig& fleet, const ktpg::Plan& plan) {
  if (fleet.robots.empty()) return;
  std::unordered_set<std::string_view> planned;
  for (const ktpg::RobotPlan& robot : plan.robots) planned.insert(robot.name);
  const auto is_absent = [&](const RobotConfig& robot) { return !planned.contains(robot.name); };
  const auto first = std::ranges::find_if(fleet.robots, is_absent);
  if (first == fleet.robots.end()) return;
  const auto others = std::count_if(first + 1, fleet.robots.end(), is_absent);
  fmt::print(stderr, "warning: {}: the plan has no robot named '{}'{}\n", first->where, first->name,
             others > 0 ? fmt::format(", nor {} more that are configured", others) : "");
}
}  // namespace

void add_axes_option(Command& command, ktpg::Axes& axes) {
  command.option("--axes", "xy|yx",
                 "Whether a cell's column or its row comes first [the format's, else the map decides]",
                 [&axes](std::string_view word) {
                   constexpr std::array<std::string_view, 2> kWords{"xy", "yx"};
                   axes = index_of_word(word, kWords) == 0 ? ktpg::Axes::kColumnFirst : ktpg::Axes::kRowFirst;
                 });
}

void add_floor_options(Command& command, RunArguments& arguments) {
  const Overrides overrides(command, arguments);
  overrides.add("--map", "FILE", "MovingAI map or VDMA LIF layout [the cells that the robots pass]",
                [](Config& config, std::string_view path) {
                  if (path.empty()) throw ktpg::InputError("the value is empty");
                  config.layout.file = path;
                });
  command.option("--config", "FILE", "TOML file of robots and settings; options override it", arguments.config_file);
  add_axes_option(command, arguments.axes);
  overrides.add("--cell-size", "METRES", "Of a grid [1]",
                [](Config& config, std::string_view text) { config.layout.frame.cell_size_m = parse_number(text); });
  overrides.add("--origin", "X,Y", "Centre of a grid's first cell, in metres [0,0]",
                [](Config& config, std::string_view text) { config.layout.frame.origin = parse_point(text); });
  command.option("--start-heading", "DEGREES", "0 faces +x, 90 faces +y [the plan's, else the first move's]",
                 [&arguments](std::string_view text) { arguments.start_heading_rad = to_radians(parse_number(text)); });
}

void add_plan_options(Command& command, RunArguments& arguments) {
  command.positional("PLAN", "A solver's plan, or - for standard input", arguments.plan_file);
  command.flag("--json", "Print one JSON object instead of text", arguments.json);
  add_floor_options(command.group("Input"), arguments);
}

void add_disturbance_options(Command& command, RunArguments& arguments) {
  const Overrides overrides(command.group("Disturbances"), arguments);
  overrides.add("--noise", "MODEL",
                "gaussian:SIGMA, uniform:BOUND or delay:P,SECONDS,TOTAL on each move; sets --margins",
                [](Config& config, std::string_view text) {
                  config.planner.margins = config.disturbances.noise = parse_noise(text);
                });
  command.option("--stall", "ROBOT@START+SECONDS", "That robot stops dead, unannounced; SECONDS may be inf; repeatable",
                 arguments.stalls);
  overrides.number("--report-latency", "SECONDS", "How late each report arrives", &Config::disturbances,
                   &ktpg::Disturbances::report_latency_s);
  overrides.number("--report-loss", "P", "The probability that a report is lost", &Config::disturbances,
                   &ktpg::Disturbances::report_loss);
  overrides.add("--seed", "N", "The same seed gives the same run [0]", [](Config& config, std::string_view text) {
    config.planner.seed = config.disturbances.seed = parse_count(text);
  });
}

void add_tuning_options(Command& command, RunArguments& arguments) {
  using ktpg::Options;
  constexpr auto kPlanner = &Config::planner;
  const Overrides overrides(command.group("Tuning"), arguments);
  command.option("--margins", "MODEL", "The noise that profiles allow for, or none [as --noise]",
                 [&arguments](std::string_view text) { arguments.margins = parse_noise(text); });
  overrides.number("--safe-probability", "P", "Of each passing, under Gaussian margins", kPlanner,
                   &Options::safe_probability);
  overrides.number("--commit", "WAYPOINTS", "How many keep their profile at a replan", kPlanner,
                   &Options::commit_waypoints);
  overrides.number("--window", "WAYPOINTS", "How many a replan looks ahead", kPlanner, &Options::window_waypoints);
  overrides.number("--replan-period", "SECONDS", "Between replans", kPlanner, &Options::replan_period_s);
  overrides.number("--latency-allowance", "SECONDS", "Authority beyond the braking distance", kPlanner,
                   &Options::latency_allowance_s);
  overrides.number("--effort", "FACTOR", "Scales the work spent on reordering and routing", kPlanner, &Options::effort);
}

void add_run_options(Command& command, RunArguments& arguments) {
  command.option("--trace", "FILE", "Write what the robots did, as CSV", arguments.trace_file);
  add_plan_options(command, arguments);
  const Overrides overrides(command.group("Method"), arguments);
  overrides.word("--method", kMethodWords, "Windowed, the whole plan at once, or a baseline", &ktpg::Options::method);
  overrides.word("--guard", kSwitchWords, "Robots enter only space that others have reported leaving",
                 &ktpg::Options::guard);
  overrides.word("--order", kFreedomWords, "Who passes a shared place first", &ktpg::Options::order);
  overrides.word("--routes", kFreedomWords, "Whether routes may change to save time; needs --map",
                 &ktpg::Options::routes);
  add_disturbance_options(command, arguments);
  add_tuning_options(command, arguments);
}

Config load_config(const RunArguments& arguments) {
  Config config = arguments.config_file.empty() ? Config{} : read_config({arguments.config_file});
  for (const auto& edit : arguments.overrides) edit(config);
  if (arguments.margins) config.planner.margins = *arguments.margins;
  ktpg::validate(config.planner);
  return config;
}

Run load_run(const RunArguments& arguments, Config loaded) {
  Run run{.config = std::move(loaded), .json = arguments.json};
  Config& config = run.config;
  if (config.planner.routes == ktpg::Freedom::kOptimize && config.layout.file.empty()) {
    throw ktpg::InputError("--routes optimize needs --map, to know where else robots may drive");
  }
  const std::vector<std::filesystem::path> inputs{arguments.plan_file, arguments.config_file, config.layout.file};
  if (std::ranges::count(inputs, "-") > 1) throw ktpg::InputError("only one file can come from standard input");
  if (!arguments.trace_file.empty()) run.trace_file.emplace(arguments.trace_file, inputs);

  ktpg::PlanFile file =
      ktpg::read_plan_file({arguments.plan_file}, {read_layout(config.layout), config.layout.frame, arguments.axes});
  run.plan = std::move(file.plan);
  run.plan_format = std::move(file.format);
  config.fleet.apply_to(run.plan);
  warn_of_absent_robots(config.fleet, run.plan);
  if (arguments.start_heading_rad) {
    for (ktpg::RobotPlan& robot : run.plan.robots) robot.heading_rad = arguments.start_heading_rad;
  }
  for (const std::string& stall : arguments.stalls)
    config.disturbances.stalls.push_back(parse_stall(stall, run.plan.robots));
  ktpg::validate(config.disturbances, run.plan.robots.size());
  return run;
}
}  // namespace hakofleet
