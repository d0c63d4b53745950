#include "tools/common/figures.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace hakofleet {
namespace {
std::string show(std::monostate) { return ""; }
std::string show(std::uint64_t count) { return std::to_string(count); }
std::string show(double number) { return fmt::format("{:.{}f}", number, std::abs(number) < 10 ? 2 : 1); }
std::string show(const std::string& text) { return text; }
std::string show(const Figure::Names& names) {
  constexpr std::ptrdiff_t kShown = 12;
  if (names.empty()) return "";
  const std::ptrdiff_t shown = std::min(kShown, std::ssize(names));
  return fmt::format("{} ({}{})", names.size(), fmt::join(names.begin(), names.begin() + shown, ", "),
                     std::ssize(names) > shown ? ", ...; --json names all" : "");
}
}  // namespace

std::string to_json(const Figures& figures) {
  auto object = nlohmann::ordered_json::object();
  for (const Figure& figure : figures) {
    auto& entry = object[std::string(figure.key)];
    std::visit(
        [&]<typename Value>(const Value& value) {
          if constexpr (!std::is_same_v<Value, std::monostate>) entry = value;
        },
        figure.value);
  }
  return object.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string to_text(const Figure& figure) {
  const std::string text = std::visit([](const auto& value) { return show(value); }, figure.value);
  return text.empty() || figure.unit.empty() ? text : fmt::format("{} {}", text, figure.unit);
}

void print(const Figures& figures, bool json) {
  if (json) return fmt::print("{}\n", to_json(figures));
  for (const Figure& figure : figures) {
    const std::string text = to_text(figure);
    if (!figure.label.empty() && !text.empty()) fmt::print("{:<19} {}\n", figure.label, text);
  }
}
}  // namespace hakofleet
