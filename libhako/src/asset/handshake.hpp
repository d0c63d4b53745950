#pragma once
// The state word is the whole handshake. An asset's mailbox is the difference between that word and the one that it
// last acknowledged, so a commander that dies leaves nothing half posted.
#include <optional>

#include "region/region.hpp"

namespace hako::detail {

/// The command that assets must acknowledge in this state, if any.
constexpr std::optional<Command> event_in(State state) {
  switch (state) {
    case State::kRunnable:
      return Command::kStart;
    case State::kStopping:
      return Command::kStop;
    case State::kResetting:
      return Command::kReset;
    default:
      return std::nullopt;
  }
}

/// Moves to `next` and wakes everybody, unless the state word is no longer `expected`.
bool change_state(Region& region, std::uint64_t expected, State next) noexcept;
void ring_all_assets(Region& region) noexcept;
/// The first half of a change of state. Throws Errc::kRefused.
void give_command(Region& region, Command command);

}  // namespace hako::detail
