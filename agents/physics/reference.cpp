#include "agents/physics/reference.hpp"

#include <numbers>

namespace hakofleet::physics {
double angle_between(double from_rad, double to_rad) { return std::remainder(to_rad - from_rad, 2 * std::numbers::pi); }

Reference::Reference(const Assignment& assignment, std::size_t lead_ticks, ktpg::Micros now)
    : limits_(assignment.limits),
      lead_us_(static_cast<ktpg::Micros>(lead_ticks) * kTick),
      robot_(robot_setup(assignment), assignment.disturbances) {
  robot_.advance(now);
  samples_.assign(lead_ticks + 1, sample(ktpg::to_seconds(now)));
}

void Reference::advance(ktpg::Micros now) {
  robot_.advance(now + lead_us_);
  samples_.push_back(sample(ktpg::to_seconds(now + lead_us_)));
  samples_.pop_front();
}

bool Reference::is_under_way() const {
  return robot_.next_due() != ktpg::kNever || robot_.pose().facing != facing_ || ahead().twist.turn_radps != 0 ||
         present().position != ahead().position;
}

Reference::Sample Reference::sample(double time_s) {
  const ktpg::SimulatedRobot::Pose pose = robot_.pose();
  Sample next{.position = pose.position, .twist = {.speed_mps = pose.speed_mps}};
  if (pose.facing != facing_) {
    const double to_rad = std::atan2(pose.facing.y, pose.facing.x);
    const double from_rad = turn_ ? *ahead().heading_rad : to_rad;
    // It began at some time during the last tick.
    turn_ = {from_rad, angle_between(from_rad, to_rad), time_s - kTickSeconds,
             turn_time(limits_, ktpg::direction_of(from_rad), pose.facing)};
    facing_ = pose.facing;
  }
  if (!turn_) return next;

  // It speeds up for half of the time, and slows down for the other half.
  const double share = turn_->seconds > 0 ? std::min(1.0, (time_s - turn_->start_s) / turn_->seconds) : 1;
  const double from_an_end = std::min(share, 1 - share);
  const double done = share < 0.5 ? 2 * share * share : 1 - 2 * from_an_end * from_an_end;
  next.heading_rad = turn_->from_rad + done * turn_->by_rad;
  if (share < 1) next.twist.turn_radps = 4 * from_an_end * turn_->by_rad / turn_->seconds;
  return next;
}
}  // namespace hakofleet::physics
