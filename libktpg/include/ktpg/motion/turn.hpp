#pragma once
#include <vector>

#include "ktpg/model/layout.hpp"
#include "ktpg/model/robot_spec.hpp"

// Turns on the spot under a layout's constraints. A move along a lane has up to two, both under that lane's rotation
// limit: the departure turn into its direction, and the alignment with the heading that its end requires. The robot
// has arrived only after the alignment.
namespace ktpg {
/// What bears on the turns of one vehicle type on one lane. The defaults constrain nothing. Trivially copyable.
struct TurnConstraint {
  PlaceId from = kNone;
  PlaceId to = kNone;
  Point end_facing;  ///< The heading that `to` requires, as a direction. Zero if there is none.
  double max_rotation_radps = kInfinity;
  bool is_oriented = false;  ///< Whether an omnidirectional robot too must face along the lane.
  friend bool operator==(const TurnConstraint&, const TurnConstraint&) = default;

  /// The direction that a robot faces on arrival, after driving in direction `way`.
  [[nodiscard]] Point get_arrival_facing(Point way) const { return end_facing == Point{} ? way : end_facing; }
  /// Whether that robot must come to rest on `to` to align itself.
  [[nodiscard]] bool requires_alignment(Point way) const { return end_facing != Point{} && bends(way, end_facing); }
};

/// `lane` must be one of layout.lanes().
[[nodiscard]] TurnConstraint get_turn_constraint(const Layout& layout, const Lane& lane, VehicleMask vehicle);
/// Those of the lanes that `vehicle` drives, sorted by `from`, then `to`, without those that constrain nothing.
[[nodiscard]] std::vector<TurnConstraint> list_turn_constraints(const Layout& layout, VehicleMask vehicle);

/// Seconds to turn from `facing` into the lane's direction `way`. A zero `facing` is an unknown heading: no time.
[[nodiscard]] double compute_departure_turn_s(const Limits& limits, const TurnConstraint& constraint, Point facing,
                                              Point way);
/// Seconds to turn from `way` to the heading that the lane's end requires. An omnidirectional robot is assumed to
/// arrive facing along `way`.
[[nodiscard]] float compute_alignment_s(const Limits& limits, const TurnConstraint& constraint, Point way);

/// Whether a rotation limit makes a departure turn longer than any other turn of this robot. Under the guard such a
/// turn starts only once the robot has authority for the move, as a VDA 5050 robot's does. Others start on arrival.
constexpr bool is_slow_turn(const Limits& limits, double turn_s) {
  return static_cast<float>(turn_s) > static_cast<float>(limits.half_turn_s);
}
}  // namespace ktpg
