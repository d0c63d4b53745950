#include "fleet/reorderer.hpp"

#include "route/snapshot.hpp"

namespace ktpg {
namespace {
/// What one core is taken to do. It only sets how far ahead the routes are frozen.
constexpr double kWorkPerSecond = 30e6;
constexpr double kLeastLagSeconds = 0.2;
constexpr double kPollSeconds = 0.005;
constexpr double kLeastRetrySeconds = 1;
constexpr double kMostRetrySeconds = 30;
constexpr double kDriftPeriodSeconds = 20;
/// About how long the adoption and storing of a large order keep the guard from its work, and how long they can wait.
constexpr double kAdoptionSeconds = 0.06;
constexpr double kMostPostponedSeconds = 0.3;

/// The work for a whole plan: so much for each move, up to a cap.
struct Budget {
  double per_move;
  double cap;
  double slice;  ///< The most in one proposal.
};
constexpr Budget kOrderBudget{8000, 52e6, 17e6};
constexpr Budget kRouteBudget{20'000, 600e6, 50e6};
constexpr double kFirstSlice = 1e6;
/// Shares of that, for what happens later.
constexpr double kUpsetShare = 0.12;
constexpr double kDriftShare = 0.02;
constexpr double kRoutingShare = 0.001;

/// A robot that has stood for some time is expected to stand as long again, and more; after this long, for good.
constexpr double kGivenUpSeconds = 100;
constexpr double kLeastStopSeconds = 30;

const Budget& budget_of(const Options& options) {
  return options.routes == Freedom::kOptimize ? kRouteBudget : kOrderBudget;
}

/// Robots that set out together also arrive together, for the first few waypoints. Those a little late count too.
bool expects_a_rush(const Fleet& fleet) {
  std::size_t arriving = 0;
  for (RobotId robot = 0; robot < fleet.size(); ++robot) {
    const Route& route = fleet.tpg[robot];
    if (route.reached >= std::min(route.granted, route.profiled)) continue;
    const double due_in_s = route[route.reached + 1].arrive_s - fleet.now_s;
    if (due_in_s < kAdoptionSeconds && due_in_s > -kMostPostponedSeconds) ++arriving;
  }
  return arriving > std::max<std::size_t>(50, fleet.busy_robots / 16);
}

std::vector<Stop> given_stops(const Member& member, const Route& route, const Tpg& tpg) {
  if (member.given.empty() || route.granted > member.given_first) return {};
  std::vector<Visit> visits;
  for (WaypointNumber k = route.reached; k < member.given_first; ++k) visits.push_back({route[k].place});
  visits.insert(visits.end(), member.given.begin(), member.given.end());
  Route parked = parked_route(tpg.layout(), route.spec, visits[0].place, std::nullopt);
  parked.facing = route.facing_at(tpg.layout(), route.reached);
  parked.speed_mps = route.speed_mps;
  return stops_of(std::move(parked), visits, tpg);
}
}  // namespace

Snapshot snapshot_of(const Fleet& fleet, const Tpg& tpg) {
  Snapshot snapshot = snapshot_of(tpg, fleet.now_s);
  snapshot.closures = fleet.closed;
  snapshot.allowance_s = fleet.options.latency_allowance_s;
  for (RobotId robot = 0; robot < fleet.size(); ++robot) {
    if (fleet.is_removed(robot) || tpg[robot].nodes.empty()) continue;
    const Member& member = fleet.members[robot];
    Traveller& traveller = snapshot.travellers[robot];
    const bool troubled = member.alarm != Activity::kIdle;
    const double stood_s = fleet.now_s - member.troubled_s;
    if (troubled)
      traveller.stops[0].arrive = stood_s < kGivenUpSeconds ? to_millis(kLeastStopSeconds + stood_s) : kLongWait;
    if (member.is_stuck()) traveller.stops[0].arrive = kLongWait;
    traveller.target = fleet.target(robot);
    // A route that carries out several plans must pass the end of each.
    traveller.free_route =
        member.plans.empty() || (fleet.options.routes == Freedom::kOptimize && member.plans.size() == 1);
    traveller.movable = (!member.has_work() || fleet.needs_route(robot)) && !member.is_stuck() && !troubled;
    if (!traveller.free_route) traveller.given = given_stops(member, tpg[robot], tpg);
  }
  return snapshot;
}

Reorderer::Reorderer(Fleet& fleet)
    : fleet_(fleet),
      router_(fleet.options.seed, std::size_t{fleet.options.routes == Freedom::kOptimize ? 384U : 32U} << 20U) {}

std::uint64_t Reorderer::budget(double share) const {
  if (fleet_.options.order == Freedom::kKeep) return 0;
  double moves = 0;
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    if (!fleet_.tpg[robot].is_driven()) moves += fleet_.tpg[robot].last() - fleet_.tpg[robot].reached;
  }
  const Budget& whole = budget_of(fleet_.options);
  return static_cast<std::uint64_t>(share * fleet_.options.effort * std::min(whole.cap, whole.per_move * moves));
}

void Reorderer::on_plan(bool at_once) {
  credit_ = budget(1);
  if (!at_once || credit_ == 0) return;
  const std::uint64_t work =
      fleet_.options.guard ? std::min(credit_, static_cast<std::uint64_t>(kFirstSlice)) : credit_;
  credit_ -= work;
  adopt(run({.snapshot = snapshot_of(fleet_, fleet_.tpg), .work = work}));
}

void Reorderer::on_upset() {
  if (!fleet_.options.guard) return;
  credit_ = std::max(credit_, budget(kUpsetShare));
  ++fleet_.change_count;
  for (Member& member : fleet_.members) member.routing_retry_s = member.routing_pause_s = 0;
  on_request();
}

void Reorderer::on_drift() {
  if (!fleet_.options.guard || fleet_.now_s < drift_due_s_) return;
  credit_ = std::max(credit_, budget(kDriftShare));
}

double Reorderer::get_review_due_s() const {
  if (fleet_.busy_robots == 0) return kInfinity;
  return std::min(review_due_s_, fleet_.change_count != start_change_count_ ? deferred_review_due_s_ : kInfinity);
}

double Reorderer::next_due_s() const {
  if (job_.valid()) return fleet_.options.plan_in_background ? fleet_.now_s + kPollSeconds : adopt_s_;
  if (credit_ > 0) return fleet_.now_s;
  const bool has_changed = fleet_.change_count != start_change_count_;
  return std::min({routing_due_s_, has_changed ? deferred_routing_due_s_ : kInfinity, get_review_due_s()});
}

void Reorderer::start() {
  const bool reviews = get_review_due_s() <= fleet_.now_s;
  if (reviews) credit_ = std::max(credit_, budget(kUpsetShare));
  // Every job that gives up on a robot cuts the routes that depend on it, so that is not deferred before one has run.
  const bool may_cut_routes = reviews || review_due_s_ != kInfinity;
  routing_due_s_ = review_due_s_ = deferred_routing_due_s_ = deferred_review_due_s_ = kInfinity;
  start_change_count_ = fleet_.change_count;
  Job job;
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    const Member& member = fleet_.members[robot];
    if (fleet_.is_removed(robot)) continue;
    if (member.cancelling && member.confirmed) job.to_park.push_back(robot);
    if (fleet_.needs_route(robot) && !member.is_stuck() && !member.is_troubled()) {
      const bool would_fail_again = member.routing_retry_s > 0 && member.routing_failed_at == fleet_.change_count;
      if (!would_fail_again && member.routing_retry_s <= fleet_.now_s) job.to_route.push_back(robot);
      double& due_s = would_fail_again ? deferred_routing_due_s_ : routing_due_s_;
      due_s = std::min(due_s, std::max(member.routing_retry_s, fleet_.now_s));
    }
    if (member.alarm == Activity::kIdle) continue;
    const double stood_s = fleet_.now_s - member.troubled_s;
    if (stood_s < kGivenUpSeconds) {
      review_due_s_ = fleet_.now_s + kLeastStopSeconds / 2;
    } else {
      job.gives_up = true;
      deferred_review_due_s_ = std::min(deferred_review_due_s_, fleet_.now_s + stood_s / 2);
    }
  }
  std::ranges::sort(job.to_route, {}, [&](RobotId robot) {
    return std::pair(fleet_.members[robot].goal_since_s, fleet_.members[robot].goals.front().task);
  });
  spent_ = std::min(credit_, static_cast<std::uint64_t>(budget_of(fleet_.options).slice));
  credit_ -= spent_;
  job.work = job.to_route.empty() ? spent_ : std::max(spent_, budget(kRoutingShare));
  if (job.work == 0 && job.to_route.empty() && job.to_park.empty() && !(may_cut_routes && job.gives_up)) return;
  if (spent_ > 0) drift_due_s_ = fleet_.now_s + kDriftPeriodSeconds;

  const double lag_s = kLeastLagSeconds + static_cast<double>(job.work) / kWorkPerSecond;
  adopt_s_ = fleet_.options.plan_in_background ? 0 : fleet_.now_s + lag_s;
  ready_s_ = kInfinity;
  job.snapshot = snapshot_of(fleet_, fleet_.tpg);
  const double slack_s = kLeastLagSeconds + (fleet_.options.plan_in_background ? kMostPostponedSeconds : 0);
  job.snapshot.lag = to_millis(caution_ * (lag_s + slack_s));
  discarded_ = false;
  job_ = std::async(fleet_.options.plan_in_background ? std::launch::async : std::launch::deferred, &Reorderer::run,
                    this, std::move(job));
  if (!fleet_.options.plan_in_background) job_.wait();
}

Reorderer::Proposal Reorderer::run(Job job) {
  Proposal proposal{.improved = job.work > 0, .parked = std::move(job.to_park)};
  Timetable& timetable = router_.timetable();
  timetable.load(std::move(job.snapshot));
  for (const RobotId robot : proposal.parked) {
    // If this finds nothing, the old route is still a way out of everybody's way.
    static_cast<void>(router_.park(robot, std::vector<bool>(timetable.layout().place_count())));
  }
  for (const RobotId robot : job.to_route) {
    if (const auto obstacle = router_.route_to_target(robot)) proposal.unrouted.emplace_back(robot, *obstacle);
  }
  if (job.work > 0) router_.improve(job.work);
  if (job.gives_up) timetable.cut_at_long_waits();
  proposal.routing = timetable.routing();
  return proposal;
}

void Reorderer::adopt_if_ready() {
  if (!job_.valid()) return;
  if (fleet_.options.plan_in_background) {
    if (job_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    ready_s_ = std::min(ready_s_, fleet_.now_s);
    if (fleet_.now_s < adopt_s_) return;
    if (fleet_.now_s < ready_s_ + kMostPostponedSeconds && expects_a_rush(fleet_))
      adopt_s_ = fleet_.now_s + kPollSeconds;
  }
  if (fleet_.now_s >= adopt_s_) adopt(job_.get());
}

void Reorderer::adopt(const Proposal& proposal) {
  const auto routing = std::exchange(discarded_, false) ? std::nullopt : fleet_.tpg.reconcile(proposal.routing);
  if (!routing) {
    ++fleet_.counts.rejections;
    // Some of the work is granted again, and less each time, so that a fleet that always outruns it is left alone.
    credit_ += caution_ < 8 ? spent_ : 0;
    caution_ = std::min(2 * caution_, 32.0);
    ++fleet_.change_count;
    on_request();
    return;
  }
  caution_ = std::max(1.0, 0.9 * caution_);
  for (RobotId robot = 0; robot < fleet_.size(); ++robot) {
    if (fleet_.is_removed(robot) || routing->paths[robot].places.back() == fleet_.tpg[robot].nodes.back().place)
      continue;
    keep_destination(robot);
    ++fleet_.change_count;
    fleet_.members[robot].routing_waits_for = fleet_.members[robot].routing_waits_at = kNone;
  }
  fleet_.adopt(*routing);
  if (proposal.improved) ++fleet_.counts.reorders;
  for (const RobotId robot : proposal.parked) fleet_.members[robot].cancelling = false;
  for (const auto& [robot, obstacle] : proposal.unrouted) {
    Member& member = fleet_.members[robot];
    member.routing_failed_at = start_change_count_;
    member.routing_waits_for = obstacle.robot;
    member.routing_waits_at = obstacle.place;
    // Looking whether the goal is free costs little, and a long pause would let younger goals take it.
    const bool taken = obstacle.robot != kNone && obstacle.place == fleet_.target(robot);
    member.routing_pause_s = std::clamp(taken ? 0 : 2 * member.routing_pause_s, kLeastRetrySeconds, kMostRetrySeconds);
    member.routing_retry_s = fleet_.now_s + member.routing_pause_s;
  }
}

/// For a robot whose route is about to end elsewhere: the end that its plan gave it becomes its next goal.
void Reorderer::keep_destination(RobotId robot) {
  Member& member = fleet_.members[robot];
  const auto open = fleet_.open_tasks.find(std::exchange(member.finished_plan, 0));
  if (!member.has_work() && open != fleet_.open_tasks.end()) {
    member.plans.push_back(open->first);
    ++open->second;
  }
  for (const TaskId task : std::exchange(member.plans, {}))
    member.goals.push_front({task, fleet_.tpg[robot].nodes.back().place});
}
}  // namespace ktpg
