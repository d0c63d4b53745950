#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ktpg {
/// A file, standard input, or text in memory.
struct Source {
  std::string name;                      ///< The path, or "-" for standard input. With `text`, only for messages.
  std::optional<std::string_view> text;  ///< Must outlive the reading.
};

// Input beyond these limits is refused.
inline constexpr std::uint64_t kMaxFileBytes = 1'000'000'000;
inline constexpr std::size_t kMaxLineBytes = 64'000'000;  ///< In the formats that are read line by line.
inline constexpr std::size_t kMaxNesting = 64;            ///< Of JSON and YAML.
inline constexpr std::size_t kMaxJsonValues = 100'000'000;
inline constexpr std::size_t kMaxRobots = 100'000;
inline constexpr std::uint32_t kMaxStep = 16'000'000;     ///< A Visit's step is exact up to here.
inline constexpr std::uint32_t kMaxCoordinate = 65'535;   ///< Of a column or a row.
inline constexpr std::size_t kMaxMapCells = 4096 * 4096;  ///< Width times height.

/// All of the source but its byte order mark. Throws InputError if it cannot be read, or is over `max_bytes`.
[[nodiscard]] std::string read_text(const Source& source, std::uint64_t max_bytes = kMaxFileBytes);
}  // namespace ktpg
