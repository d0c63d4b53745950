#pragma once
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace hakofleet::viewer {
inline constexpr std::string_view kStoppedAlarm = "stopped";
inline constexpr std::array<std::string_view, 2> kFleetAlarmKinds{kStoppedAlarm, "unverified"};

/// The list `fleet_alarms` of a reply to "summary" or "status". Empty for a service whose release has no such member.
inline nlohmann::json get_fleet_alarms(const nlohmann::json& summary) {
  return summary.value("fleet_alarms", nlohmann::json::array());
}

inline bool has_fleet_alarm(const nlohmann::json& summary, std::string_view kind) {
  return std::ranges::any_of(get_fleet_alarms(summary),
                             [&](const nlohmann::json& alarm) { return alarm.at("kind") == kind; });
}
}  // namespace hakofleet::viewer
