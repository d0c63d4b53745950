#pragma once
#include <string_view>

namespace ktpg {
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

[[nodiscard]] constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}
}  // namespace ktpg
