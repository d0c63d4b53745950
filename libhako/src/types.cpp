#include "hako/types.hpp"

#include <array>
#include <cstdlib>

namespace hako {
namespace {
/// The value may come from a damaged region.
template <typename Enum, typename... Names>
std::string_view name_of(Enum value, Names... names) {
  const std::array<std::string_view, sizeof...(names)> table{names...};
  const auto index = static_cast<std::size_t>(value);
  return index < table.size() ? table[index] : "invalid";
}
}  // namespace

std::filesystem::path default_run_dir() {
  const char* chosen = std::getenv("HAKO_RUN_DIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/run/hakofleet";
}

std::string_view to_string(State state) {
  return name_of(state, "stopped", "runnable", "running", "stopping", "resetting", "error", "terminated");
}
std::string_view to_string(Command command) { return name_of(command, "start", "stop", "reset"); }
std::string_view to_string(Clock clock) { return name_of(clock, "virtual", "wall"); }
std::string_view to_string(Timing timing) { return name_of(timing, "events", "stepped", "observer"); }
std::string_view to_string(LogLevel level) { return name_of(level, "debug", "info", "warning", "error"); }

}  // namespace hako
