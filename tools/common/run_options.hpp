#pragma once
#include "daemon/config/config.hpp"
#include "ktpg/readers/read.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/output_file.hpp"

// The options of `ktpg simulate` and `hako-fleet run`:
//
//   RunArguments arguments;
//   add_run_options(command, arguments);
//   command.action([&] {
//     const Run run = load_run(arguments);
//     RunOutcome outcome = execute(run.plan, run.config.planner, run.config.disturbances);
//     return finish_run(run, outcome);  // run_summary.hpp
//   });
namespace hakofleet {
/// What the command line said.
struct RunArguments {
  std::string plan_file;
  std::string config_file;
  std::string trace_file;
  bool json = false;
  ktpg::Axes axes = ktpg::Axes::kByFormat;
  std::optional<double> start_heading_rad;
  std::optional<ktpg::Noise> margins;
  std::vector<std::string> stalls;
  std::vector<std::function<void(Config&)>> overrides;  ///< Of the configuration file.
};

/// --axes, alone.
void add_axes_option(Command& command, ktpg::Axes& axes);
/// --map, --config, --axes, --cell-size, --origin and --start-heading.
void add_floor_options(Command& command, RunArguments& arguments);
/// PLAN, --json and the floor's options.
void add_plan_options(Command& command, RunArguments& arguments);
/// --noise, --stall, --seed and the like.
void add_disturbance_options(Command& command, RunArguments& arguments);
/// --commit, --window, --effort and the like.
void add_tuning_options(Command& command, RunArguments& arguments);
/// The three groups above, with --method, --guard, --order, --routes and --trace.
void add_run_options(Command& command, RunArguments& arguments);

struct Run {
  Config config;    ///< With the command line laid over it.
  ktpg::Plan plan;  ///< With each robot's spec and heading. Not yet checked for conflicts.
  std::string plan_format;
  std::optional<OutputFile> trace_file;  ///< Known to be writable.
  bool json = false;
};

/// The configuration file, if any, with the command line laid over it. Throws ktpg::InputError.
[[nodiscard]] Config load_config(const RunArguments& arguments);
/// Reads the other files and checks the options. Throws ktpg::InputError.
[[nodiscard]] Run load_run(const RunArguments& arguments, Config loaded);
[[nodiscard]] inline Run load_run(const RunArguments& arguments) { return load_run(arguments, load_config(arguments)); }
}  // namespace hakofleet
