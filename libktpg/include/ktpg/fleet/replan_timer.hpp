#pragma once
#include <chrono>
#include <functional>

#include "ktpg/fleet/coordinator.hpp"

namespace ktpg {
using Stopwatch = std::function<std::chrono::steady_clock::time_point()>;

/// Steps a coordinator, and tells `on_replan` how long each step with a replan took. The stopwatch decides nothing.
struct ReplanTimer {
  Stopwatch stopwatch;  ///< If empty, nothing is timed.
  std::function<void(double seconds)> on_replan;

  std::span<const RobotId> step(Coordinator& coordinator, Micros now) const {
    // Most steps only answer a report, and take less time than reading a clock does.
    if (!stopwatch || coordinator.next_due() > now) return coordinator.step(now);
    const std::uint64_t replans = coordinator.counts().replans;
    const auto began = stopwatch();
    const std::span<const RobotId> changed = coordinator.step(now);
    if (coordinator.counts().replans != replans) on_replan(std::chrono::duration<double>(stopwatch() - began).count());
    return changed;
  }
};
}  // namespace ktpg
