#pragma once
#include <bit>

#include "motion/pace.hpp"
#include "route/timetable.hpp"

namespace ktpg {
/// Pace's times for one lane after another, remembered: most floors repeat a few shapes, and each costs several roots.
class LaneTimes {
 public:
  struct Move {
    Point facing;
    Point way;
    float run_m = -1;
    float lane_speed_mps = 0;
    friend bool operator==(const Move&, const Move&) = default;
  };
  struct Times {
    Millis turn;
    Millis lead;
    Millis drive;
    Millis braking_before;  ///< Lost by stopping for the bend, if there is one.
    Millis launch_loss;     ///< Still to be lost after it.
    float run_m;
  };

  /// Forgets what it knows if that was for another kind of robot.
  void use(const Limits& limits, bool guard) {
    if (!known_.empty() && limits == limits_ && guard == guard_) return;
    limits_ = limits;
    guard_ = guard;
    known_.assign(std::size_t{1} << kBits, {});
  }

  /// For a lane without a TurnConstraint. Valid until the next call.
  [[nodiscard]] const Times& of(const Move& move) {
    const double blend = move.facing.x + 3.1 * move.facing.y + 11.3 * move.way.x + 37.7 * move.way.y +
                         131.9 * static_cast<double>(move.run_m);
    auto& [key, times] = known_[std::bit_cast<std::uint64_t>(blend) * 0x9e3779b97f4a7c15 >> (64 - kBits)];
    if (key != move) {
      key = move;
      times = compute_times(move, {});
    }
    return times;
  }

  /// Bypasses the cache.
  [[nodiscard, gnu::noinline]] Times compute_times(const Move& move, const TurnConstraint& constraint) const {
    const Pace pace(limits_, guard_);
    const bool bent = bends(move.facing, move.way);
    const bool aligns = constraint.requires_alignment(move.way);
    const double turn_s = bent ? compute_departure_turn_s(limits_, constraint, move.facing, move.way) : 0;
    const double align_s = aligns ? compute_alignment_s(limits_, constraint, move.way) : 0;
    const Pace::Leg leg = pace.leg(bent ? 0 : move.run_m, distance(move.way, {}), move.lane_speed_mps, aligns);
    return {.turn = to_millis(turn_s),
            .lead = to_millis(guard_ && is_slow_turn(limits_, turn_s) ? turn_s : leg.lead_s),
            .drive = std::max(1, to_millis(leg.drive_s + align_s)),
            .braking_before = bent ? to_millis(pace.braking_loss_s(move.run_m)) : 0,
            .launch_loss = to_millis(pace.launch_loss_s(leg.run_m)),
            .run_m = static_cast<float>(leg.run_m)};
  }

 private:
  static constexpr unsigned kBits = 10;

  Limits limits_;
  bool guard_ = false;
  std::vector<std::pair<Move, Times>> known_;
};
}  // namespace ktpg
