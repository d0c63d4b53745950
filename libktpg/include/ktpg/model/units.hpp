#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace ktpg {
using PlaceId = std::uint32_t;  ///< Index into a Layout.
using RobotId = std::uint32_t;  ///< Index into the plan; robots added later follow.
/// Position of a waypoint along a robot's route, counted from its very first.
using WaypointNumber = std::uint32_t;
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Fleet time, in microseconds. Times inside the motion model are the same clock in seconds.
using Micros = std::int64_t;
inline constexpr Micros kNever = std::numeric_limits<Micros>::max();
constexpr double to_seconds(Micros time) { return static_cast<double>(time) / 1e6; }
/// The first tick that is not before `seconds`.
constexpr Micros to_micros(double seconds) {
  if (!(seconds < 9e12)) return kNever;
  const auto below = static_cast<Micros>(seconds * 1e6);
  return to_seconds(below) < seconds ? below + 1 : below;
}

/// Metres. Headings are radians from +x towards +y.
struct Point {
  double x = 0;
  double y = 0;
  friend bool operator==(Point, Point) = default;
  friend constexpr Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
};
constexpr double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
constexpr double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline double distance(Point a, Point b) { return std::sqrt(dot(a - b, a - b)); }
/// The distance from `point` to the straight line between two different points.
inline double distance_to_segment(Point point, Point from, Point to) {
  const Point way = to - from;
  const double share = std::clamp(dot(point - from, way) / dot(way, way), 0.0, 1.0);
  return distance(point, {from.x + share * way.x, from.y + share * way.y});
}
inline Point direction_of(double heading_rad) { return {std::cos(heading_rad), std::sin(heading_rad)}; }
}  // namespace ktpg
