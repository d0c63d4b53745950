#pragma once
#include <string_view>

#include "ktpg/fleet/options.hpp"
#include "ktpg/model/robot_spec.hpp"

namespace hakofleet {
class Section;

/// The body of each robot in the physics plant. The defaults can do what the reference robot does.
struct PhysicsConfig {
  static constexpr std::size_t kMaxBodies = 200;

  double mass_kg = 30;
  double wheel_radius_m = 0.08;
  double wheel_friction = 0.9;   ///< Coulomb's coefficient, between a wheel and the floor.
  double motor_torque_nm = 10;   ///< The most, at each wheel.
  double wheel_speed_mps = 2.5;  ///< The most, at the rim.
  double control_delay_s = 0.04;
  double tracking_allowance_m = 0.05;  ///< A body is smaller than its robot's radius_m by this much.
};

void read_physics(Section& section, PhysicsConfig& physics);
/// Throws ktpg::InputError unless the plant can give `robot` a body, as one of `bodies`.
void check_body(const PhysicsConfig& physics, std::string_view robot, const ktpg::RobotSpec& spec,
                const ktpg::Noise& noise, std::size_t bodies);
}  // namespace hakofleet
