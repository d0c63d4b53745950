#include "agents/doorbell.hpp"

#include <unistd.h>

#include <csignal>
#include <tuple>

#include "agents/log_line.hpp"

namespace hakofleet {
namespace {
Doorbell process_bell;
std::atomic<bool> stopping = false;

void on_stop_signal(int /*signal*/) {
  const int saved_errno = errno;
  stopping.store(true);
  process_bell.ring();
  errno = saved_errno;
}

/// Formatted in advance, which a signal handler must not do, and never destroyed.
const std::string& get_hangup_line() {
  static const std::string* const line = new std::string(
      format_log_line(kWarningPriority, "SIGHUP is ignored; restart the program to apply a changed configuration"));
  return *line;
}

void log_hangup(int /*signal*/) {
  const int saved_errno = errno;
  std::ignore = ::write(STDERR_FILENO, get_hangup_line().data(), get_hangup_line().size());
  errno = saved_errno;
}
}  // namespace

void install_hangup_handler() {
  get_hangup_line();
  std::signal(SIGHUP, log_hangup);
}

Doorbell& ring_on_stop_signals() {
  install_hangup_handler();
  std::signal(SIGTERM, on_stop_signal);
  std::signal(SIGINT, on_stop_signal);
  std::signal(SIGPIPE, SIG_IGN);
  return process_bell;
}

bool stop_requested() { return stopping.load(); }
}  // namespace hakofleet
