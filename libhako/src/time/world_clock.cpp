#include "time/world_clock.hpp"

#include <sched.h>

namespace hako::detail {
namespace {

constexpr std::uint64_t bit_of(std::uint32_t slot) { return std::uint64_t{1} << (slot % kGroupSize); }

void assign_bit(Word64& word, std::uint32_t slot, bool value) noexcept {
  if (((word.load() & bit_of(slot)) != 0) != value) value ? word.fetch_or(bit_of(slot)) : word.fetch_and(~bit_of(slot));
}

Micros minimum(const std::array<TimeWord, kGroupSize>& times) noexcept {
  Micros least = kNever;
  for (const TimeWord& time : times) least = std::min(least, time.load());
  return least;
}

void refresh(ClockGroup& group) noexcept {
  if (group.fresh.load() != 0) return;
  group.fresh.store(1);  // Before the scan, so that a change during it is not lost.
  // Only dispatchers use the minima, and the dispatcher word orders them.
  group.min_due_us.store(minimum(group.due_us), std::memory_order_relaxed);
  group.min_limit_us.store(group.stepped.load() != 0 ? minimum(group.limit_us) : kNever, std::memory_order_relaxed);
}

/// The slots that want a turn at `now_us`. Stepped assets take no turns: they are added to `woken` straight away.
std::uint64_t candidates(ClockGroup& group, Micros now_us, std::uint64_t& woken) noexcept {
  refresh(group);
  std::uint64_t wanting = group.ready.load();
  if (group.min_due_us.load() > now_us) return wanting;
  const std::uint64_t stepped = group.stepped.load();
  for (std::uint32_t index = 0; index < kGroupSize; ++index) {
    Micros due_us = group.due_us[index].load();
    if (due_us > now_us) continue;
    if ((stepped & bit_of(index)) == 0) {
      wanting |= bit_of(index);
    } else if (group.due_us[index].compare_exchange_strong(due_us, kNever)) {
      woken |= bit_of(index);
    }
  }
  if (stepped != 0) {
    group.fresh.store(0);
    refresh(group);
  }
  return wanting;
}

}  // namespace

Micros WorldClock::now() const noexcept {
  const State state = region_.state();
  if (state == State::kResetting) return 0;
  if (region_.is_virtual() || state != State::kRunning) return sane_time(region_.master->current_us.load());
  return sane_time(monotonic_us() - wall_deadline(0));
}

Micros WorldClock::wall_deadline(Micros time_us) const noexcept {
  if (time_us > kLatestTime) return kNever;
  return std::clamp(region_.master->wall_origin_us.load(), -kLatestTime, kLatestTime) + sane_time(time_us);
}

void WorldClock::set(Micros time_us) noexcept { region_.master->current_us.store(time_us); }

void WorldClock::resume_wall() noexcept {
  region_.master->wall_origin_us.store(monotonic_us() - sane_time(region_.master->current_us.load()));
}

void WorldClock::record_wall() noexcept {
  if (region_.is_virtual()) return;
  Micros recorded = region_.master->current_us.load();
  if (const Micros time_us = now(); time_us > recorded) {
    region_.master->current_us.compare_exchange_strong(recorded, time_us);
  }
}

bool WorldClock::runs() const noexcept {
  return region_.state() == State::kRunning && (!region_.is_virtual() || region_.master->asset_driven.load() == 0);
}

std::span<ClockGroup> WorldClock::used_groups() const noexcept {
  return region_.groups.first(round_up(region_.slot_count(), kGroupSize) / kGroupSize);
}

bool WorldClock::turn_under_way() const noexcept {
  return std::ranges::any_of(used_groups(), [](const ClockGroup& group) { return group.running.load() != 0; });
}

void WorldClock::set_times(std::uint32_t slot, Micros due_us, Micros limit_us) noexcept {
  group(slot).limit_us[slot % kGroupSize].store(limit_us);
  group(slot).due_us[slot % kGroupSize].store(due_us);
  group(slot).fresh.store(0);
}

void WorldClock::join(std::uint32_t slot, Timing timing, Phase phase) {
  if (!region_.is_virtual()) return;
  free_dead_dispatcher();
  seize_turn(slot);
  assign_bit(group(slot).late, slot, phase == Phase::kLate);
  assign_bit(group(slot).stepped, slot, timing == Timing::kStepped);
  set_times(slot, kNever, kNever);
  if (timing == Timing::kEvents) return;
  if (timing == Timing::kStepped) publish_step(slot, now(), kNever);
  cancel_turn(slot);
}

void WorldClock::withdraw(std::uint32_t slot) noexcept {
  if (!region_.is_virtual()) return;
  set_times(slot, kNever, kNever);
  assign_bit(group(slot).stepped, slot, false);
  cancel_turn(slot);
}

void WorldClock::cancel_turn(std::uint32_t slot) noexcept {
  set_ready(slot, false);
  assign_bit(group(slot).running, slot, false);
  dispatch();
}

void WorldClock::sleep(std::uint32_t slot, Micros due_us) noexcept {
  if (TimeWord& due = group(slot).due_us[slot % kGroupSize]; due.load() != due_us) {
    due.store(due_us);
    group(slot).fresh.store(0);
  }
  // [last] Of several that go to sleep at once, at least one sees that all the others have.
  if (group(slot).running.fetch_and(~bit_of(slot)) == bit_of(slot)) dispatch();
}

bool WorldClock::has_turn(std::uint32_t slot) const noexcept {
  return (group(slot).running.load() & bit_of(slot)) != 0;
}

void WorldClock::seize_turn(std::uint32_t slot) noexcept {
  assign_bit(group(slot).running, slot, true);
  // A dispatcher that missed the bit may still move time once. Let it finish, unless it seems to be stopped.
  if (region_.master->dispatcher.load() == 0) return;
  const Micros give_up_us = monotonic_us() + 100'000;
  while (region_.master->dispatcher.load() != 0 && monotonic_us() < give_up_us) sched_yield();
}

void WorldClock::set_ready(std::uint32_t slot, bool ready) noexcept { assign_bit(group(slot).ready, slot, ready); }

void WorldClock::publish_step(std::uint32_t slot, Micros own_us, Micros due_us) noexcept {
  const auto on_grid = [delta_us = region_.identity.delta_us](Micros time_us) {
    return (sane_time(time_us) + delta_us - 1) / delta_us * delta_us;
  };
  const Micros limit_us = on_grid(own_us + region_.identity.max_delay_us);
  // A step longer than max_delay would never come, so the limit gives way to it.
  if (due_us == kNever) {
    set_times(slot, kNever, limit_us);
  } else {
    set_times(slot, on_grid(due_us), std::max(limit_us, on_grid(due_us)));
  }
  dispatch();
}

bool WorldClock::holds_time(std::uint32_t slot) const noexcept {
  return region_.is_virtual() && (has_turn(slot) || group(slot).limit_us[slot % kGroupSize].load() <= now());
}

void WorldClock::choose_turn(std::span<ClockGroup> groups, SlotBits& woken) noexcept {
  MasterData& master = *region_.master;
  SlotBits wanting;
  // Each round but the last wakes a stepped asset, so only a damaged region reaches the bound.
  for (std::size_t round = 0; round < groups.size() * kGroupSize + 2 && runs() && !turn_under_way(); ++round) {
    const Micros now_us = sane_time(master.current_us.load());
    Micros next_us = kNever;
    std::uint64_t any = 0;
    std::uint64_t any_early = 0;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      ClockGroup& group = groups[index];
      wanting[index] = candidates(group, now_us, woken[index]);
      any |= wanting[index];
      any_early |= wanting[index] & ~group.late.load();
      next_us = std::min({next_us, group.min_due_us.load(), group.min_limit_us.load()});
    }
    if (any != 0) {
      for (std::size_t index = 0; index < groups.size(); ++index) {
        const std::uint64_t turn = any_early != 0 ? wanting[index] & ~groups[index].late.load() : wanting[index];
        if (turn != 0) groups[index].running.fetch_or(turn);
        woken[index] |= turn;
      }
      return;
    }
    if (next_us <= now_us || next_us > kLatestTime || master.time_held.load() != 0) return;
    master.current_us.store(next_us);
  }
}

void WorldClock::ring(std::size_t group_index, std::uint64_t bits) noexcept {
  for_each_bit(bits, [&](std::uint32_t bit) {
    const std::size_t slot = group_index * kGroupSize + bit;
    if (slot < region_.mailboxes.size()) region_.mailboxes[slot].bell.ring();
  });
}

void WorldClock::dispatch() noexcept {
  MasterData& master = *region_.master;
  if (!region_.is_virtual() || turn_under_way()) return;
  // [again] Either we get the word, or its holder sees this after giving it up.
  master.dispatch_again.store(1);
  do {
    if (Token nobody = 0; !master.dispatcher.compare_exchange_strong(nobody, region_.token)) return;
    master.dispatch_again.store(0);
    const std::span<ClockGroup> groups = used_groups();
    SlotBits woken;
    std::fill_n(woken.begin(), groups.size(), 0);
    choose_turn(groups, woken);
    std::uint32_t count = 0;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      if (woken[index] != 0) count += static_cast<std::uint32_t>(std::popcount(woken[index]));
    }
    if (count != 0) {
      master.turns.store(master.turns.load() + 1, std::memory_order_relaxed);
      master.last_turn_size.store(count, std::memory_order_relaxed);
    }
    // Given up before ringing, because the woken may preempt us.
    master.dispatcher.store(0);
    for (std::size_t index = 0; index < groups.size(); ++index) ring(index, woken[index]);
  } while (master.dispatch_again.load() != 0);  // Pairs with [again].
}

void WorldClock::free_dead_dispatcher() {
  Token holder = region_.master->dispatcher.load();
  if (holder == 0 || region_.liveness.alive(holder)) return;
  for (ClockGroup& group : used_groups()) group.fresh.store(0);
  region_.master->dispatcher.compare_exchange_strong(holder, 0);
}

void WorldClock::rescue() {
  if (!region_.is_virtual()) return;
  free_dead_dispatcher();
  dispatch();
  const std::span<ClockGroup> groups = used_groups();
  for (std::size_t index = 0; index < groups.size(); ++index) {
    std::uint64_t should_be_awake = groups[index].running.load();
    for_each_bit(groups[index].stepped.load(), [&](std::uint32_t bit) {
      if (groups[index].due_us[bit].load() == kNever) should_be_awake |= bit_of(bit);
    });
    ring(index, should_be_awake);
  }
}

}  // namespace hako::detail
