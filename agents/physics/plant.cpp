#include "agents/physics/plant.hpp"

#include <algorithm>
#include <utility>

namespace hakofleet::physics {
void Plant::add(const Assignment& assignment, ktpg::Micros now) {
  remove(assignment.name);
  check_body(config_, assignment.name, {assignment.limits, assignment.radius_m}, assignment.disturbances.noise,
             robots_.size() + 1);
  robots_.emplace(assignment.name, Robot{Pilot(assignment, config_, now),
                                         {.radius_m = assignment.radius_m - config_.tracking_allowance_m,
                                          .start = {assignment.position, assignment.heading_rad.value_or(0)}}});
  world_is_stale_ = true;
}

void Plant::remove(const std::string& robot) {
  if (robots_.erase(robot) != 0) world_is_stale_ = true;
}

Pilot* Plant::find(const std::string& robot) {
  const auto found = robots_.find(robot);
  return found == robots_.end() ? nullptr : &found->second.pilot;
}

ktpg::Micros Plant::next_due() const {
  const bool busy = std::ranges::any_of(robots_, [](const auto& entry) { return entry.second.pilot.is_busy(); });
  return busy ? next_tick_ : ktpg::kNever;
}

void Plant::advance(ktpg::Micros now) {
  if (next_due() == ktpg::kNever) next_tick_ = std::max(next_tick_, now / kTick * kTick + kTick);
  if (now < next_tick_) return;
  if (std::exchange(world_is_stale_, false)) rebuild_world();
  world_->step();
  for (auto& [name, robot] : robots_) {
    const std::size_t index = *robot.body.former;
    const Pilot::Action action = robot.pilot.tick(next_tick_, world_->pose(index));
    if (action.heading_rad) world_->face(index, *action.heading_rad);
    if (action.stops_dead) world_->halt(index);
    world_->drive(index, action.twist);
  }
  measure();
  next_tick_ += kTick;
}

// A MuJoCo model cannot grow, so a change of robots makes a new one.
void Plant::rebuild_world() {
  std::vector<World::Body> bodies;
  for (auto& [name, robot] : robots_) {
    bodies.push_back(robot.body);
    robot.body.former = bodies.size() - 1;
  }
  world_ = std::make_unique<World>(config_, bodies, world_.get());
  touching_.clear();
}

void Plant::measure() {
  auto touching = world_->touching();
  for (const auto& pair : touching) {
    if (!std::ranges::binary_search(touching_, pair)) ++figures_.contacts;
  }
  touching_ = std::move(touching);
  figures_.least_clearance_m = std::min(figures_.least_clearance_m, world_->least_clearance_m());
  for (const auto& [name, robot] : robots_) {
    const std::optional<double> error_m = robot.pilot.tracking_error_m();
    if (!error_m) continue;
    figures_.tracking_error_max_m = std::max(figures_.tracking_error_max_m, *error_m);
    const double mean = figures_.tracking_error_rms_m * figures_.tracking_error_rms_m;
    const auto samples = static_cast<double>(++figures_.tracking_samples);
    figures_.tracking_error_rms_m = std::sqrt(mean + (*error_m * *error_m - mean) / samples);
  }
}
}  // namespace hakofleet::physics
