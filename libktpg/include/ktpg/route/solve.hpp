#pragma once
#include <span>

#include "ktpg/model/plan.hpp"

namespace ktpg {
struct Errand {
  PlaceId start = 0;
  PlaceId goal = 0;
  RobotSpec spec;
};

/// A valid plan without rotations, in whole steps, for robots named by their index. The search is bounded and not
/// complete: throws InputError, naming a robot and the cause, for an instance that it cannot solve.
[[nodiscard]] Plan solve(const std::shared_ptr<const Layout>& layout, std::span<const Errand> errands,
                         std::uint64_t seed = 0);
}  // namespace ktpg
