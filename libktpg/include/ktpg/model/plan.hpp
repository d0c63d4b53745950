#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ktpg/model/layout.hpp"
#include "ktpg/model/robot_spec.hpp"

namespace ktpg {
/// The robot is on `place` from `step` until its next visit's step, and on its last place for ever.
struct Visit {
  PlaceId place = 0;
  float step = 0;  ///< The solver's time. Only its order matters.
};

struct RobotPlan {
  std::string name;                   ///< Unique within the plan. Readers use the index where a file has no names.
  std::vector<Visit> visits;          ///< Waits dropped: places differ from one to the next, and steps rise.
  std::optional<double> heading_rad;  ///< At the start. Unset: along the first move.
  RobotSpec spec;
};

/// What a multi-agent path finding solver produced.
struct Plan {
  std::shared_ptr<const Layout> layout;
  std::vector<RobotPlan> robots;
};

/// Robots in a closed ring, each entering the next one's place in the same step.
struct Rotation {
  float step = 0;
  std::vector<RobotId> robots;
  std::vector<PlaceId> places;  ///< Where each of `robots` stands before the step.
};

/// Throws InputError for a shared place, a swap, a jump, a drive through a parked robot, a repeated name or a bad
/// limit; the message names the robots, the step and the place. Rotations are valid, and are returned in step order.
std::vector<Rotation> validate(const Plan& plan);

/// "robots 3, 7, 9, 4 form a rotation through ... at step 8"
[[nodiscard]] std::string describe(const Plan& plan, const Rotation& rotation);

/// The sum of arrival times if each robot were alone on its route.
[[nodiscard]] double free_run_s(const Plan& plan);

/// A cost that nothing which keeps the plan's passing order can go below. Unset if the plan has a rotation.
[[nodiscard]] std::optional<double> order_bound_s(const Plan& plan);
}  // namespace ktpg
