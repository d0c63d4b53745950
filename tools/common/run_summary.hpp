#pragma once
#include "ktpg/fleet/status.hpp"
#include "ktpg/sim/trace.hpp"
#include "tools/common/figures.hpp"
#include "tools/common/run_options.hpp"

namespace hakofleet {
/// What a run leaves behind, in one process or in many.
struct RunOutcome {
  ktpg::Trace trace;
  ktpg::PlanningCounts counts;
  double replan_ms_max = 0;
  std::uint64_t contacts = 0;  ///< Between bodies in the physics plant.
  Figures extra;               ///< Shown after the common figures.
};

/// Whether every robot arrived with no conflict.
[[nodiscard]] bool succeeded(const ktpg::Summary& summary);
[[nodiscard]] Figures run_figures(const ktpg::Plan& plan, const ktpg::Summary& summary, const RunOutcome& outcome);

/// Judges the trace, writes its file if there is one, prints the summary and returns the exit code.
[[nodiscard]] int finish_run(const Run& run, const RunOutcome& outcome);
}  // namespace hakofleet
