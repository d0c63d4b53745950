#pragma once
// Who is told of a write: watches, which wake an asset, and receive events, which raise a flag.
#include "channel/buffers.hpp"

namespace hako::detail {

struct Watch {
  std::uint32_t slot : 16;
  std::uint32_t change_bit : 15;
  std::uint32_t takes_turns : 1;  ///< The virtual clock wakes the asset, and the writer does not.
};

/// The watch lasts for as long as `region`'s Token owns the slot.
void add_watch(Region& region, const Buffers& buffers, Watch watch);
/// Ends the watches of an asset that keeps its slot.
void drop_watches(Region& region, Token token) noexcept;
void notify_watcher(Region& region, Watch watch) noexcept;
void notify_watchers(Region& region, const Buffers& buffers) noexcept;
void raise_events(Region& region, const Buffers& buffers) noexcept;

}  // namespace hako::detail
