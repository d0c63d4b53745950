#pragma once
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "daemon/config/physics.hpp"
#include "ktpg/model/units.hpp"

struct mjModel_;
struct mjData_;

namespace hakofleet::physics {
/// One step of the physics, and of every controller.
inline constexpr ktpg::Micros kTick = 10'000;
inline constexpr double kTickSeconds = ktpg::to_seconds(kTick);
/// How long a wheel's speed loop takes to answer, while the motor has torque to spare.
inline constexpr double kServoLagSeconds = 4 * kTickSeconds;

struct BodyPose {
  ktpg::Point position;
  double heading_rad = 0;
  double speed_mps = 0;  ///< Forwards.
};

struct Twist {
  double speed_mps = 0;
  double turn_radps = 0;
};

/// Discs on two driven wheels, on one floor, in one MuJoCo model. They can slip and push each other, but not tip.
class World {
 public:
  struct Body {
    double radius_m = 0;
    BodyPose start;
    std::optional<std::size_t> former;  ///< Its index in the world before, which it then carries on from.
  };

  World(const PhysicsConfig& config, std::span<const Body> bodies, const World* before = nullptr);

  /// Sets the speeds that the two motors strive for.
  void drive(std::size_t body, Twist twist);
  /// Takes all its momentum, as if it had hit a wall.
  void halt(std::size_t body);
  void face(std::size_t body, double heading_rad);
  /// Advances by kTick. Throws std::runtime_error if the simulation has become meaningless.
  void step();

  [[nodiscard]] BodyPose pose(std::size_t body) const;
  /// The pairs of bodies that pushed each other in the last step, in rising order.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> touching() const;
  /// Infinite with fewer than two bodies, and negative in a contact.
  [[nodiscard]] double least_clearance_m() const;

 private:
  double wheel_radius_m_;
  std::vector<double> radii_m_;
  std::unique_ptr<mjModel_, void (*)(mjModel_*)> model_;
  std::unique_ptr<mjData_, void (*)(mjData_*)> data_;
};
}  // namespace hakofleet::physics
