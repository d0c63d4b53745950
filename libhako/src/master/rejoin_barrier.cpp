#include "master/rejoin_barrier.hpp"

#include <utility>

#include "asset/asset_table.hpp"

namespace hako::detail {

void RejoinBarrier::add_assets(const Region& region, Micros monotonic_now_us) {
  if (!region.is_virtual()) return;
  for (std::uint32_t slot = 0; slot < region.slot_count(); ++slot) {
    const AssetEntry& entry = region.assets[slot];
    if (takes_part(region, slot) && entry.hold_when_dead != 0 && region.liveness.alive(entry.joined.load())) {
      pending_names_.emplace(entry.name.view());
    }
  }
  deadline_us_ = monotonic_now_us + kTimeoutUs;
}

std::set<std::string> RejoinBarrier::update_pending(const Region& region, Micros monotonic_now_us) {
  const std::size_t previous_count = pending_names_.size();
  for (std::uint32_t slot = 0; slot < region.slot_count(); ++slot) {
    if (is_joined(region, slot)) pending_names_.erase(std::string(region.assets[slot].name.view()));
  }
  if (pending_names_.size() < previous_count) deadline_us_ = monotonic_now_us + kTimeoutUs;
  if (monotonic_now_us < deadline_us_) return {};
  return std::exchange(pending_names_, {});
}

}  // namespace hako::detail
