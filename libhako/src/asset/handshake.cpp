#include "asset/handshake.hpp"

#include <fmt/core.h>

#include <vector>

#include "asset/asset_table.hpp"
#include "channel/directory.hpp"
#include "time/world_clock.hpp"

namespace hako::detail {
namespace {

State state_after(Command command, State state) {
  if (command == Command::kStart && state == State::kStopped) return State::kRunnable;
  if (command == Command::kStop && state == State::kRunning) return State::kStopping;
  if (command == Command::kReset && state == State::kStopped) return State::kResetting;
  if (command == Command::kReset && state == State::kError) return State::kStopped;
  const std::string_view needed = command == Command::kStop    ? "running"
                                  : command == Command::kStart ? "stopped"
                                                               : "stopped or error";
  throw Error(Errc::kRefused,
              fmt::format("cannot {}: the state is {}, and must be {}", to_string(command), to_string(state), needed));
}

void check_no_exclusive_writer(const Region& region) {
  std::vector<std::uint64_t> attached;
  for (std::uint32_t slot = 0; slot < region.slot_count(); ++slot) {
    if (is_joined(region, slot)) attached.push_back(hash_name(region.assets[slot].name.view()));
  }
  std::ranges::sort(attached);
  for (std::uint32_t id = 0; id < region.channel_count(); ++id) {
    if (std::ranges::binary_search(attached, region.channels[id].writer_hash)) {
      throw Error(Errc::kRefused, fmt::format("cannot reset: {} is exclusive and its writer is attached; end that run "
                                              "first",
                                              describe_channel(region, id)));
    }
  }
}

}  // namespace

void ring_all_assets(Region& region) noexcept {
  for (Mailbox& mailbox : region.mailboxes.first(region.slot_count())) mailbox.bell.ring();
}

bool change_state(Region& region, std::uint64_t expected, State next) noexcept {
  const std::uint64_t word = (expected | 0xff) + 1 + static_cast<std::uint64_t>(next);
  if (!region.master->state.compare_exchange_strong(expected, word)) return false;
  region.master->master_bell.ring();
  ring_all_assets(region);
  return true;
}

void give_command(Region& region, Command command) {
  for (;;) {
    const std::uint64_t word = region.master->state.load();
    const State next = state_after(command, state_of(word));
    if (next == State::kResetting) check_no_exclusive_writer(region);
    if (next == State::kRunnable) region.master->ever_started.store(1);
    if (next == State::kStopping) WorldClock(region).record_wall();
    if (change_state(region, word, next)) return;
  }
}

}  // namespace hako::detail
