#pragma once
#include "route/configuration_search.hpp"

namespace ktpg {
/// Moves, to be made one at a time, after which the robot on each vertex of `cycle` is on the next vertex and every
/// other robot is back where it was. Empty if a swap is not found within `max_work`.
///
/// One robot swaps with each of the others in turn. For a swap, the pair drives to a junction with two free
/// neighbours, pushing other robots aside, and passes each other there. The approach is then undone in reverse, so only
/// edges that can be driven both ways are used. This takes many moves, but needs little room.
[[nodiscard]] std::vector<EdgeMove> rotate_by_swaps(const Configuration& start, std::span<const PlaceId> cycle,
                                                    std::size_t max_work);
}  // namespace ktpg
