#pragma once
#include <vector>

#include "hako/inspector.hpp"
#include "region/region.hpp"

namespace hako::detail {

void append_log(Region& region, LogLevel level, std::string_view text) noexcept;
[[nodiscard]] std::vector<LogRecord> read_log(const Region& region, std::uint64_t from);

}  // namespace hako::detail
