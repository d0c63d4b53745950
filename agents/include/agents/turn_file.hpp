#pragma once
#include <filesystem>
#include <span>
#include <vector>

#include "ktpg/motion/turn.hpp"

// A simulated robot's turn constraints, which fit in no PDU. The planner writes them before the robot's SetupPdu.
namespace hakofleet {
/// Replaces the file atomically, or removes it if `constraints` is empty. Throws std::system_error.
void write_turn_file(const std::filesystem::path& run_dir, ktpg::RobotId robot,
                     std::span<const ktpg::TurnConstraint> constraints);
/// Empty if there is no file.
[[nodiscard]] std::vector<ktpg::TurnConstraint> read_turn_file(const std::filesystem::path& run_dir,
                                                               ktpg::RobotId robot);
}  // namespace hakofleet
