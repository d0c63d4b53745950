#pragma once
#include <memory>

#include "ktpg/fleet/replan_timer.hpp"
#include "ktpg/sim/robot.hpp"

namespace ktpg {
struct Traffic {
  std::uint64_t reports = 0;
  std::uint64_t commands = 0;
  std::uint64_t bytes = 0;  ///< Of both, counting a command's waypoints only when they changed.
};

/// A coordinator and simulated robots, joined by function calls under a virtual clock.
///
/// At each instant the robots that are due run first. If one of them reported, or the coordinator is due, it reads
/// the reports in robot order and steps once. The robots apply their new commands, and that repeats until all rest.
class Simulation {
 public:
  /// Throws InputError if the plan cannot be run.
  Simulation(const Plan& plan, const Options& options, const Disturbances& disturbances = {});
  ~Simulation();

  /// Runs every instant up to `until`. Returns false once nothing is left to happen without an operation.
  bool run_until(Micros until);
  /// Runs until nothing is left to happen.
  void run() { run_until(kNever); }

  /// As ReplanTimer.
  void time_replans(Stopwatch stopwatch, std::function<void(double seconds)> on_replan);
  /// Puts a simulated robot under one that was added to the coordinator.
  void attach(const RobotSetup& setup);

  [[nodiscard]] Micros now() const;
  /// Operations on it take effect at now().
  [[nodiscard]] Coordinator& coordinator();
  /// Advanced to now().
  [[nodiscard]] SimulatedRobot& robot(RobotId robot);
  [[nodiscard]] Traffic traffic() const;
  /// Moves the robots' rows out. Each robot's last row comes again at the head of the next call's trace.
  [[nodiscard]] Trace take_trace();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};
}  // namespace ktpg
