#pragma once
#include "tools/common/run_summary.hpp"
#include "tools/hako-fleet/local_fleet.hpp"

// The physics plant's part in `hako-fleet run`.
namespace hakofleet {
/// Throws ktpg::InputError if a robot does, and the plant cannot take it or is not installed.
[[nodiscard]] bool needs_plant(const Run& run);
/// Returns once the plant has joined, so that time cannot start without it.
void start_plant(LocalFleet& fleet, const std::filesystem::path& run_dir);
void add_plant_figures(const std::filesystem::path& run_dir, RunOutcome& outcome);
}  // namespace hakofleet
