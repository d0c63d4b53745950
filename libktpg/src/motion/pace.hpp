#pragma once
#include "ktpg/motion/move.hpp"

namespace ktpg {
/// Move times for a robot that drives flat out from bend to bend, and loses no speed where it has to wait.
/// They depend only on the distance since the last bend, so a search can work them out as it goes.
class Pace {
 public:
  struct Leg {
    double drive_s;
    double lead_s;  ///< How long before the robot sets out the guard needs the next place to be free.
    double run_m;   ///< For the next leg.
  };

  Pace(const Limits& limits, bool guard) : limits_(limits), guard_(guard), full_run_m_(ramps_m(limits.max_speed_mps)) {}

  /// `run_m` is the straight distance behind the robot; `stops` is whether it comes to rest at the end.
  [[nodiscard]] Leg leg(double run_m, double length_m, double lane_speed_mps, bool stops) const {
    const double speed = std::min(lane_speed_mps, limits_.max_speed_mps);
    const double braking_m = braking_distance(limits_, speed);
    const double next_run_m = stops ? 0 : std::min(run_m + length_m, full_run_m_);
    if (run_m >= full_run_m_) {
      return {(length_m + (stops ? braking_m : 0)) / speed, guard_ ? braking_m / speed : 0, next_run_m};
    }
    const double start_s = from_rest(run_m, speed);
    const double end_s =
        stops ? fastest_time(limits_, {run_m + length_m, speed, 0, 0}) : from_rest(run_m + length_m, speed);
    const double claim_m = std::max(run_m - braking_m, run_m / (1 + limits_.accel_mps2 / limits_.brake_mps2));
    return {end_s - start_s, guard_ ? start_s - from_rest(claim_m, speed) : 0, next_run_m};
  }

  /// The run that gives a robot this speed.
  [[nodiscard]] double run_at(double speed_mps) const {
    return speed_mps >= limits_.max_speed_mps ? full_run_m_ : speed_mps * speed_mps / (2 * limits_.accel_mps2);
  }
  /// The time that a robot with this run behind it still loses in getting up to speed.
  [[nodiscard]] double launch_loss_s(double run_m) const {
    const double top = limits_.max_speed_mps;
    return run_m >= full_run_m_ ? 0 : top / (2 * limits_.accel_mps2) + run_m / top - from_rest(run_m, top);
  }
  /// The time that it loses by coming to rest at the end of this run.
  [[nodiscard]] double braking_loss_s(double run_m = kInfinity) const {
    const double top = limits_.max_speed_mps;
    return run_m >= full_run_m_ ? top / (2 * limits_.brake_mps2)
                                : fastest_time(limits_, {run_m, top, 0, 0}) - from_rest(run_m, top);
  }
  /// The distance to get up to `speed` and back to rest.
  [[nodiscard]] double ramps_m(double speed) const {
    return speed * speed / (2 * limits_.accel_mps2) + braking_distance(limits_, speed);
  }

 private:
  [[nodiscard]] double from_rest(double length_m, double speed) const {
    const double ramp_m = speed * speed / (2 * limits_.accel_mps2);
    return length_m < ramp_m ? std::sqrt(2 * length_m / limits_.accel_mps2) : (length_m + ramp_m) / speed;
  }

  Limits limits_;
  bool guard_;
  double full_run_m_;
};
}  // namespace ktpg
