#pragma once
#include <functional>
#include <string>
#include <thread>

#include "hako/types.hpp"

namespace hakofleet {
/// Paces the attempts of an asset that comes and goes with the master.
class AttachRetries {
 public:
  void succeeded() { failures_ = 0; }

  /// Throws `error` again unless a new master would mend it. Otherwise pauses, and warns once if it lasts.
  void wait_out(const hako::Error& error, const std::function<void(const std::string&)>& warn) {
    if (error.code() != hako::Errc::kNoMaster && error.code() != hako::Errc::kDamaged) throw hako::Error(error);
    if (++failures_ == kQuickAttempts) warn(std::string(error.what()) + "; waiting");
    // Short while a restart is likely, and long once a thousand agents may be waiting all night.
    std::this_thread::sleep_for(std::chrono::milliseconds(failures_ < kQuickAttempts ? 40 : 400));
  }

 private:
  static constexpr std::uint64_t kQuickAttempts = 50;
  std::uint64_t failures_ = 0;
};
}  // namespace hakofleet
