#pragma once
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

#include "hako/types.hpp"

namespace hako::detail {

inline Micros monotonic_us() noexcept {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

inline void cpu_relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Wakes one process. The sleeper reads `rings`, checks its conditions, and parks on the value that it read.
/// Only the sleeper clears `parked`, so a ringer that dies or stops halfway does not silence later ones.
struct Bell {
  std::atomic<std::uint32_t> rings;
  std::atomic<std::uint32_t> parked;

  void ring() noexcept {
    rings.fetch_add(1);  // [park] Either this sees `parked`, or the kernel's comparison sees the new count.
    if (parked.load() != 0) syscall(SYS_futex, &rings, FUTEX_WAKE, 1, nullptr, nullptr, 0);
  }

  void park(std::uint32_t seen, Micros deadline_us) noexcept {
    parked.store(1);  // Pairs with [park].
    sleep(seen, deadline_us);
    parked.store(0, std::memory_order_relaxed);
  }

  /// For a sleeper that leaves `parked` set. The deadline is on the monotonic clock.
  void sleep(std::uint32_t seen, Micros deadline_us) noexcept {
    const timespec deadline{.tv_sec = deadline_us / 1'000'000, .tv_nsec = deadline_us % 1'000'000 * 1000};
    syscall(SYS_futex, &rings, FUTEX_WAIT_BITSET, seen, deadline_us == kNever ? nullptr : &deadline, nullptr,
            FUTEX_BITSET_MATCH_ANY);
  }
};

}  // namespace hako::detail
