#pragma once
#include "route/configuration_search.hpp"

namespace ktpg {
/// Moves, to be made one at a time, after which the robot on each vertex of `cycle` is on the next vertex and every
/// other robot is back where it was. Empty if none are found within `max_work`.
///
/// Weighted A* over the joint configurations of the cycle's robots and of those that they push aside.
[[nodiscard]] std::vector<EdgeMove> rotate_by_joint_search(const Configuration& start, std::span<const PlaceId> cycle,
                                                           std::size_t max_work);
}  // namespace ktpg
