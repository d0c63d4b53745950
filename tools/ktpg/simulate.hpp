#pragma once
#include "tools/common/progress.hpp"
#include "tools/common/run_summary.hpp"

namespace hakofleet {
/// Runs the plan to its end in this process, timing the replans. Throws ktpg::InputError if it cannot be run.
[[nodiscard]] RunOutcome simulate(const ktpg::Plan& plan, const ktpg::Options& options,
                                  const ktpg::Disturbances& disturbances, ProgressLine& progress);
}  // namespace hakofleet
