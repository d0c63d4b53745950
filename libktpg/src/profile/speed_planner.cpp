#include "profile/speed_planner.hpp"

#include "motion/pace.hpp"

namespace ktpg {
namespace {
constexpr double kTiny = 1e-7;
/// How far back a wait may be spread, in distances from rest to top speed and back.
constexpr double kSpread = 3;
/// Among profiles that are as good, the one that brakes least wins: these seconds are for one top speed lost.
constexpr double kBrakingCost = 1e-4;
/// A follower that is held up holds up others in turn.
constexpr double kFollowerWeight = 2;

}  // namespace

void SpeedPlanner::reset(const Limits& limits, bool guard, std::span<Checkpoint> points, std::size_t fixed,
                         std::size_t frontier) {
  limits_ = limits;
  guard_ = guard;
  ramps_m_ = Pace(limits, guard).ramps_m(limits.max_speed_mps) - kTiny;
  points_ = points;
  fixed_ = fixed;
  frontier_ = frontier;
  last_rest_ = 0;
  last_open_s_ = -kInfinity;
}

void SpeedPlanner::extend(double open_s) {
  Checkpoint& here = points_[frontier_];
  if (here.speed_mps == 0) {
    here.depart_s = std::max(here.depart_s, open_s);
  } else if (open_s > last_open_s_ && open_s > needed_s() + kTiny) {
    wait_for(open_s);
  }
  here.open_s = open_s;
  last_open_s_ = std::max(last_open_s_, open_s);
  drive(points_[++frontier_], here.along_m, here.depart_s, here.speed_mps);
  if (points_[frontier_].top_speed_mps == 0) last_rest_ = frontier_;
}

void SpeedPlanner::fix(std::size_t index) {
  if (index <= fixed_) return;
  brake_for_frontier(points_.subspan(fixed_, frontier_ - fixed_ + 1), index - fixed_);
  fixed_ = index;
}

std::size_t SpeedPlanner::last_before_braking() const {
  std::size_t k = frontier_;
  while (k > fixed_ &&
         points_[k].along_m + braking_distance(limits_, points_[k].speed_mps) > points_[frontier_].along_m + kTiny)
    --k;
  return k;
}

std::size_t SpeedPlanner::furthest_anchor() const {
  std::size_t k = frontier_;
  while (k > fixed_ && points_[k].speed_mps > 0 && points_[frontier_].along_m - points_[k].along_m < kSpread * ramps_m_)
    --k;
  return k;
}

/// Caps the speeds from the second of `points` to `last` for a stop at their end. Times only ever get later.
void SpeedPlanner::brake_for_frontier(std::span<Checkpoint> points, std::size_t last) const {
  std::size_t k = last;
  for (; k > 0; --k) {
    const double room_m = points.back().along_m - points[k].along_m;
    if (braking_distance(limits_, points[k].speed_mps) <= room_m) break;
    points[k].speed_mps = speed_after(0, room_m, limits_.brake_mps2);
  }
  if (k == last) return;
  for (++k; k < points.size(); ++k) {
    const Checkpoint& from = points[k - 1];
    Checkpoint& to = points[k];
    const double length_m = to.along_m - from.along_m;
    to.speed_mps = std::min(to.speed_mps, speed_after(from.speed_mps, length_m, limits_.accel_mps2));
    to.arrive_s =
        std::max(to.arrive_s, from.depart_s +
                                  fastest_time(limits_, {length_m, to.lane_speed_mps, from.speed_mps, to.speed_mps}) +
                                  to.align_s);
    to.depart_s = std::max(to.depart_s, to.arrive_s + to.turn_s);
  }
}

void SpeedPlanner::drive(Checkpoint& to, double along_m, double time_s, double speed_mps) const {
  const double length_m = to.along_m - along_m;
  to.speed_mps = to.top_speed_mps;
  if (speed_mps < to.speed_mps)
    to.speed_mps = std::min(to.speed_mps, speed_after(speed_mps, length_m, limits_.accel_mps2));
  to.arrive_s = time_s + fastest_time(limits_, {length_m, to.lane_speed_mps, speed_mps, to.speed_mps}) + to.align_s;
  to.depart_s = to.arrive_s + to.turn_s;
}

void SpeedPlanner::launch(std::span<Checkpoint> points, const Launch& from) const {
  Launch state = from;
  for (Checkpoint& to : points.subspan(from.passed + 1)) {
    drive(to, state.along_m, state.time_s, state.speed_mps);
    state = {0, to.along_m, to.depart_s, to.speed_mps};
  }
}

SpeedPlanner::Launch SpeedPlanner::state_on_braking(double time_s) const {
  std::size_t k = braking_.size() - 1;
  while (k > 0 && braking_[k].arrive_s > time_s) --k;
  const Checkpoint& from = braking_[k];
  if (k + 1 == braking_.size() || time_s <= from.depart_s) {
    return {k, from.along_m, std::max(time_s, from.depart_s), from.speed_mps};
  }
  const Checkpoint& to = braking_[k + 1];
  const Stretch stretch{to.along_m - from.along_m, to.lane_speed_mps, from.speed_mps, to.speed_mps};
  const Move::Sample sample = Move(limits_, stretch, to.arrive_s - from.depart_s).at(time_s - from.depart_s);
  return {k, from.along_m + sample.covered_m, time_s, sample.speed_mps};
}

/// The highest speed after `seconds`, by braking and then accelerating, with which the robot has not yet passed the
/// point `length_m` ahead or, under the guard, can still stop there.
double SpeedPlanner::best_speed(double length_m, double entry_mps, double seconds) const {
  const double a = limits_.accel_mps2;
  const double b = limits_.brake_mps2;
  const double spare_m = std::max(0.0, length_m - braking_distance(limits_, entry_mps));
  const double gain = 1 + a / b;
  const double run_up_squared = 2 * a * spare_m / (guard_ ? gain : 1);
  const double from_rest = std::sqrt(run_up_squared);
  if (entry_mps / b + from_rest / a <= seconds) return from_rest;
  if (guard_) {
    const double offset = a * (seconds - entry_mps / b);
    const double curve = gain * gain - 1;
    return gain * (std::sqrt(offset * offset + curve * run_up_squared) - gain * offset) / curve + offset;
  }
  const double accel_s = std::sqrt(std::max(0.0, 2 * (length_m - (entry_mps - b * seconds / 2) * seconds) / (a + b)));
  return entry_mps - b * (seconds - accel_s) + a * accel_s;
}

/// Seconds lost by the robot and its followers; infinite if a checkpoint after `from` leaves its interval.
double SpeedPlanner::score(std::span<const Checkpoint> points, std::size_t from) const {
  const Checkpoint& end = points.back();
  const double lag_mps = end.top_speed_mps - end.speed_mps;
  double seconds = end.depart_s + lag_mps * lag_mps / (2 * limits_.accel_mps2 * end.top_speed_mps);
  for (std::size_t k = 1; k < points.size(); ++k) {
    const Checkpoint& point = points[k];
    if (k > from && (point.arrive_s > point.deadline_s + kTiny || point.depart_s < point.open_s - kTiny))
      return kInfinity;
    seconds += kFollowerWeight * std::max(0.0, point.arrive_s - point.wanted_s);
  }
  return seconds;
}

void SpeedPlanner::wait_for(double open_s) {
  const std::span<Checkpoint> tail = points_.first(frontier_ + 1).subspan(furthest_anchor());
  const std::size_t end = tail.size() - 1;
  braking_.assign(tail.begin(), tail.end());
  brake_for_frontier(braking_, end);

  // Braking for the frontier until it opens misses no deadline, so there is always an answer.
  const Launch late = state_on_braking(open_s);
  std::ranges::copy(braking_, tail.begin());
  if (late.passed == end) tail[end].depart_s = late.time_s;
  launch(tail, late);

  // Under the guard a slower robot may be nearer when the lane opens; this speed gets furthest in the end.
  const double a = limits_.accel_mps2;
  const double b = limits_.brake_mps2;
  const double ideal_mps = tail[end].top_speed_mps * (guard_ ? b / (a + b) : 1);
  if (late.speed_mps >= ideal_mps) return;
  const auto discomfort = [&](double lowest_mps) { return kBrakingCost * (1 - lowest_mps / limits_.max_speed_mps); };
  double best = score(tail, end) + discomfort(late.speed_mps);

  double limit_mps = kInfinity;
  std::size_t next_trial = end;
  for (std::size_t anchor = end; anchor-- > 0;) {
    const Checkpoint& from = braking_[anchor];
    limit_mps = std::min<double>(limit_mps, braking_[anchor + 1].lane_speed_mps);
    if (from.speed_mps > limit_mps) break;
    const double seconds = open_s - from.depart_s;
    const double gap_m = tail[end].along_m - from.along_m;
    const bool must_brake = gap_m <= braking_distance(limits_, from.speed_mps) + kTiny;
    if (anchor > next_trial || seconds <= 0 || (must_brake && (guard_ || seconds + kTiny >= from.speed_mps / b)))
      continue;

    const double speed = std::min({best_speed(gap_m, from.speed_mps, seconds), ideal_mps, limit_mps});
    const Stretch stretch{gap_m - (guard_ ? braking_distance(limits_, speed) : 0), limit_mps, from.speed_mps, speed};
    if (speed > speed_after(from.speed_mps, stretch.length_m, a) + kTiny) continue;
    // A robot at rest waits where it is; a moving one slows down.
    const Move move(limits_, stretch, from.speed_mps == 0 ? 0 : seconds);
    if (move.duration_s() > seconds + kTiny || (from.speed_mps > 0 && move.duration_s() < seconds - kTiny)) continue;

    trial_ = braking_;
    const double start_s = trial_[anchor].depart_s = from.speed_mps == 0 ? open_s - move.duration_s() : from.depart_s;
    std::size_t passed = anchor;
    while (passed < end && trial_[passed + 1].along_m - from.along_m < stretch.length_m - kTiny) {
      Checkpoint& point = trial_[++passed];
      const Move::Passage passage = move.passage(point.along_m - from.along_m);
      point.arrive_s = start_s + passage.arrive_s;
      point.depart_s = start_s + passage.depart_s;
      point.speed_mps = passage.speed_mps;
    }
    launch(trial_, {passed, from.along_m + stretch.length_m, open_s, speed});

    const double lowest_mps =
        from.speed_mps == 0 ? limits_.max_speed_mps : std::min(speed, move.lowest_after_slowing(seconds));
    const double cost = score(trial_, anchor) + discomfort(lowest_mps);
    const bool better = cost < best - kTiny;
    if (better) {
      best = cost;
      std::ranges::copy(trial_, tail.begin());
    }
    if (speed < ideal_mps) continue;
    // From here on an earlier anchor gains only smoothness, so few are tried.
    if (lowest_mps > limits_.max_speed_mps / 2 || (!better && cost > best + kBrakingCost)) break;
    next_trial = anchor > 2 ? anchor / 2 : 0;
  }
}
}  // namespace ktpg
