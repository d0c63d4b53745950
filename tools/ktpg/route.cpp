#include <fmt/core.h>

#include <iostream>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/write.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/run_options.hpp"
#include "tools/ktpg/commands.hpp"

namespace hakofleet {
namespace {
struct RouteArguments {
  std::string map_file;
  std::string scenario_file;
  std::string output_file = "-";
  std::optional<std::size_t> robots;
  std::uint64_t seed = 0;
};

ktpg::Plan find_plan(const RouteArguments& arguments) {
  const ProgressLine progress("routing");
  const auto layout = ktpg::read_layout({arguments.map_file});
  std::vector<ktpg::Errand> errands = ktpg::read_scenario({arguments.scenario_file}, *layout);
  const std::size_t robots = arguments.robots.value_or(errands.size());
  if (robots == 0 || robots > errands.size()) {
    throw ktpg::InputError(fmt::format("-n is {}; it must be from 1 to {}, the number of entries in {}", robots,
                                       errands.size(), arguments.scenario_file));
  }
  errands.resize(robots);
  return ktpg::solve(layout, errands, arguments.seed);
}

int route(const RouteArguments& arguments) {
  if (arguments.output_file == "-") {
    ktpg::write_agent_paths(find_plan(arguments), std::cout);
    return kExitSuccess;
  }
  const OutputFile output(arguments.output_file, {arguments.map_file, arguments.scenario_file});
  const ktpg::Plan plan = find_plan(arguments);
  output.write([&](std::ostream& out) { ktpg::write_agent_paths(plan, out); });
  return kExitSuccess;
}
}  // namespace

void add_route(Command& ktpg) {
  const auto arguments = std::make_shared<RouteArguments>();
  ktpg.subcommand("route", "Make a plan from a MovingAI map and scenario",
                  "ktpg route examples/warehouse/warehouse.map examples/warehouse/warehouse.scen -n 50 -o plan.txt")
      .positional("MAP", "MovingAI map", arguments->map_file)
      .positional("SCEN", "MovingAI scenario: a start and a goal on each line", arguments->scenario_file)
      .option("-n,--robots", "N", "Take the scenario's first N entries [all]",
              [arguments](std::string_view text) { arguments->robots = parse_count(text, ktpg::kMaxRobots); })
      .option("-o,--output", "FILE", "Where to write the plan [standard output]", arguments->output_file)
      .option("--seed", "N", "Another seed gives another plan [0]",
              [arguments](std::string_view text) { arguments->seed = parse_count(text); })
      .action([arguments] { return route(*arguments); });
}
}  // namespace hakofleet
