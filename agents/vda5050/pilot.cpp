// The duty cycle, and what the fleet is told.
#include "agents/vda5050/pilot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ktpg/model/error.hpp"

namespace hakofleet::vda5050 {
namespace {
/// The standard promises a state every 30 s. Each request stays in the robot's state until its next order, so a parked
/// robot is asked only when that is overdue.
constexpr ktpg::Micros kIdlePatienceUs = 35'000'000;
constexpr int kRefusalsForFault = 2;
}  // namespace

Pilot::Pilot(PilotSetup setup)
    : layout_(std::move(setup.layout)),
      limits_(setup.spec.limits),
      vehicle_(layout_->vehicle_mask(setup.spec.vehicle_type)),
      config_(std::move(setup.config)),
      id_prefix_(std::move(setup.id_prefix)),
      resend_us_(ktpg::to_micros(config_.resend_s)),
      contact_(id_prefix_, resend_us_),
      recovery_(std::move(setup.recovery)),
      track_(std::move(setup.track)),
      traversed_(track_.first),
      released_(track_.last()) {}

void Pilot::apply(const ktpg::Command& command) {
  if (command.may_hurry == 0) {
    throw ktpg::InputError("a VDA 5050 robot cannot follow a profile exactly, so it is driven only with the guard on");
  }
  if (std::pair(command.generation, command.sequence) <= std::pair(command_.generation, command_.sequence)) return;
  command_ = command;
  if (!recovery_) take_course();
}

void Pilot::take_course() {
  if (command_.count == 0) return;
  // The planner numbers a robot that gave only its place, and its numbers replace a track that contradicts them.
  const bool is_renumbered = answers_place_report();
  if (is_renumbered) track_ = {command_.first, {command_.waypoints[0].place}};
  const bool agrees = track_.extend(command_);
  if (agrees && !is_renumbered) return;
  last_order_.reset();
  traversed_ = track_.first;
  released_ = track_.last();
  released_s_.clear();
  start_over();
}

Pilot::Output Pilot::step(ktpg::Micros now) {
  due_us_ = ktpg::kNever;
  if (state_) {
    if (recovery_) recover_numbering(now);
    // A move under way cannot be taken back, so it alone is no reason to cancel.
    const ktpg::WaypointNumber nearest_stop = track_.first + (state_->driving ? 1 : 0);
    const ktpg::WaypointNumber authority = command_.count != 0 ? command_.authority : 0;
    if (command_.recall != 0 && order_ && released_ > std::max({authority, nearest_stop, order_->irrevocable}))
      start_over();
    if (order_ && order_->sent > 0) resend(now);
    if (stopping_) cancel(now);
    if (stopping_) settle(now);
    if (!stopping_ && (!order_ || order_->sent == 0)) release(now);
    if (!stopping_ && !order_ && command_.recall != 0 && command_.count == 0) complete_edge(now);
    if (examined_) report();
  }
  if (const auto request = may_ask() ? contact_.take_request(now, patience_us()) : std::nullopt) {
    output_.messages.emplace_back(*request);
    if (contact_.has_just_given_up()) output_.warnings.push_back("no answer on " + config_.topic_root() + "state");
  }
  return std::exchange(output_, {});
}

ktpg::Micros Pilot::next_due() const {
  return std::min(due_us_, may_ask() ? contact_.next_due(patience_us()) : ktpg::kNever);
}

/// The standard forbids sending actions to a robot that a person controls.
bool Pilot::may_ask() const { return !contact_.is_heard() || state_->automatic; }

ktpg::Micros Pilot::patience_us() const {
  if (!state_ || !takes_orders()) return kIdlePatienceUs;
  if (awaits_position() && state_->driving && state_->pose) {
    const double short_m = distance(position(), layout_->position(track_[track_.first + 1]));
    const double speed_mps = std::max(state_->speed_mps.value_or(limits_.max_speed_mps), 0.01);
    return ktpg::to_micros(std::clamp(short_m / speed_mps, 0.05, 1.0));
  }
  // The state that announces the end of the base may be lost, and nothing else would prompt another.
  const bool expects_news = order_ ? released_ > track_.first : stopping_ && !misplaced_ && !(recovery_ && examined_);
  return expects_news ? kTries * resend_us_ : kIdlePatienceUs;
}

ktpg::Condition Pilot::own_condition() const {
  if (!state_->automatic) return ktpg::Condition::kManual;
  if (state_->emergency_stop || !knows_its_place() || std::ranges::any_of(state_->errors, &State::Error::fatal)) {
    return ktpg::Condition::kFault;
  }
  return state_->paused || is_reentry_refused_ ? ktpg::Condition::kManual : ktpg::Condition::kReady;
}

ktpg::Report Pilot::current_report() const {
  const bool refuses = refusals_ >= kRefusalsForFault && own_condition() == ktpg::Condition::kReady;
  ktpg::Report report{.generation = command_.generation,
                      .sequence = command_.sequence,
                      .route_revision = command_.route_revision,
                      .waypoint = track_.first,
                      .authority = released_,
                      .place = track_.places.front(),
                      .condition = refuses ? ktpg::Condition::kFault : own_condition(),
                      .speed_mps = arrival_speed_mps_,
                      .arrived_s = arrived_s_,
                      .position = position(),
                      .heading_rad = state_->pose ? state_->pose->heading_rad : 0};
  // Without an authority a report answers neither a recall nor a greeting, so the robot keeps all of its space.
  if (misplaced_ || !knows_its_place() || (stopping_ && command_.recall != 0)) report.authority = ktpg::kNone;
  if (recovery_) {
    const bool at_rest = !state_->driving && state_->nodes.empty();
    report.waypoint = report.authority = ktpg::kNone;
    report.place = at_rest && knows_its_place() ? get_proven_place() : ktpg::kNone;
  } else if (misplaced_) {
    // A planner that greets us may know of more of the route than the track does, and can look the place up.
    const bool at_rest = state_->automatic && !state_->driving && state_->nodes.empty();
    report.waypoint = ktpg::kNone;
    report.place = command_.count == 0 && at_rest ? get_proven_place() : ktpg::kNone;
  }
  return report;
}

void Pilot::report() {
  const ktpg::Report now = current_report();
  const bool is_asked = command_.recall != 0 || command_.count == 0;
  const auto essence = [&](const ktpg::Report& report) {
    return std::tuple(report.generation, report.waypoint, report.place, report.condition,
                      is_asked ? report.sequence : 0, is_asked ? report.authority : 0);
  };
  if (reported_ && essence(*reported_) == essence(now) &&
      !(now.waypoint == ktpg::kNone && distance(reported_->position, now.position) > config_.deviation_m)) {
    return;
  }
  if (is_asked && now.authority != ktpg::kNone) {
    track_.drop_after(std::max(released_, command_.count != 0 ? command_.authority : 0));
  }
  if (recovery_ && !state_->pose && knows_its_place() && !is_on_last_node_) {
    output_.warnings.push_back(
        fmt::format("the state has no agvPosition, so the robot may be on any edge from node {}; move it to a node, "
                    "and run 'hako-fleet add' with that node",
                    state_->last_node_id));
  }
  output_.report = reported_ = now;
}
}  // namespace hakofleet::vda5050
