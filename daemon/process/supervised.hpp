#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "daemon/process/child.hpp"

namespace hakofleet {
class GaveUp : public std::runtime_error {
 public:
  GaveUp(const std::string& message, Ending last) : std::runtime_error(message), ending(last) {}
  Ending ending;
};

/// Keeps one program running. One that fails by itself is restarted with exponential backoff. One that was killed is
/// restarted at once, until 16 runs in a row have each lasted under 10 s; it then gets a backoff of up to 5 s too.
class Supervised {
 public:
  using Clock = std::chrono::steady_clock;
  /// Called after each exit, before the restart. Returns true if it has handled the exit, which is then neither logged
  /// nor counted as a failure.
  using ExitHandler = std::function<bool(Ending)>;

  Supervised(std::string name, Launch launch, ExitHandler handle_exit = {});

  /// Notices a death, and restarts when it is time. Call it on SIGCHLD, and often while is_running() is false.
  /// Throws GaveUp if the program refused its input, or failed five times in a row within seconds of starting.
  void tend(Clock::time_point now);
  [[nodiscard]] bool is_running() const { return child_ != nullptr; }
  [[nodiscard]] Clock::time_point started() const { return started_; }
  void signal(int number) const;
  /// Asks it to end, and kills it if it has not after `patience`.
  void stop(std::chrono::milliseconds patience);

 private:
  void schedule_restart(Ending ending, Clock::time_point now);

  std::string name_;
  Launch launch_;
  ExitHandler handle_exit_;
  std::unique_ptr<Child> child_;
  Clock::time_point started_;
  Clock::time_point restart_at_;
  int failures_ = 0;
  int short_run_count_ = 0;  ///< Consecutive runs that ended soon after their start, for any reason.
};
}  // namespace hakofleet
