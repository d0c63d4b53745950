#pragma once
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace hakofleet {
/// One result of a command, which can be shown as text or as JSON.
struct Figure {
  using Names = std::vector<std::string>;
  using Value = std::variant<std::monostate, std::uint64_t, double, std::string, Names>;

  std::string_view key;    ///< In JSON.
  std::string_view label;  ///< In text. Without one, the figure is only in JSON.
  Value value;             ///< Text leaves out one that is unset or an empty list.
  std::string_view unit;   ///< In text.
};
using Figures = std::vector<Figure>;

/// One object on one line, without a newline. A number that is not finite is null.
[[nodiscard]] std::string to_json(const Figures& figures);
/// The value and its unit, as text shows them.
[[nodiscard]] std::string to_text(const Figure& figure);
/// To standard output: one JSON object, or a line for each figure.
void print(const Figures& figures, bool json);
}  // namespace hakofleet
