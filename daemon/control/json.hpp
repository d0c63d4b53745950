#pragma once
#include <nlohmann/json.hpp>

#include "ktpg/model/layout.hpp"

// The JSON that both ends of the socket need.
namespace hakofleet::control {
/// With a newline. A name that is not UTF-8 gets replacement characters.
[[nodiscard]] std::string to_line(const nlohmann::json& value);
[[nodiscard]] nlohmann::json layout_to_json(const ktpg::LayoutData& layout);
[[nodiscard]] ktpg::LayoutData layout_from_json(const nlohmann::json& reply);
}  // namespace hakofleet::control
