#include "ktpg/sim/robot.hpp"

#include <cstring>

#include "profile/margins.hpp"

namespace ktpg {
namespace {
constexpr double kResendSeconds = 0.5;
/// However early the noise makes it, a move keeps this share of its time.
constexpr double kShortestShare = 0.2;
}  // namespace

RobotSetup robot_setup(const Plan& plan, RobotId robot) {
  const RobotPlan& own = plan.robots[robot];
  const PlaceId start = own.visits[0].place;
  RobotSetup setup{robot, own.spec.limits, start, plan.layout->position(start), own.heading_rad};
  if (plan.layout->constrains_turns()) {
    setup.turn_constraints = list_turn_constraints(*plan.layout, plan.layout->vehicle_mask(own.spec.vehicle_type));
  }
  return setup;
}

SimulatedRobot::SimulatedRobot(const RobotSetup& setup, const Disturbances& disturbances, Micros placed)
    : limits_(setup.limits),
      turn_constraints_(setup.turn_constraints),
      noise_(disturbances.noise),
      report_latency_s_(disturbances.report_latency_s),
      report_loss_(disturbances.report_loss) {
  for (const Stall& stall : disturbances.stalls) {
    if (stall.robot == setup.robot) stalls_.push_back(stall);
  }
  std::ranges::sort(stalls_, std::greater<>(), &Stall::start_s);
  state_.row = {.position = setup.position, .arrive_s = to_seconds(placed), .place = setup.place};
  state_.facing = setup.heading_rad ? direction_of(*setup.heading_rad) : Point{};
  state_.random = Random(disturbances.seed, setup.robot);
  state_.noise_s = draw_noise();
  report(0, true);
}

SimulatedRobot::SimulatedRobot(const RobotSetup& setup, const Disturbances& disturbances, const State& saved,
                               Micros now)
    : SimulatedRobot(setup, disturbances) {
  state_ = saved;
  std::erase_if(stalls_, [&](const Stall& stall) { return stall.start_s < saved.clock_s; });
  const double now_s = std::max(to_seconds(now), saved.clock_s);
  stop_dead(saved.clock_s, now_s);
  outbox_.clear();
  report(saved.clock_s, true);
  advance(now);
}

void SimulatedRobot::advance(Micros now) {
  const double now_s = std::max(to_seconds(now), state_.clock_s);
  while (true) {
    const double stall_s = stalls_.empty() ? kInfinity : stalls_.back().start_s;
    if (std::min(stall_s, state_.arrival_s) > now_s) break;
    if (state_.arrival_s <= stall_s) {
      arrive();
    } else {
      stop_dead(stall_s, stall_s + stalls_.back().seconds);
      stalls_.pop_back();
    }
  }
  state_.clock_s = now_s;
}

void SimulatedRobot::apply(const Command& command) {
  Command& own = state_.command;
  if (std::pair(command.generation, command.sequence) <= std::pair(own.generation, own.sequence)) return;
  const bool restarted = command.generation != own.generation;
  own.generation = command.generation;
  own.sequence = command.sequence;
  // A course that leaves out where the robot is, or what it was already granted, is of no use to it.
  const WaypointNumber end = command.first + std::min(command.count, Command::kCapacity);
  const WaypointNumber kept = command.authority < own.authority ? nearest_stop() : command.authority;
  const WaypointNumber authority = std::max({command.authority, kept, state_.waypoint});
  if (command.first <= state_.waypoint && authority < end) {
    const bool new_course = restarted || command.course != own.course;
    const bool redrive = new_course || state_.held_back || authority < own.authority;
    const double speed = redrive ? interrupt(state_.clock_s) : 0;
    std::memcpy(static_cast<void*>(&own), &command, offsetof(Command, waypoints));
    if (new_course) std::copy_n(command.waypoints.begin(), end - command.first, own.waypoints.begin());
    own.authority = authority;
    own.count = end - command.first;
    if (redrive) drive(state_.clock_s, speed);
  } else {
    if (restarted) own.course = 0;
    if (command.recall != 0) {
      own.authority = nearest_stop();
      drive(state_.clock_s, interrupt(state_.clock_s));
    }
  }
  if ((restarted && command.count == 0) || command.recall != 0) report(state_.clock_s);
}

std::optional<Report> SimulatedRobot::take_report() {
  const auto newest = std::find_if(outbox_.rbegin(), outbox_.rend(),
                                   [&](const Delivery& delivery) { return delivery.at_s <= state_.clock_s; });
  if (newest == outbox_.rend()) return std::nullopt;
  const Report report = newest->report;
  outbox_.erase(outbox_.begin(), newest.base());
  return report;
}

Micros SimulatedRobot::next_due() const {
  double due_s = state_.arrival_s;
  for (const Delivery& delivery : outbox_) due_s = std::min(due_s, delivery.at_s);
  return to_micros(due_s);
}

TraceRow SimulatedRobot::last_row() const {
  TraceRow row = state_.row;
  if (!has_set_out(state_.clock_s)) row.depart_s = kInfinity;
  return row;
}

SimulatedRobot::Pose SimulatedRobot::pose() const {
  const Move::Sample sample = progress(state_.clock_s);
  const double length = std::sqrt(dot(state_.facing, state_.facing));
  const Point way = length > 0 ? Point{state_.facing.x / length, state_.facing.y / length} : Point{};
  const Point from = state_.row.position;
  const bool is_at_lane_end =
      state_.arrival_s < kInfinity && state_.clock_s >= state_.move_start_s + state_.move.duration_s();
  const Point facing = is_at_lane_end ? get_next_turn_constraint().get_arrival_facing(way) : way;
  return {{from.x + way.x * sample.covered_m, from.y + way.y * sample.covered_m}, facing, sample.speed_mps};
}

Move::Sample SimulatedRobot::progress(double time_s) const {
  const Move::Sample sample = state_.move.at(time_s - state_.move_start_s);
  return {state_.covered_m + sample.covered_m, sample.speed_mps};
}

WaypointNumber SimulatedRobot::nearest_stop() const {
  if (!has_set_out(state_.clock_s) && state_.row.speed_mps == 0) return state_.waypoint;
  const Move::Sample sample = progress(state_.clock_s);
  double needed_m = sample.covered_m + braking_distance(limits_, sample.speed_mps);
  WaypointNumber number = state_.waypoint;
  while (number < state_.command.authority && (number == state_.waypoint || needed_m > 1e-9)) {
    needed_m -= distance(waypoint(number).position, waypoint(number + 1).position);
    ++number;
  }
  return number;
}

TurnConstraint SimulatedRobot::find_next_turn_constraint() const {
  const auto get_ends = [](const TurnConstraint& constraint) { return std::pair(constraint.from, constraint.to); };
  const std::pair ends(state_.row.place, waypoint(state_.waypoint + 1).place);
  const auto found = std::ranges::lower_bound(turn_constraints_, ends, {}, get_ends);
  return found != turn_constraints_.end() && get_ends(*found) == ends ? *found : TurnConstraint{};
}

/// How far the authority reaches past the next waypoint, as far as that matters for braking.
double SimulatedRobot::room_beyond_next() const {
  const double enough_m = braking_distance(limits_, waypoint(state_.waypoint + 1).top_speed_mps);
  double room_m = 0;
  for (WaypointNumber k = state_.waypoint + 1; k < state_.command.authority && room_m < enough_m; ++k) {
    room_m += distance(waypoint(k).position, waypoint(k + 1).position);
  }
  return room_m;
}

double SimulatedRobot::draw_noise() {
  switch (noise_.kind) {
    case Noise::Kind::kGaussian:
      return noise_.seconds * normal_quantile(std::max(state_.random.unit(), 0x1p-54));
    case Noise::Kind::kUniform:
      return noise_.seconds * (2 * state_.random.unit() - 1);
    case Noise::Kind::kDelay: {
      const bool delayed = state_.random.unit() < noise_.probability;
      const double seconds = delayed ? std::min(noise_.seconds, noise_.total_s - state_.delayed_s) : 0;
      state_.delayed_s += seconds;
      return seconds;
    }
    case Noise::Kind::kQuiet:
      break;
  }
  return 0;
}

/// Ends the present move at `time_s`, and returns the speed there.
double SimulatedRobot::interrupt(double time_s) {
  if (!has_set_out(time_s)) {
    state_.row.depart_s = kInfinity;
    return state_.move.at(0).speed_mps;
  }
  const double elapsed_s = time_s - state_.move_start_s;
  const Move::Sample sample = progress(time_s);
  state_.dip_mps = std::min(state_.dip_mps, state_.move.lowest_after_slowing(elapsed_s));
  // Noise and the alignment stretch a move at its end, and what has passed of them is not served twice.
  state_.noise_s -= std::max(0.0, elapsed_s - state_.move.duration_s());
  state_.covered_m = sample.covered_m;
  return sample.speed_mps;
}

void SimulatedRobot::stop_dead(double time_s, double until_s) {
  if (interrupt(time_s) > 0) {
    state_.dip_mps = 0;
    state_.row.depart_s = std::min(state_.row.depart_s, time_s - 1e-9);
  }
  state_.ready_s = std::max(state_.ready_s, until_s);
  drive(time_s, 0);
}

/// Plans the rest of the move to the next waypoint.
void SimulatedRobot::drive(double time_s, double speed_mps) {
  const Command& command = state_.command;
  state_.move = {};
  state_.move_start_s = time_s;
  state_.arrival_s = kInfinity;
  state_.held_back = true;
  if (state_.waypoint + 1 >= command.first + command.count || state_.ready_s == kInfinity) return;
  const Waypoint& next = waypoint(state_.waypoint + 1);
  const Point way = next.position - state_.row.position;
  const bool set_out = has_set_out(time_s);
  const TurnConstraint constraint = get_next_turn_constraint();
  if (!set_out && speed_mps == 0 && bends(state_.facing, way)) {
    const double turn_s = compute_departure_turn_s(limits_, constraint, state_.facing, way);
    const bool needs_authority = command.may_hurry != 0 && is_slow_turn(limits_, turn_s);
    if (needs_authority && command.authority == state_.waypoint) return;
    state_.ready_s = std::max(state_.ready_s, time_s) + turn_s;
  }
  state_.facing = way;
  if (command.authority == state_.waypoint) return;

  if (speed_mps == 0)
    state_.move_start_s = std::max({time_s, state_.ready_s, set_out ? 0 : waypoint(state_.waypoint).depart_s});
  if (!set_out) state_.row.depart_s = state_.move_start_s;
  const double length_m = std::max(0.0, std::sqrt(dot(way, way)) - state_.covered_m);
  const double slowest = speed_after_braking(limits_, speed_mps, length_m);
  const double fastest =
      std::max(slowest, std::min<double>(next.top_speed_mps, speed_after(speed_mps, length_m, limits_.accel_mps2)));
  Stretch stretch{length_m, next.lane_speed_mps, speed_mps, fastest};
  const bool hurry =
      command.may_hurry != 0 && state_.move_start_s + fastest_time(limits_, stretch) >= next.depart_s - 1e-9;
  if (!hurry) stretch.exit_mps = std::clamp(next.speed_mps, slowest, fastest);
  const double align_s = constraint.requires_alignment(way) ? compute_alignment_s(limits_, constraint, way) : 0;
  state_.move = Move(limits_, stretch, next.arrive_s - align_s - state_.move_start_s);
  state_.move.keep_able_to_stop(limits_, room_beyond_next());
  state_.held_back = state_.move.exit_mps() < stretch.exit_mps;
  const double seconds = state_.move.duration_s();
  state_.arrival_s = state_.move_start_s + std::max(seconds + align_s + state_.noise_s, kShortestShare * seconds);
}

void SimulatedRobot::arrive() {
  const double time_s = state_.arrival_s;
  const double speed = state_.move.exit_mps();
  const double dip = std::min(state_.dip_mps, state_.move.lowest_after_slowing(kInfinity));
  rows_.push_back(state_.row);
  state_.facing = get_next_turn_constraint().get_arrival_facing(state_.facing);
  const Waypoint& here = waypoint(++state_.waypoint);
  state_.row = {.position = here.position,
                .arrive_s = time_s,
                .place = here.place,
                .speed_mps = static_cast<float>(speed),
                .dip_mps = dip < speed - 1e-6 ? static_cast<float>(dip) : -1};
  state_.covered_m = 0;
  state_.dip_mps = kInfinity;
  state_.noise_s = draw_noise();
  drive(time_s, speed);
  report(time_s);
}

void SimulatedRobot::report(double time_s, bool instantly) {
  double at_s = instantly ? 0 : time_s + report_latency_s_;
  while (!instantly && report_loss_ > 0 && state_.random.unit() < report_loss_) at_s += kResendSeconds;
  const Command& command = state_.command;
  outbox_.push_back({at_s,
                     {.generation = command.generation,
                      .sequence = command.sequence,
                      .route_revision = command.route_revision,
                      .waypoint = state_.waypoint,
                      .authority = command.authority,
                      .place = state_.row.place,
                      .speed_mps = has_set_out(time_s) || state_.row.speed_mps == 0 ? state_.row.speed_mps
                                                                                    : state_.move.at(0).speed_mps,
                      .arrived_s = state_.row.arrive_s,
                      .position = state_.row.position,
                      .heading_rad = std::atan2(state_.facing.y, state_.facing.x)}});
}
}  // namespace ktpg
