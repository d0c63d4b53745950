#pragma once
#include <chrono>
#include <functional>
#include <thread>

namespace support {
using namespace std::chrono_literals;

/// Only a broken build waits this long.
inline constexpr std::chrono::seconds kPatience{120};

inline bool eventually(const std::function<bool()>& condition, std::chrono::microseconds pause = 1ms) {
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}
}  // namespace support
