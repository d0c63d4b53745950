#pragma once
#include <algorithm>
#include <array>
#include <cmath>

#include "ktpg/model/robot_spec.hpp"

// Motion along one straight lane under bounded acceleration.
namespace ktpg {
/// The speed reached from `speed` after `length` at `rate`. Read backwards, the most from which braking gets there.
inline double speed_after(double speed, double length, double rate) {
  return std::sqrt(speed * speed + 2 * rate * length);
}
/// A squared speed this small is rounding error: the robot is at rest.
inline constexpr double kRestSquared = 1e-6;
/// The speed left of `speed` after braking over `length`.
inline double speed_after_braking(const Limits& limits, double speed, double length) {
  const double squared = speed * speed - 2 * limits.brake_mps2 * length;
  return squared <= kRestSquared ? 0 : std::sqrt(squared);
}
inline double braking_distance(const Limits& limits, double speed) { return speed * speed / (2 * limits.brake_mps2); }

/// A stretch of lane, entered and left at given speeds, each of which can be reached from the other.
struct Stretch {
  double length_m;
  double speed_limit_mps;
  double entry_mps;
  double exit_mps;
};

/// The highest speed on the quickest way through.
inline double peak_speed(const Limits& limits, const Stretch& stretch) {
  const double a = limits.accel_mps2;
  const double b = limits.brake_mps2;
  const double squared = (2 * a * b * stretch.length_m + b * stretch.entry_mps * stretch.entry_mps +
                          a * stretch.exit_mps * stretch.exit_mps) /
                         (a + b);
  return std::max({std::min(stretch.speed_limit_mps, std::sqrt(squared)), stretch.entry_mps, stretch.exit_mps});
}

inline double fastest_time(const Limits& limits, const Stretch& stretch) {
  if (stretch.entry_mps >= stretch.speed_limit_mps && stretch.exit_mps >= stretch.speed_limit_mps) {
    return stretch.length_m / stretch.speed_limit_mps;
  }
  const double peak = peak_speed(limits, stretch);
  if (peak <= 0) return 0;
  const double up = peak - stretch.entry_mps;
  const double down = peak - stretch.exit_mps;
  return (stretch.length_m + up * up / (2 * limits.accel_mps2) + down * down / (2 * limits.brake_mps2)) / peak;
}

/// Infinite if there is room to stop on the way.
[[nodiscard]] double slowest_time(const Limits& limits, const Stretch& stretch);

/// A few phases of constant acceleration.
class Move {
 public:
  struct Sample {
    double covered_m;
    double speed_mps;
  };

  struct Passage {
    double arrive_s;
    double depart_s;
    double speed_mps;
  };

  Move() = default;
  /// Changes to a cruising speed, holds it, and changes to the exit speed, in as near to `duration_s` as it can.
  Move(const Limits& limits, const Stretch& stretch, double duration_s);

  /// Brakes from the point where it must, so as to be able to stop `beyond_m` past the end.
  void keep_able_to_stop(const Limits& limits, double beyond_m);

  [[nodiscard]] double duration_s() const { return duration_s_; }
  [[nodiscard]] double exit_mps() const { return exit_mps_; }
  /// `elapsed_s` is clamped to the move.
  [[nodiscard]] Sample at(double elapsed_s) const;
  /// When the point `covered_m` from the start is passed.
  [[nodiscard]] Passage passage(double covered_m) const;
  /// The lowest speed within the first `elapsed_s` that was reached by slowing; infinite if it has not slowed.
  [[nodiscard]] double lowest_after_slowing(double elapsed_s) const;

 private:
  struct Phase {
    double seconds;
    double accel_mps2;
  };
  std::array<Phase, 4> phases_{};
  double length_m_ = 0;
  double entry_mps_ = 0;
  double exit_mps_ = 0;
  double duration_s_ = 0;
};
}  // namespace ktpg
