#pragma once
#include "ktpg/model/units.hpp"

namespace ktpg {
enum class Method : std::uint8_t {
  kWink,           ///< kTPG over a window, repeated from the reported arrivals.
  kKtpg,           ///< kTPG over the whole plan at once.
  kAdg,            ///< The paper's baseline: each batch of free waypoints from rest to rest.
  kContinuousAdg,  ///< Flat out towards a stop at the authority, which grows on the way.
};

enum class Freedom : std::uint8_t { kKeep, kOptimize };

/// How the duration of each move is disturbed.
struct Noise {
  enum class Kind : std::uint8_t { kQuiet, kGaussian, kUniform, kDelay };
  Kind kind = Kind::kQuiet;
  double seconds = 0;      ///< The standard deviation, the bound, or the length of one delay.
  double probability = 0;  ///< kDelay: of a delay on each move.
  double total_s = 0;      ///< kDelay: the most that one robot is delayed in all.
};

struct Options {
  Method method = Method::kWink;
  /// Off runs the paper's method as published: margins alone keep robots apart. The order is then optimised only
  /// before the start, and live operations are refused.
  bool guard = true;
  Freedom order = Freedom::kOptimize;
  Freedom routes = Freedom::kKeep;  ///< kOptimize needs an optimised order.

  Noise margins;                   ///< The noise that the profiles allow for.
  double safe_probability = 0.99;  ///< For each passing, under Gaussian margins.

  std::uint32_t commit_waypoints = 1;  ///< How many keep their profile at a replan.
  std::uint32_t window_waypoints = 30;
  double replan_period_s = 10;
  double latency_allowance_s = 0;  ///< Authority reaches this much driving time beyond the braking distance.

  double effort = 1;  ///< Scales the work spent on reordering and routing.
  std::uint64_t seed = 0;
  /// For the wall clock: reorder on another thread, and adopt the result when it is ready. Otherwise results are
  /// adopted at fixed fleet times, so that a run can be repeated exactly.
  bool plan_in_background = false;
};

/// Throws InputError, naming the option, for a value out of range.
void validate(const Noise& noise);
void validate(const Options& options);
}  // namespace ktpg
