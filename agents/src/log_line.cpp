#include "agents/log_line.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <tuple>

namespace hakofleet {
bool logs_to_journal() {
  static const bool journal = [] {
    const char* const stream = std::getenv("JOURNAL_STREAM");
    struct stat error {};
    return stream != nullptr && ::fstat(STDERR_FILENO, &error) == 0 &&
           fmt::format("{}:{}", error.st_dev, error.st_ino) == stream;
  }();
  return journal;
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return shown;
}

std::string format_log_line(int priority, std::string_view text) {
  const char* const level = priority <= kErrorPriority ? "error: " : priority == kWarningPriority ? "warning: " : "";
  return logs_to_journal() ? fmt::format("<{}>{}\n", priority, printable(text))
                           : fmt::format("{}: {}{}\n", program_invocation_short_name, level, printable(text));
}

void log_line(int priority, std::string_view text) {
  const std::string line = format_log_line(priority, text);
  std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
}
}  // namespace hakofleet
