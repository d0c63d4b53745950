#pragma once
#include <map>

#include "agents/physics/pilot.hpp"

namespace hakofleet::physics {
/// The bodies and their pilots: commands and time in, reports out. It knows nothing of the region.
class Plant {
 public:
  explicit Plant(const PhysicsConfig& config) : config_(config) {}

  /// Puts the robot on its start, in place of any of that name. Throws ktpg::InputError if it cannot have a body.
  void add(const Assignment& assignment, ktpg::Micros now);
  void remove(const std::string& robot);
  /// Null if there is no such robot.
  [[nodiscard]] Pilot* find(const std::string& robot);
  /// Runs the next tick if it is due at `now`.
  void advance(ktpg::Micros now);
  /// kNever while every robot rests.
  [[nodiscard]] ktpg::Micros next_due() const;
  [[nodiscard]] const FiguresPdu& figures() const { return figures_; }
  /// Adds to what an earlier plant measured.
  void carry_on_from(const FiguresPdu& figures) { figures_ = figures; }

 private:
  struct Robot {
    Pilot pilot;
    World::Body body;
  };

  void rebuild_world();
  void measure();

  PhysicsConfig config_;
  std::map<std::string, Robot> robots_;
  std::unique_ptr<World> world_;
  bool world_is_stale_ = false;
  ktpg::Micros next_tick_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> touching_;
  FiguresPdu figures_;
};
}  // namespace hakofleet::physics
