#pragma once
#include <fmt/format.h>

#include "ktpg/model/error.hpp"

namespace ktpg {
/// Throws InputError, which opens with `owner` and `what`, unless `value` is a number from `least` to `most`.
inline void require_within(std::string_view what, double value, double least, double most,
                           std::string_view owner = "the") {
  if (!(value >= least && value <= most)) {
    throw InputError(fmt::format("{} {} is {}; it must be from {} to {}", owner, what, value, least, most));
  }
}
}  // namespace ktpg
