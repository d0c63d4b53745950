#pragma once
#include <filesystem>

#include "daemon/journal/records.hpp"

namespace hakofleet {
/// Leaves `job` in the state directory for the master and the planner. Throws ktpg::InputError, and changes nothing,
/// if the directory belongs to a service or to another job.
void write_job(const std::filesystem::path& state_dir, const Job& job);
[[nodiscard]] Job read_job(const std::filesystem::path& state_dir);
}  // namespace hakofleet
