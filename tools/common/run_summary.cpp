#include "tools/common/run_summary.hpp"

#include <fmt/core.h>

namespace hakofleet {
namespace {
Figure::Names names_of(const ktpg::Plan& plan, const std::vector<ktpg::RobotId>& robots) {
  Figure::Names names;
  for (const ktpg::RobotId robot : robots) names.push_back(plan.robots[robot].name);
  return names;
}
}  // namespace

bool succeeded(const ktpg::Summary& summary) { return summary.arrived == summary.robots && summary.conflicts == 0; }

Figures run_figures(const ktpg::Plan& plan, const ktpg::Summary& summary, const RunOutcome& outcome) {
  // A robot that stopped short would count as having saved time.
  const Figure::Value delay =
      summary.unfinished.empty() ? Figure::Value(summary.cost_s - summary.free_run_s) : Figure::Value();
  Figures figures{
      {"robots", "robots", summary.robots},
      {"arrived", "arrived", summary.arrived},
      {"conflicts", "conflicts", summary.conflicts},
      {"cost_s", "cost", summary.cost_s, "s"},
      {"free_run_s", "free run", summary.free_run_s, "s"},
      {"delay_s", "delay", delay, "s"},
      {"makespan_s", "makespan", summary.makespan_s, "s"},
      {"mean_speed_mps", "mean speed", summary.mean_speed_mps, "m/s"},
      {"stops", "stops", summary.stops},
      {"hard_brakes", "hard brakes", summary.hard_brakes},
      {"replans", "replans", outcome.counts.replans},
      {"replan_ms_max", "slowest replan", outcome.replan_ms_max, "ms"},
      {"reorders", "", outcome.counts.reorders},
      {"rotations_repaired", outcome.counts.rotations > 0 ? "rotations repaired" : "", outcome.counts.rotations},
      {"rerouted", "rerouted", names_of(plan, summary.rerouted)},
      {"unfinished", "unfinished", names_of(plan, summary.unfinished)},
  };
  figures.insert(figures.end(), outcome.extra.begin(), outcome.extra.end());
  return figures;
}

int finish_run(const Run& run, const RunOutcome& outcome) {
  const ktpg::Summary summary = ktpg::summarize(run.plan, outcome.trace);
  // The trace first: a reader that closes standard output early must not cost it.
  if (run.trace_file) {
    const ktpg::Annotations annotations = ktpg::annotate_unfinished_run(outcome.trace, summary);
    run.trace_file->write([&](std::ostream& out) { ktpg::write_csv(outcome.trace, out, annotations); });
  }
  print(run_figures(run.plan, summary, outcome), run.json);
  if (succeeded(summary) && outcome.contacts == 0) return kExitSuccess;
  std::fflush(stdout);
  fmt::print(stderr, "the run failed: {} of {} robots arrived, with {} conflicts{}\n", summary.arrived, summary.robots,
             summary.conflicts, outcome.contacts != 0 ? fmt::format(" and {} contacts", outcome.contacts) : "");
  return kExitFailed;
}
}  // namespace hakofleet
