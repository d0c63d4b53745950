#pragma once
#include <array>
#include <numbers>
#include <span>
#include <string_view>

#include "ktpg/model/plan.hpp"
#include "ktpg/sim/disturbances.hpp"

// Values that are spelled alike in the configuration and on the command line. Each parser throws ktpg::InputError.
namespace hakofleet {
enum class Clock : std::uint8_t { kVirtual, kWall };

// The words for an enumeration, in the order of its values.
using Words = std::span<const std::string_view>;
inline constexpr std::array<std::string_view, 4> kMethodWords{"wink", "ktpg", "adg", "adg-continuous"};
inline constexpr std::array<std::string_view, 2> kFreedomWords{"keep", "optimize"};
inline constexpr std::array<std::string_view, 2> kDriveWords{"differential", "omnidirectional"};
inline constexpr std::array<std::string_view, 2> kClockWords{"virtual", "wall"};
inline constexpr std::array<std::string_view, 2> kSwitchWords{"off", "on"};

[[nodiscard]] std::size_t index_of_word(std::string_view word, Words words);
template <typename Enum>
[[nodiscard]] Enum parse_word(std::string_view word, Words words) {
  return static_cast<Enum>(index_of_word(word, words));
}

/// Finite.
[[nodiscard]] double parse_number(std::string_view text);
[[nodiscard]] std::uint64_t parse_count(std::string_view text, std::uint64_t most = UINT64_MAX);
/// "X,Y"
[[nodiscard]] ktpg::Point parse_point(std::string_view text);
/// "none", "gaussian:SIGMA", "uniform:BOUND" or "delay:P,SECONDS,TOTAL".
[[nodiscard]] ktpg::Noise parse_noise(std::string_view text);
/// "ROBOT@START+SECONDS", where SECONDS may be "inf". ROBOT is an index, or else the name of one of `robots`.
[[nodiscard]] ktpg::Stall parse_stall(std::string_view text, std::span<const ktpg::RobotPlan> robots = {});

/// Throws for a cell size or an origin out of range.
void validate(const ktpg::GridFrame& frame);

constexpr double to_radians(double degrees) { return degrees / 180 * std::numbers::pi; }
}  // namespace hakofleet
