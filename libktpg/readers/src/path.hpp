#pragma once
#include "ktpg/model/plan.hpp"
#include "text.hpp"

namespace ktpg::readers {
/// Refuses more than kMaxRobots.
RobotPlan& add_robot(const Text& text, std::vector<RobotPlan>& robots, std::string name);

/// Turns positions with times into visits. Each refusal names `line`.
class PathBuilder {
 public:
  explicit PathBuilder(const Text& text) : text_(text) {}

  void add(std::size_t line, PlaceId place, double time) {
    if (!(time >= 0 && time <= kMaxStep)) [[unlikely]]
      refuse(line, time);
    const auto step = static_cast<float>(time);
    const bool moves = visits_.empty() || place != visits_.back().place;
    if (step < last_step_ || (moves && step == last_step_)) [[unlikely]]
      refuse(line, time);
    // A robot that sets out late stands on its first place until then.
    if (moves) visits_.push_back({place, visits_.empty() ? 0 : step});
    last_step_ = step;
  }
  /// Hands the visits over, and is ready for another robot.
  void finish(std::size_t line, RobotPlan& robot);

 private:
  [[noreturn]] void refuse(std::size_t line, double time) const;

  const Text& text_;
  std::vector<Visit> visits_;
  float last_step_ = -1;
};
}  // namespace ktpg::readers
