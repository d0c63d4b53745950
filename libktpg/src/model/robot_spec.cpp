#include "ktpg/model/robot_spec.hpp"

#include <fmt/format.h>

#include <numbers>

#include "model/range.hpp"

namespace ktpg {
void validate(const RobotSpec& spec, std::string_view robot) {
  const std::string owner = fmt::format("robot {}: its", robot);
  const Limits& limits = spec.limits;
  require_within("top speed", limits.max_speed_mps, 0.001, 100, owner);
  require_within("acceleration", limits.accel_mps2, 0.001, 1000, owner);
  require_within("braking", limits.brake_mps2, 0.001, 1000, owner);
  require_within("quarter turn time", limits.quarter_turn_s, 0, 1000, owner);
  require_within("half turn time", limits.half_turn_s, limits.quarter_turn_s, 2000, owner);
  require_within("radius", spec.radius_m, 0.001, 100, owner);
}

double turn_time(const Limits& limits, Point from, Point to) {
  if (limits.drive == Drive::kOmnidirectional || !bends(from, to)) return 0;
  const double ahead = dot(from, to);
  if (ahead == 0) return limits.quarter_turn_s;
  const double quarters = std::atan2(std::abs(cross(from, to)), ahead) / (std::numbers::pi / 2);
  return quarters <= 1 ? quarters * limits.quarter_turn_s
                       : std::lerp(limits.quarter_turn_s, limits.half_turn_s, quarters - 1);
}
}  // namespace ktpg
