#pragma once
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace hakofleet::viewer {
/// Prometheus's text format, from the planner's reply to "summary". Null stands for a planner that did not answer.
[[nodiscard]] std::string prometheus_text(const nlohmann::json& summary);
}  // namespace hakofleet::viewer
