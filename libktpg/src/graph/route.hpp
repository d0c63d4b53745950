#pragma once
#include "graph/routing.hpp"
#include "ktpg/motion/turn.hpp"
#include "motion/pace.hpp"

namespace ktpg {
/// Leaves room for any route after it, so that no number wraps around.
inline constexpr WaypointNumber kMaxWaypointNumber = kNone / 4 * 3;

/// A waypoint, and the move into it.
struct Node {
  PlaceId place = kNone;
  std::uint32_t gates_end = 0;  ///< In Route::gates.
  float lane_speed_mps = 0;
  float top_speed_mps = 0;
  float turn_s = 0;   ///< Before leaving.
  float align_s = 0;  ///< The turn to the heading that the place requires, before it counts as reached.
  float drive_s = 0;  ///< Pace's, plus `align_s`.
  float lead_s = 0;   ///< Pace's, or the departure turn's time if that turn needs the authority.
  double length_m = 0;
  double speed_mps = 0;  ///< These three are the profile.
  double arrive_s = 0;
  double depart_s = 0;
};

/// One robot's chain of the graph, and how far along it the robot is.
struct Route {
  RobotSpec spec;
  VehicleMask vehicle = kAnyVehicle;
  Point facing;  ///< At the first node; zero if unknown.
  WaypointNumber first = 0;
  std::vector<Node> nodes;  ///< Empty for a robot that is not on the floor.
  std::vector<Gate> gates;

  WaypointNumber reached = 0;   ///< By its own report.
  WaypointNumber granted = 0;   ///< The last waypoint that it may have been allowed to reach.
  WaypointNumber profiled = 0;  ///< The last waypoint with a profile.
  double arrived_s = 0;
  double speed_mps = 0;
  double cleared_s = 0;  ///< When it was last let go from a standstill at its authority.
  double delayed_s = 0;  ///< How far it has been seen to fall behind its profiles, in all.

  [[nodiscard]] WaypointNumber last() const { return first + static_cast<WaypointNumber>(nodes.size()) - 1; }
  [[nodiscard]] bool is_driven() const { return nodes.empty() || reached == last(); }
  [[nodiscard]] Node& operator[](WaypointNumber number) { return nodes[number - first]; }
  [[nodiscard]] const Node& operator[](WaypointNumber number) const { return nodes[number - first]; }
  /// The edges into a waypoint after the first.
  [[nodiscard]] std::span<const Gate> gates_into(WaypointNumber number) const {
    return {gates.data() + (*this)[number - 1].gates_end, gates.data() + (*this)[number].gates_end};
  }
  /// The way that it faces on arriving at `number`.
  [[nodiscard]] Point facing_at(const Layout& layout, WaypointNumber number) const {
    if (number == first) return facing;
    const PlaceId place = (*this)[number].place;
    if (const PlaceConstraint* constraint = layout.find_place_constraint(place, vehicle))
      return direction_of(constraint->heading_rad);
    return layout.position(place) - layout.position((*this)[number - 1].place);
  }
  /// How long the robot turns between getting the authority for waypoint `number` and setting out for it.
  [[nodiscard]] double get_authorized_turn_s(WaypointNumber number) const {
    return is_slow_turn(spec.limits, (*this)[number - 1].turn_s) ? (*this)[number].lead_s : 0;
  }
  /// The earliest time at which the departure turn on waypoint `reached` began, or can begin.
  [[nodiscard]] double get_turn_start_s(double now_s) const {
    if (is_driven() || get_authorized_turn_s(reached + 1) == 0) return arrived_s;
    return std::max(arrived_s, granted > reached ? cleared_s : now_s);
  }
  /// The first waypoint, from `number` on, at which it can stop after passing `number` at `speed`.
  [[nodiscard]] WaypointNumber stop_after(WaypointNumber number, double speed, double extra_m = 0) const {
    double needed_m = braking_distance(spec.limits, speed) + extra_m;
    while (needed_m > 1e-9 && number < last() && (*this)[number].top_speed_mps > 0)
      needed_m -= (*this)[++number].length_m;
    return number;
  }

  /// Works out lengths, turns, speeds and paces from the nodes' places. It may reach the last at `end_mps`.
  void measure(const Layout& layout, bool guard, float end_mps = 0);
  /// Sets the profile of a robot that is alone on the floor, from the first node's.
  void run_freely();
  /// Gives a parked robot the route of `visits`, which starts where it stands, without any edges.
  void follow(std::span<const Visit> visits, const Layout& layout, bool guard);
};

/// A robot at rest on `place`, with nowhere to go.
[[nodiscard]] Route parked_route(const Layout& layout, const RobotSpec& spec, PlaceId place,
                                 std::optional<double> heading_rad);
}  // namespace ktpg
