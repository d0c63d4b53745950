#pragma once
#include <vector>

#include "ktpg/fleet/options.hpp"

namespace ktpg {
/// The robot stops dead, unannounced, and then carries on from rest.
struct Stall {
  RobotId robot = 0;
  double start_s = 0;
  double seconds = 0;  ///< May be infinite.
};

/// What goes wrong for simulated robots.
struct Disturbances {
  Noise noise;
  std::vector<Stall> stalls;
  double report_latency_s = 0;
  double report_loss = 0;  ///< The probability that a report is lost. It is repeated half a second later.
  std::uint64_t seed = 0;
};

/// Throws InputError for a value out of range, or a stall of a robot that is not among the first `robots`.
void validate(const Disturbances& disturbances, std::size_t robots);
}  // namespace ktpg
