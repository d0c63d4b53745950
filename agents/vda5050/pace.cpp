#include "agents/vda5050/pace.hpp"

#include "ktpg/motion/move.hpp"
#include "ktpg/motion/turn.hpp"

namespace hakofleet::vda5050 {
namespace {
/// A released cap cannot be lifted, so it is never so low that a replan would find the robot crawling.
constexpr double kLeastShare = 0.25;
/// For the order to get there.
constexpr double kLeadSeconds = 0.1;
constexpr double kCapStepMps = 0.001;

double time_under(double cap_mps, const ktpg::Limits& limits, const ktpg::Stretch& stretch) {
  return fastest_time(
      limits, {stretch.length_m, cap_mps, std::min(stretch.entry_mps, cap_mps), std::min(stretch.exit_mps, cap_mps)});
}

/// The cap under which driving flat out takes `seconds`.
double cap_for(double seconds, const ktpg::Limits& limits, const ktpg::Stretch& stretch) {
  double slow_mps = kLeastShare * stretch.speed_limit_mps;
  double fast_mps = stretch.speed_limit_mps;
  if (time_under(fast_mps, limits, stretch) + kLeadSeconds < seconds) {
    while (fast_mps - slow_mps > kCapStepMps) {
      const double middle_mps = (slow_mps + fast_mps) / 2;
      (time_under(middle_mps, limits, stretch) > seconds ? slow_mps : fast_mps) = middle_mps;
    }
  }
  return fast_mps;
}
}  // namespace

std::vector<Pace> paces_along(std::span<const ktpg::Waypoint> course, const ktpg::Layout& layout,
                              ktpg::VehicleMask vehicle, const ktpg::Limits& limits, ktpg::Point facing,
                              double ready_s) {
  std::vector<Pace> paces(course.size());
  for (std::size_t index = 1; index < course.size(); ++index) {
    const ktpg::Waypoint& from = course[index - 1];
    const ktpg::Waypoint& to = course[index];
    const ktpg::Point way = to.position - from.position;
    const ktpg::Lane* const lane = layout.find_lane(from.place, to.place, vehicle);
    const ktpg::TurnConstraint constraint =
        lane != nullptr ? get_turn_constraint(layout, *lane, vehicle) : ktpg::TurnConstraint{};
    const double turn_s = from.speed_mps == 0 ? compute_departure_turn_s(limits, constraint, facing, way) : 0;
    const double align_s = compute_alignment_s(limits, constraint, way);
    const double release_s = from.depart_s - turn_s - kLeadSeconds;
    const ktpg::Stretch stretch{distance(from.position, to.position), to.lane_speed_mps, from.speed_mps, to.speed_mps};
    const double start_s = std::max(ready_s + turn_s, from.depart_s);
    paces[index] = {cap_for(to.arrive_s - align_s - start_s, limits, stretch),
                    from.speed_mps == 0 && release_s > from.arrive_s ? release_s : 0};
    ready_s = start_s + time_under(paces[index].max_speed_mps, limits, stretch) + align_s;
    facing = constraint.get_arrival_facing(way);
  }
  return paces;
}
}  // namespace hakofleet::vda5050
