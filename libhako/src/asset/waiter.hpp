#pragma once
#include <sched.h>

#include "region/region.hpp"

namespace hako::detail {

/// Chooses how an asset passes the time until its bell rings: by spinning, yielding or sleeping.
class Waiter {
 public:
  /// A `hub` expects a turn after each of the others'.
  Waiter(const Region& region, Bell& bell, Micros spin_us, bool hub) noexcept
      : master_(*region.master), bell_(bell), spin_us_(spin_us), hub_(hub), cores_(sysconf(_SC_NPROCESSORS_ONLN)) {}

  /// Returns when the bell's count is no longer `seen`, at the deadline, or for no reason.
  void wait(std::uint32_t seen, Micros now_us, Micros deadline_us) noexcept {
    if (spin_us_ > 0) {
      const std::uint32_t attached = master_.attached.load(std::memory_order_relaxed);
      const bool crowded = attached > cores_;
      const Micros until_us = std::min(now_us + spin_us_, deadline_us);
      if (crowded && yield(seen, attached)) return;
      if ((!crowded || hub_) && spin(seen, until_us, crowded)) return;
    }
    bell_.park(seen, deadline_us);
  }

 private:
  /// When most assets run in every turn, the next turn comes as soon as each has had a core. Passing the core on then
  /// costs much less than a sleep and a wake-up.
  bool yield(std::uint32_t seen, std::uint32_t attached) noexcept {
    for (int pass = 0; pass < 8 && master_.last_turn_size.load(std::memory_order_relaxed) > attached / 2; ++pass) {
      sched_yield();
      if (bell_.rings.load(std::memory_order_relaxed) != seen) return true;
    }
    return false;
  }

  /// Each spin that fails doubles the number of waits that skip theirs, so idle or preempted pairs waste little.
  /// In a crowd it passes the core on between looks. That keeps the core from halting, and waking one is slow.
  bool spin(std::uint32_t seen, Micros until_us, bool crowded) noexcept {
    if (skips_left_ > 0) {
      --skips_left_;
      return false;
    }
    do {
      for (int look = 0; look < (crowded ? 1 : 32); ++look) {
        if (bell_.rings.load(std::memory_order_relaxed) != seen) {
          penalty_ = 0;
          return true;
        }
        crowded ? void(sched_yield()) : cpu_relax();
      }
    } while (monotonic_us() < until_us);
    skips_left_ = penalty_;
    penalty_ = std::min(penalty_ * 2 + 1, 255U);
    return false;
  }

  const MasterData& master_;
  Bell& bell_;
  Micros spin_us_;
  bool hub_;
  long cores_;
  std::uint32_t penalty_ = 0;
  std::uint32_t skips_left_ = 0;
};

}  // namespace hako::detail
