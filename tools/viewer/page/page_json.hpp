#pragma once
#include <string>
#include <string_view>

#include "ktpg/model/layout.hpp"

// The JSON that both pages read.
namespace hakofleet::viewer {
/// A JSON string that is also safe inside a <script> element.
[[nodiscard]] std::string json_string(std::string_view text);
/// What web/floor.js draws.
[[nodiscard]] std::string floor_json(const ktpg::Layout& layout);
}  // namespace hakofleet::viewer
