#include "ktpg/motion/move.hpp"

#include <utility>

namespace ktpg {
namespace {
constexpr double kTiny = 1e-9;

/// The cruising speed that makes the stretch take `seconds`, which lies between its fastest and slowest times.
double cruising_speed(const Limits& limits, const Stretch& stretch, double seconds) {
  const double v0 = stretch.entry_mps;
  const double v1 = stretch.exit_mps;
  // Covered: c * seconds + p * (c - v0)^2 + q * (c - v1)^2, where p and q depend on which way each ramp goes.
  const auto weights = [&](double c) {
    return std::pair(c > v0 ? -0.5 / limits.accel_mps2 : 0.5 / limits.brake_mps2,
                     c > v1 ? -0.5 / limits.brake_mps2 : 0.5 / limits.accel_mps2);
  };
  const auto covered = [&](double c) {
    const auto [p, q] = weights(c);
    return c * seconds + p * (c - v0) * (c - v0) + q * (c - v1) * (c - v1);
  };
  double low = std::min(v0, v1);
  double high = std::max(v0, v1);
  if (covered(low) >= stretch.length_m) {
    high = std::exchange(low, 0);
  } else if (covered(high) <= stretch.length_m) {
    low = std::exchange(high, peak_speed(limits, stretch));
  }
  const auto [p, q] = weights((low + high) / 2);
  const double linear = seconds - 2 * (p * v0 + q * v1);
  const double constant = p * v0 * v0 + q * v1 * v1 - stretch.length_m;
  const double root = std::sqrt(std::max(0.0, linear * linear - 4 * (p + q) * constant));
  if (linear <= kTiny && p + q == 0) return high;
  return std::clamp(linear > 0 ? -2 * constant / (linear + root) : (root - linear) / (2 * (p + q)), low, high);
}
}  // namespace

double slowest_time(const Limits& limits, const Stretch& stretch) {
  const double a = limits.accel_mps2;
  const double b = limits.brake_mps2;
  const double squared = (a * stretch.entry_mps * stretch.entry_mps + b * stretch.exit_mps * stretch.exit_mps -
                          2 * a * b * stretch.length_m) /
                         (a + b);
  if (squared <= kRestSquared) return kInfinity;
  const double valley = std::min({std::sqrt(squared), stretch.entry_mps, stretch.exit_mps});
  return (stretch.entry_mps - valley) / b + (stretch.exit_mps - valley) / a;
}

Move::Move(const Limits& limits, const Stretch& stretch, double duration_s)
    : length_m_(stretch.length_m),
      entry_mps_(stretch.entry_mps),
      exit_mps_(stretch.exit_mps),
      duration_s_(fastest_time(limits, stretch)) {
  const double wanted_s = duration_s > duration_s_ + kTiny ? std::min(duration_s, slowest_time(limits, stretch)) : 0;
  double cruise = 0;
  if (wanted_s > duration_s_) {
    duration_s_ = wanted_s;
    cruise = cruising_speed(limits, stretch, duration_s_);
    if (cruise < kTiny) cruise = 0;
  } else {
    cruise = peak_speed(limits, stretch);
  }
  const auto ramp = [&](double from, double to) {
    const double accel = to > from ? limits.accel_mps2 : -limits.brake_mps2;
    return Phase{(to - from) / accel, accel};
  };
  phases_[0] = ramp(entry_mps_, cruise);
  phases_[2] = ramp(cruise, exit_mps_);
  phases_[1] = {std::max(0.0, duration_s_ - phases_[0].seconds - phases_[2].seconds), 0};
}

void Move::keep_able_to_stop(const Limits& limits, double beyond_m) {
  const double b = limits.brake_mps2;
  const double allowed = speed_after(0, beyond_m, b);
  if (exit_mps_ <= allowed) return;
  // The point at which it could stop moves on by (1 + accel / b) metres for each metre driven.
  double room = length_m_ + beyond_m - braking_distance(limits, entry_mps_);
  double speed = entry_mps_;
  duration_s_ = 0;
  for (Phase& phase : phases_) {
    const double gain = 1 + phase.accel_mps2 / b;
    const double length = (speed + phase.accel_mps2 * phase.seconds / 2) * phase.seconds;
    if (gain > 0 && length * gain > room) {
      const double part = std::max(0.0, room / gain);
      const double reached = std::sqrt(std::max(0.0, speed * speed + 2 * phase.accel_mps2 * part));
      phase.seconds = part > 0 ? 2 * part / (speed + reached) : 0;
    }
    room -= length * gain;
    speed += phase.accel_mps2 * phase.seconds;
    duration_s_ += phase.seconds;
  }
  exit_mps_ = std::min(allowed, speed);
  phases_.back() = {(speed - exit_mps_) / b, -b};
  duration_s_ += phases_.back().seconds;
}

Move::Sample Move::at(double elapsed_s) const {
  if (elapsed_s >= duration_s_) return {length_m_, exit_mps_};
  Sample sample{0, entry_mps_};
  for (const Phase& phase : phases_) {
    const double seconds = std::clamp(elapsed_s, 0.0, phase.seconds);
    sample.covered_m += (sample.speed_mps + phase.accel_mps2 * seconds / 2) * seconds;
    sample.speed_mps = std::max(0.0, sample.speed_mps + phase.accel_mps2 * seconds);
    elapsed_s -= seconds;
  }
  sample.covered_m = std::min(sample.covered_m, length_m_);
  return sample;
}

Move::Passage Move::passage(double covered_m) const {
  double speed = entry_mps_;
  double time_s = 0;
  for (std::size_t i = 0; i < phases_.size(); ++i) {
    const Phase& phase = phases_[i];
    const double length = (speed + phase.accel_mps2 * phase.seconds / 2) * phase.seconds;
    const double end_speed = speed + phase.accel_mps2 * phase.seconds;
    if (i == 0 && end_speed < kTiny && std::abs(covered_m - length) < kTiny) {
      return {phase.seconds, phase.seconds + phases_[1].seconds, 0};
    }
    if (covered_m < length) {
      const double reached = std::sqrt(std::max(0.0, speed * speed + 2 * phase.accel_mps2 * covered_m));
      time_s += covered_m > 0 ? 2 * covered_m / (speed + reached) : 0;
      return {time_s, time_s, reached};
    }
    covered_m -= length;
    speed = std::max(0.0, end_speed);
    time_s += phase.seconds;
  }
  return {duration_s_, duration_s_, exit_mps_};
}

double Move::lowest_after_slowing(double elapsed_s) const {
  double lowest = kInfinity;
  double speed = entry_mps_;
  for (const Phase& phase : phases_) {
    const double seconds = std::clamp(elapsed_s, 0.0, phase.seconds);
    speed += phase.accel_mps2 * seconds;
    if (phase.accel_mps2 < 0 && seconds > kTiny) lowest = std::min(lowest, std::max(0.0, speed));
    elapsed_s -= seconds;
  }
  return lowest;
}
}  // namespace ktpg
