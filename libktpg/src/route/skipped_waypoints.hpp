#pragma once
#include "graph/routing.hpp"

namespace ktpg {
/// The most waypoints that a repair of `plan` may skip: 1 % of them, rounded down, so none of fewer than 100.
[[nodiscard]] std::size_t get_max_skipped_count(const Plan& plan);

/// The number of `plan`'s waypoints outside the longest common subsequence of each robot's route and its path.
[[nodiscard]] std::size_t count_skipped_waypoints(const Plan& plan, const Routing& routing);
}  // namespace ktpg
