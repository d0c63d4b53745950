#include "agents/physics/pilot.hpp"

#include <algorithm>
#include <utility>

namespace hakofleet::physics {
namespace {
constexpr double kArrivalToleranceM = 0.02;
constexpr double kStandingMps = 0.1;
/// How long the controller goes on after the reference has come to rest.
constexpr int kSettlingTicks = 200;

std::size_t ticks_in(double seconds) { return static_cast<std::size_t>(std::lround(seconds / kTickSeconds)); }
}  // namespace

Pilot::Pilot(const Assignment& assignment, const PhysicsConfig& config, ktpg::Micros now)
    : radius_m_(assignment.radius_m),
      // As stiff as a loop with this much lag can be without overshoot.
      gain_per_s_(0.4 / (config.control_delay_s + kServoLagSeconds)),
      reference_(assignment, ticks_in(config.control_delay_s + kServoLagSeconds), now),
      has_heading_(assignment.heading_rad.has_value()),
      delayed_(ticks_in(config.control_delay_s)),
      body_{assignment.position, assignment.heading_rad.value_or(0)},
      news_{.seal = {.enrolment = assignment.enrolment}} {
  for (const ktpg::Stall& stall : assignment.disturbances.stalls) stall_starts_s_.push_back(stall.start_s);
  arrive({.place = assignment.place});
  release_reports(body_);
}

void refuse(const ktpg::Command& command, BodyPdu& body) {
  body.generation = command.generation;
  body.sequence = command.sequence;
  ktpg::Report& report = body.report;
  if (command.generation == report.generation && command.recall == 0) return;
  report.generation = command.generation;
  report.sequence = command.sequence;
  ++body.reports;
}

void Pilot::apply(const ktpg::Command& command) {
  has_news_ = true;
  if (faulted_) return refuse(command, news_);
  news_.generation = command.generation;
  news_.sequence = command.sequence;
  reference_.robot().apply(command);
  release_reports(body_);
  update_busy();
}

Pilot::Action Pilot::tick(ktpg::Micros now, BodyPose body) {
  const double now_s = ktpg::to_seconds(now);
  Action action{.stops_dead = std::erase_if(stall_starts_s_, [&](double start_s) { return start_s <= now_s; }) != 0};
  tracking_error_m_.reset();
  restless_ticks_ = std::max(0, restless_ticks_ - 1);
  if (!faulted_) {
    reference_.advance(now);
    if (!has_heading_ && reference_.ahead().heading_rad) {
      action.heading_rad = body.heading_rad = *reference_.ahead().heading_rad;
      has_heading_ = true;
    }
    const double error_m = distance(body.position, reference_.present().position);
    // Steering back from further away would cut across other robots' space.
    faulted_ = error_m > radius_m_;
    if (faulted_ || reference_.is_under_way()) tracking_error_m_ = error_m;
    note_arrivals(now_s, body);
    release_reports(body);
    if (faulted_) {
      ktpg::Report fault = news_.report;
      fault.authority = reference_.robot().state().command.authority;
      report(fault, body);
    }
  }
  body_ = body;
  update_busy();
  delayed_.push_back(faulted_ ? Twist{} : steer(body));
  action.twist = delayed_.front();
  delayed_.pop_front();
  return action;
}

/// The reference's own motion, taken early, plus a correction for where the body is off it now.
Twist Pilot::steer(const BodyPose& body) const {
  const Reference::Sample& wanted = reference_.present();
  const Twist& coming = reference_.ahead().twist;
  const ktpg::Point forward = ktpg::direction_of(body.heading_rad);
  const ktpg::Point offset = wanted.position - body.position;
  // A wheeled body can only close a sideways gap by aiming across it while it drives.
  const double speed = wanted.twist.speed_mps;
  const double aim_rad = std::atan(gain_per_s_ / 3 * cross(forward, offset) * speed / (speed * speed + 0.25));
  const double off_course_rad = angle_between(body.heading_rad, wanted.heading_rad.value_or(body.heading_rad));
  return {coming.speed_mps + gain_per_s_ * dot(forward, offset),
          coming.turn_radps + gain_per_s_ * (off_course_rad + aim_rad)};
}

void Pilot::note_arrivals(double now_s, const BodyPose& body) {
  std::vector<ktpg::TraceRow>& rows = reference_.robot().rows();
  for (std::size_t index = 0; index < rows.size(); ++index) {
    legs_.push_back({rows[index], index + 1 < rows.size() ? rows[index + 1] : reference_.robot().last_row()});
  }
  rows.clear();
  for (; !legs_.empty(); legs_.pop_front()) {
    const auto& [from, to] = legs_.front();
    const double short_by_m =
        dot(to.position - body.position, to.position - from.position) / distance(from.position, to.position);
    // A body that brakes to a stop is within the tolerance well before it stands, so the reference has to agree.
    if (short_by_m > kArrivalToleranceM || now_s < to.arrive_s) break;
    const bool stands = to.speed_mps == 0 && std::abs(body.speed_mps) < kStandingMps;
    arrive({.place = to.place,
            .speed_mps = stands ? 0 : static_cast<float>(std::max(0.0, body.speed_mps)),
            .set_out_s = std::max(from.depart_s, last_arrival().arrived_s),
            .arrived_s = now_s});
  }
}

void Pilot::arrive(const Arrival& arrival) { news_.arrivals[news_.arrival_count++ % news_.arrivals.size()] = arrival; }

const Arrival& Pilot::last_arrival() const { return news_.arrivals[(news_.arrival_count - 1) % news_.arrivals.size()]; }

void Pilot::release_reports(const BodyPose& body) {
  if (const auto made = reference_.robot().take_report()) held_.push_back(*made);
  for (; !held_.empty() && held_.front().waypoint < news_.arrival_count; held_.pop_front()) report(held_.front(), body);
}

/// Of `report`, only the echo of the command stays.
void Pilot::report(ktpg::Report report, const BodyPose& body) {
  report.waypoint = static_cast<ktpg::WaypointNumber>(news_.arrival_count - 1);
  report.authority = std::max(report.authority, report.waypoint);
  report.place = last_arrival().place;
  report.condition = faulted_ ? ktpg::Condition::kFault : ktpg::Condition::kReady;
  report.speed_mps = last_arrival().speed_mps;
  report.arrived_s = last_arrival().arrived_s;
  report.position = body.position;
  report.heading_rad = angle_between(0, body.heading_rad);
  news_.report = report;
  ++news_.reports;
  has_news_ = true;
}

void Pilot::update_busy() {
  if (!faulted_ && reference_.is_under_way()) restless_ticks_ = kSettlingTicks;
  const std::uint64_t busy = is_busy() ? 1 : 0;
  if (std::exchange(news_.busy, busy) != busy) has_news_ = true;
}

std::optional<BodyPdu> Pilot::take_news() {
  return std::exchange(has_news_, false) ? std::optional(news_) : std::nullopt;
}
}  // namespace hakofleet::physics
