#include "master/caretaker.hpp"

#include <fmt/core.h>

#include "asset/asset_table.hpp"
#include "asset/handshake.hpp"
#include "channel/directory.hpp"
#include "channel/subscriptions.hpp"
#include "log/log_ring.hpp"

namespace hako::detail {
namespace {
// Whatever holds anybody up is looked at in every round. The rest take turns, which keeps an idle master cheap.
constexpr std::uint32_t kSlotsPerPatrol = 16;
constexpr std::uint32_t kChannelsPerPatrol = 256;
}  // namespace

Caretaker::Caretaker(std::shared_ptr<Region> region, const MasterOptions& options)
    : region_(std::move(region)), options_(options), clock_(*region_) {}

void Caretaker::notice(LogLevel level, const std::string& text) const {
  append_log(*region_, level, text);
  if (options_.on_notice) options_.on_notice(level, text);
}

template <typename Matches>
std::optional<std::uint32_t> Caretaker::first_participant(Matches matches) const {
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    if (takes_part(*region_, slot) && matches(region_->assets[slot])) return slot;
  }
  return std::nullopt;
}

std::uint32_t Caretaker::asset_count() const {
  std::uint32_t count = 0;
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) count += takes_part(*region_, slot) ? 1U : 0U;
  return count;
}

void Caretaker::advance_handshake(Micros real_us) {
  MasterData& master = *region_->master;
  const std::uint64_t word = master.state.load();
  if (const auto event = event_in(state_of(word))) {
    if (std::exchange(handshake_word_, word) != word) handshake_began_us_ = real_us;
    const auto silent = [&](const AssetEntry& entry) { return entry.acknowledged.load() != word; };
    if (const auto slot = first_participant(silent)) {
      if (real_us - handshake_began_us_ < options_.asset_timeout.count()) return;
      notice(LogLevel::kError,
             fmt::format("asset '{}' did not acknowledge {} within {} ms and was removed; reset "
                         "clears the error",
                         region_->assets[*slot].name.view(), to_string(*event), options_.asset_timeout.count() / 1000));
      evict(*slot);
      change_state(*region_, word, State::kError);
      return;
    }
    if (event == Command::kReset) finish_reset();
    if (event == Command::kStart) {
      master.asset_driven.store(1);
      clock_.resume_wall();
    }
    change_state(*region_, word, event == Command::kStart ? State::kRunning : State::kStopped);
  }
  if (master.asset_driven.load() != 0 &&
      !first_participant([](const AssetEntry& entry) { return entry.synced.load() == 0; })) {
    master.asset_driven.store(0);
    clock_.rescue();
    ring_all_assets(*region_);  // A stepped asset may have been rung for a change that it could not yet report.
  }
}

void Caretaker::finish_reset() {
  clock_.set(0);
  region_->master->resets.fetch_add(1);
  for (std::uint32_t id = 0; id < region_->channel_count(); ++id) {
    const auto buffers = channel_buffers(*region_, id);
    if (!buffers) continue;
    buffers->control().first_event.store(0);
    if (!try_lock_writer(*region_, *buffers)) {
      notice(LogLevel::kWarning, fmt::format("{} was being written and was not reset", describe_channel(*region_, id)));
      continue;
    }
    // An empty value with a new version, so that no reader mistakes a later value for one that it has seen.
    const std::uint64_t head = buffers->begin_write();
    buffers->publish(head, 0);
    buffers->control().reset_version.store(version_of(head));
    unlock_writer(*buffers);
  }
  region_->master->event_count.store(0);
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    region_->assets[slot].synced.store(0);
    std::uint64_t owner = region_->owners[slot].load();
    if (token_of(owner) == 0) region_->owners[slot].compare_exchange_strong(owner, 0);
  }
}

void Caretaker::evict(std::uint32_t slot) {
  // A live process keeps its slot until it lets go, because it may still write there.
  region_->assets[slot].removed.store(region_->assets[slot].joined.load());
  region_->mailboxes[slot].bell.ring();
  clock_.withdraw(slot);
  check_slot(slot);
}

bool Caretaker::remove_asset(std::string_view name) {
  const auto slot = first_participant([&](const AssetEntry& entry) { return entry.name.view() == name; });
  if (slot) evict(*slot);
  return slot.has_value() || remove_half_joined(name);
}

/// One that died while it joined or left is no participant, yet its slot may hold time for it.
bool Caretaker::remove_half_joined(std::string_view name) {
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    const std::uint64_t owner = region_->owners[slot].load();
    if (token_of(owner) == 0 || region_->assets[slot].name.view() != name || region_->liveness.alive(token_of(owner)))
      continue;
    if (vacate_slot(*region_, slot, owner, with_token(0, detail_of(owner)))) return true;
  }
  return false;
}

void Caretaker::check_slot(std::uint32_t slot) {
  const std::uint64_t owner = region_->owners[slot].load();
  const AssetEntry& entry = region_->assets[slot];
  const Token token = token_of(owner);
  if (token == 0) {
    // A dispatcher or a writer can give a turn to a slot just as it is vacated.
    if (clock_.holds_time(slot)) vacate_slot(*region_, slot, owner, owner);
  } else if (region_->liveness.alive(token)) {
    if (entry.removed.load() == token && clock_.holds_time(slot)) {
      drop_watches(*region_, token);  // Or each write would give it another turn.
      clock_.withdraw(slot);
    } else if (entry.joined.load() == token && entry.timing != Timing::kEvents && clock_.has_turn(slot) &&
               region_->owners[slot].load() == owner) {
      clock_.cancel_turn(slot);  // It was meant for the slot's last owner, and this one would never end it.
    }
  } else if (entry.hold_when_dead == 0 || entry.removed.load() == token) {
    const std::string name(entry.name.view());
    if (vacate_slot(*region_, slot, owner, with_token(0, detail_of(owner)))) {
      notice(LogLevel::kWarning, fmt::format("asset '{}' died and was withdrawn", name));
    }
  }
}

void Caretaker::check_channel(std::uint32_t id) {
  const auto buffers = channel_buffers(*region_, id);
  const Token writer = buffers ? buffers->control().writer.load() : 0;
  // Liveness first: taking the word between two writes of a live writer could make its next one fail.
  if (writer == 0 || region_->liveness.alive(writer) || !try_lock_writer(*region_, *buffers)) return;
  // Its writer died, perhaps between publishing and telling the watchers.
  unlock_writer(*buffers);
  notify_watchers(*region_, *buffers);
}

void Caretaker::unblock_time() {
  const std::uint64_t word = region_->master->state.load();
  const bool handshake = event_in(state_of(word)).has_value();
  const bool syncing = region_->master->asset_driven.load() != 0;
  const std::uint64_t turns = region_->master->turns.load();
  const bool stalled = std::exchange(patrolled_turns_, turns) == turns && region_->is_virtual() && clock_.runs();
  if (!handshake && !syncing && !stalled) return;
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    const AssetEntry& entry = region_->assets[slot];
    if ((handshake && entry.acknowledged.load() != word) || (syncing && entry.synced.load() == 0) ||
        (stalled && clock_.holds_time(slot))) {
      check_slot(slot);
    }
  }
  if (stalled) clock_.rescue();
}

void Caretaker::patrol() {
  // Whoever changed the state may have died before it had rung everybody.
  if (const std::uint64_t word = region_->master->state.load(); std::exchange(patrolled_state_, word) != word) {
    ring_all_assets(*region_);
  }
  clock_.record_wall();
  unblock_time();

  const std::uint32_t slots = region_->slot_count();
  for (std::uint32_t left = std::min(slots, kSlotsPerPatrol); left > 0; --left) check_slot(next_slot_++ % slots);
  const std::uint32_t channels = region_->channel_count();
  for (std::uint32_t left = std::min(channels, kChannelsPerPatrol); left > 0; --left) {
    check_channel(next_channel_++ % channels);
  }
  const auto attached = static_cast<std::uint32_t>(std::ranges::count_if(
      region_->owners.first(slots), [](const Word64& owner) { return token_of(owner.load()) != 0; }));
  if (region_->master->attached.load() != attached) region_->master->attached.store(attached);
}

}  // namespace hako::detail
