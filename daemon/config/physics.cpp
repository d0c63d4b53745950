#include "daemon/config/physics.hpp"

#include <fmt/core.h>

#include "daemon/config/section.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
void read_physics(Section& section, PhysicsConfig& physics) {
  section.read("mass_kg", physics.mass_kg, 0.1, 10'000);
  section.read("wheel_radius_m", physics.wheel_radius_m, 0.01, 1);
  section.read("wheel_friction", physics.wheel_friction, 0.01, 2);
  section.read("motor_torque_nm", physics.motor_torque_nm, 0.001, 100'000);
  section.read("wheel_speed_mps", physics.wheel_speed_mps, 0.01, 50);
  section.read("control_delay_s", physics.control_delay_s, 0, 0.5);
  section.read("tracking_allowance_m", physics.tracking_allowance_m, 0, 10);
}

void check_body(const PhysicsConfig& physics, std::string_view robot, const ktpg::RobotSpec& spec,
                const ktpg::Noise& noise, std::size_t bodies) {
  const auto refuse = [&](std::string_view cause) {
    throw ktpg::InputError(fmt::format("the physics plant cannot take robot {}: {}", robot, cause));
  };
  constexpr double kSmallestRadiusM = 0.02;
  if (bodies > PhysicsConfig::kMaxBodies) refuse(fmt::format("it holds {} at most", PhysicsConfig::kMaxBodies));
  if (spec.limits.drive != ktpg::Drive::kDifferential) refuse("it has only differential drives");
  if (spec.radius_m - physics.tracking_allowance_m < kSmallestRadiusM) {
    refuse(fmt::format("a radius of {} m leaves no body inside physics.tracking_allowance_m, which is {}",
                       spec.radius_m, physics.tracking_allowance_m));
  }
  if (noise.kind != ktpg::Noise::Kind::kQuiet) {
    refuse("noise makes a robot jump, which a body cannot; ask for margins alone, or change [physics]");
  }
}
}  // namespace hakofleet
