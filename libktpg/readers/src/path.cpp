#include "path.hpp"

#include <fmt/core.h>

namespace ktpg::readers {
RobotPlan& add_robot(const Text& text, std::vector<RobotPlan>& robots, std::string name) {
  if (robots.size() == kMaxRobots)
    text.fail_at(0, fmt::format("the plan has more than the limit of {} robots", kMaxRobots));
  return robots.emplace_back(RobotPlan{.name = std::move(name)});
}

void PathBuilder::finish(std::size_t line, RobotPlan& robot) {
  if (visits_.empty()) {
    text_.fail_at(line, fmt::format("robot {} has no path; the solver failed, or the file was cut short", robot.name));
  }
  robot.visits = visits_;
  visits_.clear();
  last_step_ = -1;
}

void PathBuilder::refuse(std::size_t line, double time) const {
  text_.fail_at(line, time >= 0 && time <= kMaxStep
                          ? fmt::format("the time does not rise from {} to {}", last_step_, time)
                          : fmt::format("the time is {}; it must be from 0 to the limit of {}", time, kMaxStep));
}
}  // namespace ktpg::readers
