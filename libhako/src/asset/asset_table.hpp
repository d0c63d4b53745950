#pragma once
// Who owns which slot. An owner word is 0 for a free slot, a name without a Token for an asset that died and was
// withdrawn, and otherwise both. It changes by compare-and-swap alone, so nobody ever waits for another's claim.
#include <optional>

#include "region/region.hpp"

namespace hako::detail {

struct ClaimedSlot {
  std::uint32_t slot;
  bool replaces_dead;
};

/// Takes the slot of the dead asset of `region`'s name, or a free one. The caller holds the name's lock.
[[nodiscard]] ClaimedSlot claim_slot(Region& region);
/// Withdraws the slot from time, if its owner word is still `owner`, and leaves `remains` in that word.
bool vacate_slot(Region& region, std::uint32_t slot, std::uint64_t owner, std::uint64_t remains) noexcept;

/// Whether the slot's entry has been filled in by its present owner, who may have died since.
[[nodiscard]] bool is_joined(const Region& region, std::uint32_t slot) noexcept;
/// Whether the handshake waits for this slot.
[[nodiscard]] bool takes_part(const Region& region, std::uint32_t slot) noexcept;

}  // namespace hako::detail
