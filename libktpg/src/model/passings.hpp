#pragma once
#include "ktpg/model/plan.hpp"
#include "model/buckets.hpp"

namespace ktpg {
struct Passing {
  float step;        ///< Minus infinity on a start.
  float leave_step;  ///< Infinite on a goal.
  RobotId robot;
  std::uint32_t visit;
};

/// For each place, its visits in the plan's order.
class Passings : public Buckets<Passing> {
 public:
  explicit Passings(const Plan& plan)
      : Buckets(plan.layout->place_count(), [&](const auto& add) {
          constexpr float kEver = std::numeric_limits<float>::infinity();
          for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
            const auto& visits = plan.robots[robot].visits;
            for (std::uint32_t k = 0; k < visits.size(); ++k) {
              const float leave_step = k + 1 < visits.size() ? visits[k + 1].step : kEver;
              add(visits[k].place, Passing{k == 0 ? -kEver : visits[k].step, leave_step, robot, k});
            }
          }
        }) {
    sort_each(
        [](const Passing& a, const Passing& b) { return std::pair(a.step, a.robot) < std::pair(b.step, b.robot); });
  }
};
}  // namespace ktpg
