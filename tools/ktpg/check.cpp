#include <algorithm>

#include "tools/common/figures.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/run_options.hpp"
#include "tools/ktpg/commands.hpp"

namespace hakofleet {
namespace {
Figures describe_plan(const RunArguments& arguments) {
  const ProgressLine progress("checking");
  const Run run = load_run(arguments);
  const ktpg::Plan& plan = run.plan;
  const std::vector<ktpg::Rotation> rotations = ktpg::validate(plan);
  std::size_t moves = 0;
  double steps = 0;
  for (const ktpg::RobotPlan& robot : plan.robots) {
    moves += robot.visits.size() - 1;
    steps = std::max<double>(steps, robot.visits.back().step);
  }
  const auto bound = ktpg::order_bound_s(plan);
  return {
      {"format", "format", run.plan_format},
      {"robots", "robots", plan.robots.size()},
      {"places", "places", plan.layout->place_count()},
      {"moves", "moves", moves},
      {"steps", "steps", steps == std::floor(steps) ? Figure::Value(static_cast<std::uint64_t>(steps)) : steps},
      {"free_run_s", "free run", ktpg::free_run_s(plan), "s"},
      {"order_bound_s", "order bound", bound ? Figure::Value(*bound) : Figure::Value(), "s"},
      {"rotations", "rotations", rotations.size()},
      {"first_rotation", "first rotation",
       rotations.empty() ? Figure::Value() : ktpg::describe(plan, rotations.front())},
  };
}
}  // namespace

void add_check(Command& ktpg) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command = ktpg.subcommand("check", "Validate a plan, and describe it",
                                    "ktpg check examples/warehouse/plan.txt --map examples/warehouse/warehouse.map");
  add_plan_options(command, *arguments);
  command.action([arguments] {
    print(describe_plan(*arguments), arguments->json);
    return kExitSuccess;
  });
}
}  // namespace hakofleet
