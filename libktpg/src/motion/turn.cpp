#include "ktpg/motion/turn.hpp"

namespace ktpg {
namespace {
/// For a turn that the robot must make whatever its drive.
double compute_required_turn_s(Limits limits, double max_rotation_radps, Point from, Point to) {
  if (!bends(from, to)) return 0;
  limits.drive = Drive::kDifferential;
  const double angle_rad = std::atan2(std::abs(cross(from, to)), dot(from, to));
  // Routes store turn times as float, and a robot without the guard must meet its profile exactly.
  const auto limited_s = static_cast<float>(angle_rad / max_rotation_radps);
  return std::max<double>(turn_time(limits, from, to), limited_s);
}
}  // namespace

TurnConstraint get_turn_constraint(const Layout& layout, const Lane& lane, VehicleMask vehicle) {
  TurnConstraint result{.from = lane.from, .to = lane.to};
  if (!layout.constrains_turns()) return result;
  if (const PlaceConstraint* constraint = layout.find_place_constraint(lane.to, vehicle)) {
    result.end_facing = direction_of(constraint->heading_rad);
  }
  if (const LaneConstraint* constraint = layout.find_lane_constraint(lane, vehicle)) {
    result.max_rotation_radps = constraint->max_rotation_radps;
    result.is_oriented = constraint->orientation_rad.has_value();
  }
  return result;
}

std::vector<TurnConstraint> list_turn_constraints(const Layout& layout, VehicleMask vehicle) {
  std::vector<TurnConstraint> constraints;
  if (!layout.constrains_turns()) return constraints;
  for (const Lane& lane : layout.lanes()) {
    if (layout.find_lane(lane.from, lane.to, vehicle) != &lane) continue;
    const TurnConstraint constraint = get_turn_constraint(layout, lane, vehicle);
    if (constraint != TurnConstraint{.from = lane.from, .to = lane.to}) constraints.push_back(constraint);
  }
  std::ranges::sort(constraints, {}, [](const TurnConstraint& item) { return std::pair(item.from, item.to); });
  return constraints;
}

double compute_departure_turn_s(const Limits& limits, const TurnConstraint& constraint, Point facing, Point way) {
  const bool must_face_way = limits.drive == Drive::kDifferential || constraint.is_oriented;
  if (!must_face_way) return 0;
  if (limits.drive == Drive::kDifferential && constraint.max_rotation_radps == kInfinity) {
    return turn_time(limits, facing, way);
  }
  return compute_required_turn_s(limits, constraint.max_rotation_radps, facing, way);
}

float compute_alignment_s(const Limits& limits, const TurnConstraint& constraint, Point way) {
  return static_cast<float>(compute_required_turn_s(limits, constraint.max_rotation_radps, way, constraint.end_facing));
}
}  // namespace ktpg
