#pragma once
#include "agents/driver.hpp"
#include "ktpg/sim/trace.hpp"

namespace hakofleet {
/// A ktpg::SimulatedRobot whose body is a file under the host's state directory. If the agent dies the robot stops
/// dead, and the next agent finds it there.
[[nodiscard]] std::unique_ptr<Driver> make_simulated_driver(const Assignment& assignment, Host& host, ktpg::Micros now);

/// What that robot did, by its own account. Empty if it has no file. Call it once the agent has ended.
[[nodiscard]] std::vector<ktpg::TraceRow> read_simulated_trace(const std::filesystem::path& state_dir,
                                                               ktpg::RobotId robot);
}  // namespace hakofleet
