#pragma once
#include "ktpg/fleet/options.hpp"

namespace ktpg {
/// kTPGu: the time to leave between a leader's release of a place and its follower's claim.
class Margins {
 public:
  Margins(const Noise& noise, double safe_probability);

  /// The moves are those that each robot has to make after its last report.
  [[nodiscard]] double between(WaypointNumber leader_moves, WaypointNumber follower_moves,
                               double leader_delayed_s) const {
    switch (noise_.kind) {
      case Noise::Kind::kGaussian:
        return quantile_ * noise_.seconds * std::sqrt(leader_moves + follower_moves);
      case Noise::Kind::kUniform:
        return noise_.seconds * (leader_moves + follower_moves);
      case Noise::Kind::kDelay:
        return std::fmax(0.0, std::fmin(noise_.total_s - leader_delayed_s, noise_.seconds * leader_moves));
      case Noise::Kind::kQuiet:
        break;
    }
    return 0;
  }

 private:
  Noise noise_;
  double quantile_;
};

/// The value that a standard normal variable stays below with this probability.
[[nodiscard]] double normal_quantile(double probability);
}  // namespace ktpg
