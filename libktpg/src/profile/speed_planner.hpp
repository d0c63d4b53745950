#pragma once
#include <span>
#include <vector>

#include "ktpg/motion/move.hpp"

namespace ktpg {
/// A waypoint with its reserved interval, and the profile through it.
struct Checkpoint {
  double along_m = 0;
  float lane_speed_mps = 0;  ///< On the way here.
  float top_speed_mps = 0;
  float turn_s = 0;
  float align_s = 0;  ///< At rest, before `arrive_s`.

  double open_s = -kInfinity;     ///< The robot may not leave before.
  double deadline_s = kInfinity;  ///< It must have arrived by then: a follower relies on it.
  double wanted_s = kInfinity;    ///< Arriving later is expected to cost a follower as much.

  double arrive_s = 0;
  double depart_s = 0;
  double speed_mps = 0;
};

/// The fastest profile of one robot, with continuous speeds, built one waypoint at a time.
///
/// The profile runs flat out to the frontier. If the way on opens later than the robot would take it, the stretch
/// before is replanned so that it gets there just in time and as fast as it can, without missing a deadline.
class SpeedPlanner {
 public:
  /// The profile up to `frontier` is given. That up to `fixed` never changes, and allows a stop at `frontier`.
  /// Under the `guard`, a robot must be able to stop short of a lane until it opens.
  void reset(const Limits& limits, bool guard, std::span<Checkpoint> points, std::size_t fixed, std::size_t frontier);

  [[nodiscard]] std::size_t frontier() const { return frontier_; }
  /// When the profile needs the lane after the frontier to be open, at the earliest.
  [[nodiscard]] double needed_s() const { return points_[guard_ ? last_before_braking() : frontier_].depart_s; }
  /// Whether a deadline on the present arrival at `index` would leave the robot free to take any wait ahead.
  [[nodiscard]] bool is_settled(std::size_t index) const {
    return index <= last_rest_ || index <= fixed_ ||
           (index <= frontier_ && points_[frontier_].along_m - points_[index].along_m >= ramps_m_);
  }

  /// Moves the frontier over a lane that opens at `open_s`.
  void extend(double open_s);
  /// Fixes the profile up to `index`, such that the robot can still stop at the frontier.
  void fix(std::size_t index);

 private:
  struct Launch {
    std::size_t passed;  ///< The checkpoint behind it.
    double along_m;
    double time_s;
    double speed_mps;
  };

  [[nodiscard]] std::size_t last_before_braking() const;
  [[nodiscard]] std::size_t furthest_anchor() const;
  void brake_for_frontier(std::span<Checkpoint> points, std::size_t last) const;
  void drive(Checkpoint& to, double along_m, double time_s, double speed_mps) const;
  void launch(std::span<Checkpoint> points, const Launch& from) const;
  [[nodiscard]] Launch state_on_braking(double time_s) const;
  [[nodiscard]] double best_speed(double length_m, double entry_mps, double seconds) const;
  [[nodiscard]] double score(std::span<const Checkpoint> points, std::size_t from) const;
  void wait_for(double open_s);

  Limits limits_;
  bool guard_ = false;
  double ramps_m_ = 0;
  std::span<Checkpoint> points_;
  std::size_t fixed_ = 0;
  std::size_t frontier_ = 0;
  std::size_t last_rest_ = 0;
  double last_open_s_ = -kInfinity;
  std::vector<Checkpoint> braking_;  ///< The last stretch, with a stop at the frontier.
  std::vector<Checkpoint> trial_;
};
}  // namespace ktpg
