#pragma once
#include <atomic>
#include <thread>

#include "hako/asset.hpp"

namespace hakofleet {
/// Ends the wait of an asset that comes and goes with the master, from any thread or a signal handler.
class Doorbell {
 public:
  /// Connects the bell for as long as it lives, which must not be longer than `asset` does.
  class Wire {
   public:
    Wire(Doorbell& bell, hako::Asset& asset) : bell_(bell) { bell_.asset_.store(&asset); }
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;
    ~Wire() {
      bell_.asset_.store(nullptr);
      while (bell_.ringers_.load() != 0) std::this_thread::yield();
    }

   private:
    Doorbell& bell_;
  };

  /// Does nothing while there is no wire.
  void ring() noexcept {
    ringers_.fetch_add(1);
    if (hako::Asset* asset = asset_.load()) asset->interrupt();
    ringers_.fetch_sub(1);
  }

 private:
  std::atomic<hako::Asset*> asset_ = nullptr;
  std::atomic<int> ringers_ = 0;
};

/// Makes SIGHUP write one log line and have no other effect, since no daemon can reload its configuration.
void install_hangup_handler();
/// Makes SIGTERM and SIGINT raise stop_requested() and ring the bell that it returns. Calls install_hangup_handler().
Doorbell& ring_on_stop_signals();
[[nodiscard]] bool stop_requested();
}  // namespace hakofleet
