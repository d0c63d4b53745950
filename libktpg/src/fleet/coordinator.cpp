// The duty cycle.
#include "fleet/parts.hpp"

namespace ktpg {
namespace {
constexpr double kWatchSeconds = 1;
}  // namespace

Coordinator::Coordinator(const Plan& plan, const Options& options)
    : parts_(std::make_unique<Parts>(plan.layout, options, 1)) {
  if (!plan.robots.empty()) parts_->take_plan(plan, true);
}

Coordinator::Coordinator(Coordinator&&) noexcept = default;
Coordinator& Coordinator::operator=(Coordinator&&) noexcept = default;
Coordinator::~Coordinator() = default;

void Coordinator::Parts::settle(RobotId robot) {
  Member& member = fleet.members[robot];
  // An operation knows no time, so a new first goal starts to count here.
  member.goal_since_s = std::min(member.goal_since_s, fleet.now_s);
  dwell_end_s = std::min(dwell_end_s, fleet.settle_tasks(robot));
  const bool untried = member.routing_retry_s == 0 && !member.is_troubled() && !member.is_stuck();
  if (member.cancelling ? member.confirmed : !member.goals.empty() && untried && fleet.needs_route(robot))
    reorderer.on_request();
}

bool Coordinator::Parts::needs_periodic_replan() const {
  // Without the guard a robot drives only as far as its profile reaches, and only a replan extends that.
  const bool needs_longer_profiles = !fleet.options.guard && !forecast.has_alarm;
  return fleet.options.method == Method::kWink && fleet.busy_robots > 0 &&
         (moved || forecast.has_moving_robot || needs_longer_profiles);
}

void Coordinator::observe(RobotId robot, const Report& report, Micros now) {
  Parts& parts = *parts_;
  parts.set_time(now);
  if (robot >= parts.fleet.size() || parts.fleet.is_removed(robot) || !parts.tracker.observe(robot, report)) return;
  ++parts.fleet.change_count;
  parts.moved = parts.watching = true;
}

void Coordinator::set_silent(RobotId robot, bool silent, Micros now) {
  Parts& parts = *parts_;
  parts.set_time(now);
  if (robot >= parts.fleet.size() || parts.fleet.is_removed(robot) || parts.fleet.members[robot].silent == silent)
    return;
  parts.tracker.set_silent(robot, silent);
  parts.touched = parts.watching = true;
}

std::span<const RobotId> Coordinator::step(Micros now) {
  Parts& parts = *parts_;
  Fleet& fleet = parts.fleet;
  parts.set_time(now);
  const bool has_operation = std::exchange(parts.touched, false);
  if (has_operation && !parts.watching) parts.watching = !std::ranges::all_of(fleet.members, &Member::confirmed);
  const bool is_watch_due = fleet.now_s >= parts.watch_s;
  if (is_watch_due) {
    parts.watch_s = std::floor(fleet.now_s) + kWatchSeconds;
    parts.forecast = parts.tracker.watch();
    parts.watching = parts.forecast.has_pending_timeout;
    if (parts.tracker.take_drift()) parts.reorderer.on_drift();
  }
  if (!fleet.pending_specs.empty() && (has_operation || is_watch_due) && parts.specs_tried_at != fleet.change_count) {
    parts.apply_pending_specs();
  }
  if (parts.tracker.take_upset()) parts.reorderer.on_upset();
  parts.reorderer.adopt_if_ready();

  const bool periodic = fleet.now_s >= parts.replan_s && parts.needs_periodic_replan();
  const bool replans = std::exchange(fleet.graph_changed, false) || periodic;
  if (replans) {
    if (fleet.has_profiles()) {
      parts.profiles.replan(fleet.tpg, fleet.now_s);
      ++fleet.counts.replans;
    }
    parts.replan_s = fleet.now_s + fleet.options.replan_period_s;
    parts.moved = false;
    parts.guard.refresh_all();
  }
  if (fleet.now_s >= parts.dwell_end_s) {
    parts.dwell_end_s = kInfinity;
    for (RobotId robot = 0; robot < fleet.size(); ++robot) parts.settle(robot);
  }
  for (const RobotId robot : parts.guard.awake()) parts.settle(robot);
  const std::span<const RobotId> changed = parts.guard.serve();
  parts.watching = parts.watching || !changed.empty();
  parts.moved = parts.moved && fleet.busy_robots > 0;
  // After a replan the commands go out first.
  if (!replans && parts.reorderer.wants_to_start()) {
    parts.tracker.narrow_uncertain();
    parts.reorderer.start();
  }
  return changed;
}

const Command& Coordinator::command(RobotId robot) const { return parts_->guard.command(robot); }

Micros Coordinator::next_due() const {
  const Parts& parts = *parts_;
  if (parts.touched) return 0;
  double due_s = std::min(parts.dwell_end_s, parts.reorderer.next_due_s());
  if (parts.watching) due_s = std::min(due_s, parts.watch_s);
  if (parts.needs_periodic_replan()) due_s = std::min(due_s, parts.replan_s);
  return to_micros(due_s);
}
}  // namespace ktpg
