#pragma once
#include <string>
#include <string_view>

#include "ktpg/model/units.hpp"

namespace ktpg {
/// Both kinds come to rest where their route bends. Only a differential drive then has to turn.
enum class Drive : std::uint8_t { kDifferential, kOmnidirectional };

/// The defaults are the reference robot of the WinkTPG paper.
struct Limits {
  double max_speed_mps = 2;
  double accel_mps2 = 1;
  double brake_mps2 = 1;
  double quarter_turn_s = 0.5;  ///< Other angles are interpolated.
  double half_turn_s = 0.9;
  Drive drive = Drive::kDifferential;
  friend bool operator==(const Limits&, const Limits&) = default;
};

struct RobotSpec {
  Limits limits;
  double radius_m = 0.35;    ///< A disc that holds the robot, its load and its tracking error, at any heading.
  std::string vehicle_type;  ///< One of the layout's, if it has any.
};

/// Throws InputError, naming `robot`, for a limit that is out of range.
void validate(const RobotSpec& spec, std::string_view robot);

/// Whether the two directions, of any length, differ by more than one degree.
constexpr bool bends(Point from, Point to) {
  constexpr double kTanOneDegree = 0.017455;
  const double side = cross(from, to);
  return (side < 0 ? -side : side) > kTanOneDegree * dot(from, to);
}

/// Seconds to turn on the spot between two directions of any length. A zero `from` is an unknown heading: no time.
[[nodiscard]] double turn_time(const Limits& limits, Point from, Point to);
}  // namespace ktpg
