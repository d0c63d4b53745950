#include "tools/common/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace hakofleet {
namespace {
/// A line that wrapped could not be drawn over.
std::size_t usable_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1U : 79;
}
}  // namespace

ProgressLine::ProgressLine(std::string text) : text_(std::move(text)) {
  if (::isatty(STDERR_FILENO) == 0) return;
  // The painter inherits a full mask, so that signals go to the threads that expect them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  painter_ = std::thread([this] { draw_until_done(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

ProgressLine::~ProgressLine() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  ended_.notify_one();
  painter_.join();
}

bool ProgressLine::wants_update() {
  const std::lock_guard lock(mutex_);
  return painter_.joinable() && drawn_;
}

void ProgressLine::show(std::string text) {
  const std::lock_guard lock(mutex_);
  text_ = std::move(text);
  drawn_ = false;
}

void ProgressLine::show_run(std::size_t arrived, std::size_t robots, ktpg::Micros fleet_time) {
  constexpr std::size_t kWidth = 20;
  const std::string filled(kWidth * arrived / std::max<std::size_t>(robots, 1), '#');
  show(fmt::format("[{:.<{}}] {}/{} arrived at fleet time {:.0f} s", filled, kWidth, arrived, robots,
                   ktpg::to_seconds(fleet_time)));
}

void ProgressLine::draw_until_done() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  bool visible = false;
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, visible ? 100ms : 250ms, [this] { return done_; })) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    const std::string line = fmt::format("{} ({:.1f} s)", text_, spent.count()).substr(0, usable_columns());
    drawn_ = visible = true;
    lock.unlock();  // A paused terminal must not hold up the work.
    std::fprintf(stderr, "\r%s\033[K", line.c_str());
    lock.lock();
  }
  if (visible) std::fputs("\r\033[K", stderr);
}
}  // namespace hakofleet
