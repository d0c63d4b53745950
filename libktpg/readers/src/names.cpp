#include "ktpg/readers/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ktpg/model/error.hpp"
#include "text.hpp"

namespace ktpg {
void validate_name(std::string_view name) {
  constexpr std::size_t kMaxBytes = 200;
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (name.empty() || name.size() > kMaxBytes || std::ranges::any_of(name, is_control)) {
    throw InputError(fmt::format("the name {} must have 1 to {} bytes and no control characters",
                                 readers::excerpt(name), kMaxBytes));
  }
}
}  // namespace ktpg
