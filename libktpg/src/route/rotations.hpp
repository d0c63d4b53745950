#pragma once
#include "ktpg/model/plan.hpp"

namespace ktpg {
enum class RotationRepair : std::uint8_t {
  kShort,  ///< One robot drives around the outside of the cycle, unless a joint search finds fewer moves.
  kSwaps,  ///< Pairwise swaps, which need less room but several times as many moves.
};

/// `plan` with each of `rotations` for which `repair` succeeds replaced by moves that can be made one at a time. Other
/// robots that are in the way are pushed aside and come back, so moves are only inserted. Footprints are ignored.
[[nodiscard]] Plan serialize_rotations(const Plan& plan, std::span<const Rotation> rotations, RotationRepair repair);
}  // namespace ktpg
