#pragma once
#include <chrono>

namespace hakofleet {
/// Keeps systemd informed, if that is what started this process. Otherwise it does nothing.
class ServiceManager {
 public:
  /// Says that the process is ready.
  ServiceManager();

  /// Feeds the watchdog if it is time, and returns how long the caller may sleep before it calls again.
  std::chrono::microseconds tend();
  void announce_stop() const;

 private:
  int (*notify_)(int, const char*) = nullptr;
  std::chrono::microseconds period_ = std::chrono::microseconds::max();
  std::chrono::steady_clock::time_point fed_;
};
}  // namespace hakofleet
