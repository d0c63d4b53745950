#pragma once
#include <filesystem>

#include "daemon/config/physics.hpp"

namespace hakofleet::physics {
/// Joins the region in `run_dir` as one asset, and again whenever a master replaces it, until a stop signal.
void run_plant(const std::filesystem::path& run_dir, const PhysicsConfig& config);
}  // namespace hakofleet::physics
