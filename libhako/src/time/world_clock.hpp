#pragma once
#include "region/region.hpp"

namespace hako::detail {

/// Times read from the region are clamped to this, so that sums of them cannot overflow.
inline constexpr Micros kLatestTime = Micros{1} << 61;
constexpr Micros sane_time(Micros time_us) { return std::clamp<Micros>(time_us, 0, kLatestTime); }

/// World time, and under the virtual clock the order of turns.
///
/// No process is the scheduler. Whoever goes to sleep last takes the `dispatcher` word, chooses the next turn and wakes
/// it, so a turn costs one wake-up. Everything that the dispatcher derives can be derived again from the slots' own
/// words, which is how `rescue` recovers from its death. All accesses here are sequentially consistent, but for the
/// stores of the minima, which the dispatcher word orders, and of the turn counts.
class WorldClock {
 public:
  explicit WorldClock(Region& region) noexcept : region_(region) {}

  [[nodiscard]] Micros now() const noexcept;
  /// The monotonic time at which the running wall clock shows `time_us`.
  [[nodiscard]] Micros wall_deadline(Micros time_us) const noexcept;
  /// Sets the time. For the master, while the clock is not running.
  void set(Micros time_us) noexcept;
  /// Makes the wall clock go on from the recorded time, and records the running wall clock.
  void resume_wall() noexcept;
  void record_wall() noexcept;
  [[nodiscard]] bool runs() const noexcept;

  /// Enters a slot into virtual time, or takes over a dead asset's place there.
  void join(std::uint32_t slot, Timing timing, Phase phase);
  void withdraw(std::uint32_t slot) noexcept;

  /// For Timing::kEvents: ends the slot's turn.
  void sleep(std::uint32_t slot, Micros due_us) noexcept;
  [[nodiscard]] bool has_turn(std::uint32_t slot) const noexcept;
  /// Takes a turn out of order, for a reason that is not part of virtual time.
  void seize_turn(std::uint32_t slot) noexcept;
  /// Takes away the turn of a slot that takes none.
  void cancel_turn(std::uint32_t slot) noexcept;
  void set_ready(std::uint32_t slot, bool ready) noexcept;

  /// For Timing::kStepped: lets time run up to max_delay beyond `own_us`, and asks to be woken at `due_us`.
  void publish_step(std::uint32_t slot, Micros own_us, Micros due_us) noexcept;

  [[nodiscard]] bool holds_time(std::uint32_t slot) const noexcept;
  /// Starts the next turn, unless one is under way.
  void dispatch() noexcept;
  /// Finishes whatever a dead or stopped dispatcher left undone.
  void rescue();

 private:
  using SlotBits = std::array<std::uint64_t, kMaxAssets / kGroupSize>;
  [[nodiscard]] ClockGroup& group(std::uint32_t slot) const noexcept { return region_.groups[slot / kGroupSize]; }
  [[nodiscard]] std::span<ClockGroup> used_groups() const noexcept;
  [[nodiscard]] bool turn_under_way() const noexcept;
  void set_times(std::uint32_t slot, Micros due_us, Micros limit_us) noexcept;
  void choose_turn(std::span<ClockGroup> groups, SlotBits& woken) noexcept;
  void ring(std::size_t group_index, std::uint64_t bits) noexcept;
  void free_dead_dispatcher();

  Region& region_;
};

}  // namespace hako::detail
