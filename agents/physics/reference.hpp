#pragma once
#include <deque>

#include "agents/driver.hpp"
#include "agents/physics/world.hpp"
#include "ktpg/sim/robot.hpp"

namespace hakofleet::physics {
/// The motion that a body should make: that of a ktpg::SimulatedRobot, with its turns spread over their time.
/// It runs some ticks ahead of the present, so that the motors can be told early by as much as they answer late.
class Reference {
 public:
  struct Sample {
    ktpg::Point position;
    std::optional<double> heading_rad;  ///< Unset until the first move, for a robot that has no start heading.
    Twist twist;
  };

  Reference(const Assignment& assignment, std::size_t lead_ticks, ktpg::Micros now);

  /// Call it for each tick, or after any time at rest.
  void advance(ktpg::Micros now);
  [[nodiscard]] ktpg::SimulatedRobot& robot() { return robot_; }
  [[nodiscard]] const Sample& present() const { return samples_.front(); }
  [[nodiscard]] const Sample& ahead() const { return samples_.back(); }
  /// Whether it drives or turns, or will without a new command.
  [[nodiscard]] bool is_under_way() const;

 private:
  struct Turn {
    double from_rad = 0;
    double by_rad = 0;
    double start_s = 0;
    double seconds = 0;
  };

  [[nodiscard]] Sample sample(double time_s);

  ktpg::Limits limits_;
  ktpg::Micros lead_us_;
  ktpg::SimulatedRobot robot_;
  ktpg::Point facing_;  ///< What `turn_` ends on.
  std::optional<Turn> turn_;
  std::deque<Sample> samples_;
};

[[nodiscard]] double angle_between(double from_rad, double to_rad);
}  // namespace hakofleet::physics
