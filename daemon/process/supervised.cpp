#include "daemon/process/supervised.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "tools/common/command_line.hpp"

namespace hakofleet {
namespace {
constexpr int kMostFailures = 5;
constexpr std::chrono::seconds kHealthyAfter{10};
constexpr std::chrono::milliseconds kFirstPause{50};
constexpr std::chrono::milliseconds kMaxBackoff{5000};
constexpr int kImmediateRestartCount = 16;

/// Zero for an `attempt_count` below 1.
std::chrono::milliseconds compute_backoff(int attempt_count) {
  if (attempt_count < 1) return {};
  return std::min(kFirstPause * (1 << std::min(attempt_count - 1, 16)), kMaxBackoff);
}
}  // namespace

Supervised::Supervised(std::string name, Launch launch, ExitHandler handle_exit)
    : name_(std::move(name)),
      launch_(std::move(launch)),
      handle_exit_(std::move(handle_exit)),
      child_(std::make_unique<Child>(launch_)),
      started_(Clock::now()) {}

void Supervised::tend(Clock::time_point now) {
  if (child_) {
    const std::optional<Ending> ending = child_->wait();
    if (!ending) return;
    child_.reset();
    schedule_restart(*ending, now);
  }
  if (now < restart_at_) return;
  child_ = std::make_unique<Child>(launch_);
  started_ = now;
}

void Supervised::schedule_restart(Ending ending, Clock::time_point now) {
  if (now - started_ >= kHealthyAfter) {
    failures_ = 0;
    short_run_count_ = 0;
  }
  ++short_run_count_;
  const bool is_handled = handle_exit_ && handle_exit_(ending);
  const bool was_stopped = ending.signal == SIGKILL || ending.signal == SIGTERM || ending.signal + ending.code == 0;
  const bool has_failed = !is_handled && !was_stopped;
  if (has_failed) ++failures_;
  if (ending.code == kExitBadInput || failures_ >= kMostFailures) {
    throw GaveUp(fmt::format("{} {}{}", name_, describe(ending), failures_ > 1 ? ", and keeps failing" : ""), ending);
  }
  const std::chrono::milliseconds backoff =
      compute_backoff(std::max(has_failed ? failures_ : 0, short_run_count_ - kImmediateRestartCount));
  restart_at_ = now + backoff;
  if (is_handled) return;
  spdlog::warn("{} {}; restarting it{}", name_, describe(ending),
               backoff.count() > 0 ? fmt::format(" in {} ms", backoff.count()) : "");
}

void Supervised::signal(int number) const {
  if (child_) child_->signal(number);
}

void Supervised::stop(std::chrono::milliseconds patience) {
  if (!child_) return;
  child_->signal(SIGTERM);
  child_->wait(patience);
  child_.reset();
}
}  // namespace hakofleet
