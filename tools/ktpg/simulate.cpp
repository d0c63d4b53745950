#include "tools/ktpg/simulate.hpp"

#include <chrono>

#include "ktpg/sim/simulation.hpp"
#include "tools/ktpg/commands.hpp"

namespace hakofleet {
namespace {
void show_arrivals(ktpg::Simulation& simulation, ProgressLine& progress) {
  const ktpg::Coordinator& coordinator = simulation.coordinator();
  std::size_t arrived = 0;
  for (ktpg::RobotId robot = 0; robot < coordinator.robot_count(); ++robot) {
    if (coordinator.status(robot).activity == ktpg::Activity::kIdle) ++arrived;
  }
  progress.show_run(arrived, coordinator.robot_count(), simulation.now());
}

int simulate_command(const RunArguments& arguments) {
  std::optional<ProgressLine> progress(std::in_place, "reading");
  const Run run = load_run(arguments);
  const RunOutcome outcome = simulate(run.plan, run.config.planner, run.config.disturbances, *progress);
  progress.reset();
  return finish_run(run, outcome);
}
}  // namespace

RunOutcome simulate(const ktpg::Plan& plan, const ktpg::Options& options, const ktpg::Disturbances& disturbances,
                    ProgressLine& progress) {
  progress.show("planning");
  ktpg::Simulation simulation(plan, options, disturbances);
  RunOutcome outcome;
  simulation.time_replans(std::chrono::steady_clock::now, [&](double seconds) {
    outcome.replan_ms_max = std::max(outcome.replan_ms_max, 1e3 * seconds);
  });
  // The slices grow, so that a very long stall does not take very many.
  constexpr ktpg::Micros kSlice = 2'000'000;
  for (ktpg::Micros until = kSlice; simulation.run_until(until);
       until += kSlice + std::min(until / 256, kSlice << 20)) {
    if (progress.wants_update()) show_arrivals(simulation, progress);
  }
  outcome.counts = simulation.coordinator().counts();
  outcome.trace = simulation.take_trace();
  return outcome;
}

void add_simulate(Command& ktpg) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command = ktpg.subcommand(
      "simulate", "Run a plan on simulated robots",
      "ktpg simulate examples/warehouse/plan.txt --noise gaussian:0.1 --stall 17@30+60 --trace trace.csv");
  add_run_options(command, *arguments);
  command.action([arguments] { return simulate_command(*arguments); });
}
}  // namespace hakofleet
