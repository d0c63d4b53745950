#pragma once
#include <functional>

namespace hakofleet {
/// Runs a daemon's body, and turns what it throws into a log line and an exit code: 2 where a restart cannot help.
/// SIGHUP is logged and otherwise ignored.
int run_daemon(const std::function<int()>& body);
}  // namespace hakofleet
