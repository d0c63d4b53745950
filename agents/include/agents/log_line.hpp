#pragma once
#include <string>
#include <string_view>

// Log lines that read well both on a terminal and in systemd's journal.
namespace hakofleet {
inline constexpr int kErrorPriority = 3;
inline constexpr int kWarningPriority = 4;
inline constexpr int kInfoPriority = 6;
inline constexpr int kDebugPriority = 7;

/// Whether standard error goes to the journal, which adds the time and the program's name by itself.
[[nodiscard]] bool logs_to_journal();
/// `text` with its control characters replaced, so that a name in it cannot forge a line or steer a terminal.
[[nodiscard]] std::string printable(std::string_view text);
/// The line that log_line() writes, with its newline.
[[nodiscard]] std::string format_log_line(int priority, std::string_view text);
/// Writes one line to standard error. `priority` is syslog's.
void log_line(int priority, std::string_view text);
}  // namespace hakofleet
