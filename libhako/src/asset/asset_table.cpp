#include "asset/asset_table.hpp"

#include <fmt/core.h>

#include "time/world_clock.hpp"

namespace hako::detail {

ClaimedSlot claim_slot(Region& region) {
  const std::uint32_t short_hash = detail_of(region.name_hash) | 1U;
  const auto take_first = [&](std::size_t end, auto wanted) -> std::optional<std::uint32_t> {
    for (std::uint32_t slot = 0; slot < end; ++slot) {
      std::uint64_t owner = region.owners[slot].load();
      while (wanted(slot, owner)) {
        if (!region.owners[slot].compare_exchange_strong(owner, with_token(region.token, short_hash))) continue;
        std::uint32_t count = region.master->slot_count.load();
        while (count <= slot && !region.master->slot_count.compare_exchange_weak(count, slot + 1)) {
        }
        return slot;
      }
    }
    return std::nullopt;
  };

  bool name_was_here = false;
  auto slot = take_first(region.slot_count(), [&](std::uint32_t at, std::uint64_t owner) {
    if (detail_of(owner) != short_hash || region.assets[at].name.view() != region.name) return false;
    name_was_here = true;
    // A dying process's two locks end one after the other, so its Token can outlive its name by a moment. Any other
    // live Token here is the master's, which is withdrawing the slot.
    return region.assets[at].joined.load() == token_of(owner) || !region.liveness.alive(token_of(owner));
  });
  if (!slot) slot = take_first(region.owners.size(), [](std::uint32_t, std::uint64_t owner) { return owner == 0; });
  if (!slot) {
    slot = take_first(region.owners.size(), [&](std::uint32_t at, std::uint64_t owner) {
      return token_of(owner) == 0 || (region.assets[at].hold_when_dead == 0 && !region.liveness.alive(token_of(owner)));
    });
  }
  if (!slot) {
    throw Error(Errc::kTableFull,
                fmt::format("cannot attach asset '{}': all {} slots are in use; start the master with "
                            "a larger capacity for assets",
                            region.name, region.owners.size()));
  }
  return {*slot, name_was_here};
}

bool vacate_slot(Region& region, std::uint32_t slot, std::uint64_t owner, std::uint64_t remains) noexcept {
  // Owning it meanwhile keeps a newcomer out of the words that are being cleared.
  if (!region.owners[slot].compare_exchange_strong(owner, with_token(region.token, detail_of(owner)))) return false;
  region.assets[slot].joined.store(0);
  region.assets[slot].hold_when_dead = 0;
  WorldClock(region).withdraw(slot);
  region.owners[slot].store(remains);
  return true;
}

bool is_joined(const Region& region, std::uint32_t slot) noexcept {
  const Token token = token_of(region.owners[slot].load());
  return token != 0 && region.assets[slot].joined.load() == token;
}

bool takes_part(const Region& region, std::uint32_t slot) noexcept {
  const AssetEntry& entry = region.assets[slot];
  return is_joined(region, slot) && entry.timing != Timing::kObserver && entry.removed.load() != entry.joined.load();
}

}  // namespace hako::detail
