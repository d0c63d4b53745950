#pragma once
#include <span>
#include <vector>

#include "ktpg/fleet/messages.hpp"
#include "ktpg/model/layout.hpp"
#include "ktpg/model/robot_spec.hpp"

// An order has no times in it, so a profile becomes the two things that it does have. Neither bears on safety.
namespace hakofleet::vda5050 {
/// How to drive into one waypoint.
struct Pace {
  double max_speed_mps = 0;
  double release_s = 0;  ///< Released sooner, the robot would cut short a planned wait.
};

/// One for each waypoint of `course`; the first is unused. The robot may leave course[0] at `ready_s`, facing
/// `facing`. A robot that is behind its profile is slowed only once it has caught up.
[[nodiscard]] std::vector<Pace> paces_along(std::span<const ktpg::Waypoint> course, const ktpg::Layout& layout,
                                            ktpg::VehicleMask vehicle, const ktpg::Limits& limits, ktpg::Point facing,
                                            double ready_s);
}  // namespace hakofleet::vda5050
