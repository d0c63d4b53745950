// Negotiated congestion: robots with a conflict are replanned one at a time, and a resource on which a conflict
// persists gets more expensive to share, until one of the robots finds it cheaper to wait or to step aside.
#include "route/conflict_repair.hpp"

#include <numeric>

#include "ktpg/model/random.hpp"
#include "route/waypoint_search.hpp"

namespace ktpg {
namespace {
using Reservation = MoveSchedule::Reservation;

/// In moves, as in WaypointQuery.
constexpr double kInitialConflictCost = 4;
constexpr double kMaxConflictCost = 1e6;
constexpr double kConflictCostGrowth = 1.3;
/// As ConflictRepairOptions::max_stalled_work, for plans so small that a search takes hardly any work.
constexpr std::size_t kMaxStalledReplans = 2000;
/// Drawn anew for each replan, so that a robot can fit between moves that earlier replans put next to each other.
constexpr std::size_t kMaxClearanceTicks = std::size_t{1} << 16U;

class ConflictRepair {
 public:
  ConflictRepair(const Claims& claims, const Plan& plan, std::uint64_t seed)
      : plan_(plan),
        schedule_(claims, plan),
        random_(seed, kNone),
        conflict_costs_(claims.resource_count(), kInitialConflictCost),
        skipped_counts_(plan.robots.size()),
        is_queued_(plan.robots.size()) {
    double total_m = 0;
    std::size_t move_count = 0;
    std::size_t max_waypoint_count = 0;
    Tick last_tick = 1;
    for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
      const ScheduledRoute& route = waypoints_.emplace_back(schedule_.get_route(robot));
      for (std::size_t index = 1; index < route.size(); ++index)
        total_m += distance(plan.layout->position(route[index - 1].vertex), plan.layout->position(route[index].vertex));
      move_count += route.size() - 1;
      max_waypoint_count = std::max(max_waypoint_count, route.size());
      last_tick = std::max(last_tick, route.back().tick);
    }
    mean_move_m_ = total_m / static_cast<double>(move_count);
    mean_move_ticks_ = static_cast<double>(last_tick) / static_cast<double>(max_waypoint_count);
  }

  /// Returns whether no conflict is left.
  bool resolve_conflicts(const ConflictRepairOptions& options) {
    std::size_t conflict_count = 0;
    for (RobotId robot = 0; robot < plan_.robots.size(); ++robot) {
      const std::size_t own_count = schedule_.find_conflicts(robot).size();
      if (own_count > 0) enqueue_robot(robot);
      conflict_count += own_count;
    }
    conflict_count /= 2;
    std::size_t min_conflict_count = conflict_count;
    std::size_t work_limit = work_ + options.max_stalled_work;
    std::size_t stalled_count = 0;
    while (conflict_count > 0 && work_ < work_limit && stalled_count < kMaxStalledReplans) {
      const RobotId robot = dequeue_random_robot();
      const std::vector<Reservation> old_conflicts = schedule_.find_conflicts(robot);
      if (old_conflicts.empty()) continue;
      const std::size_t skipped_by_others =
          std::reduce(skipped_counts_.begin(), skipped_counts_.end()) - skipped_counts_[robot];
      WaypointRoute found = search_route(robot, options.max_skipped_count - skipped_by_others);
      if (!found.route.empty() && get_cost(schedule_.find_conflicts(robot, found.route)) <= get_cost(old_conflicts))
        apply_route(robot, std::move(found));
      const std::vector<Reservation> conflicts = schedule_.find_conflicts(robot);
      penalize_conflicts(robot, conflicts);
      conflict_count = conflict_count - old_conflicts.size() + conflicts.size();
      ++stalled_count;
      if (conflict_count < min_conflict_count) {
        min_conflict_count = conflict_count;
        work_limit = work_ + options.max_stalled_work;
        stalled_count = 0;
      }
    }
    return conflict_count == 0;
  }

  /// Replans each robot that left its route once more, as later replans may have made its detours needless.
  Routing shorten_detours() {
    std::ranges::fill(conflict_costs_, kMaxConflictCost);
    for (RobotId robot = 0; robot < plan_.robots.size(); ++robot) {
      const std::pair old_cost(skipped_counts_[robot], schedule_.get_route(robot).size());
      if (old_cost == std::pair<std::size_t, std::size_t>(0, waypoints_[robot].size())) continue;
      WaypointRoute found = search_route(robot, skipped_counts_[robot]);
      const bool is_better = !found.route.empty() && std::pair(found.skipped_count, found.route.size()) < old_cost;
      if (is_better && schedule_.find_conflicts(robot, found.route).empty()) apply_route(robot, std::move(found));
    }
    return schedule_.make_routing();
  }

  /// The deadlock of the plan that is nearest in time to the most persistent conflict, preferring its two robots.
  [[nodiscard]] Deadlock find_unresolved_deadlock() const {
    RobotId robot = kNone;
    Reservation conflict{};
    for (const RobotId candidate : queue_) {
      for (const Reservation& other : schedule_.find_conflicts(candidate)) {
        if (robot != kNone && conflict_costs_[other.resource] <= conflict_costs_[conflict.resource]) continue;
        robot = candidate;
        conflict = other;
      }
    }
    return std::ranges::min(schedule_.get_plan_deadlocks(), {}, [&](const Deadlock& deadlock) {
      const auto shared_count =
          std::ranges::count(deadlock.robots, robot) + std::ranges::count(deadlock.robots, conflict.robot);
      return std::pair(-shared_count, std::abs(deadlock.tick - std::max<Tick>(0, conflict.start)));
    });
  }

 private:
  void enqueue_robot(RobotId robot) {
    if (!is_queued_[robot]) queue_.push_back(robot);
    is_queued_[robot] = true;
  }

  RobotId dequeue_random_robot() {
    std::swap(queue_[random_.below(queue_.size())], queue_.back());
    const RobotId robot = queue_.back();
    queue_.pop_back();
    is_queued_[robot] = false;
    return robot;
  }

  WaypointRoute search_route(RobotId robot, std::size_t max_skipped_count) {
    const RobotSpec& spec = plan_.robots[robot].spec;
    WaypointRoute found =
        search_waypoint_route(schedule_, {.robot = robot,
                                          .radius_m = spec.radius_m,
                                          .vehicle = plan_.layout->vehicle_mask(spec.vehicle_type),
                                          .waypoints = waypoints_[robot],
                                          .max_skipped_count = max_skipped_count,
                                          .conflict_costs = conflict_costs_,
                                          .mean_move_m = mean_move_m_,
                                          .mean_move_ticks = mean_move_ticks_,
                                          .clearance_ticks = Tick{1} + random_.below(kMaxClearanceTicks)});
    work_ += found.work;
    return found;
  }

  [[nodiscard]] double get_cost(std::span<const Reservation> conflicts) const {
    double cost = 0;
    for (const Reservation& other : conflicts) cost += conflict_costs_[other.resource];
    return cost;
  }

  void apply_route(RobotId robot, WaypointRoute found) {
    schedule_.set_route(robot, std::move(found.route));
    skipped_counts_[robot] = found.skipped_count;
  }

  void penalize_conflicts(RobotId robot, std::span<const Reservation> conflicts) {
    if (conflicts.empty()) return;
    enqueue_robot(robot);
    for (const Reservation& other : conflicts) {
      enqueue_robot(other.robot);
      conflict_costs_[other.resource] =
          std::min(kMaxConflictCost, kConflictCostGrowth * conflict_costs_[other.resource]);
    }
  }

  const Plan& plan_;
  MoveSchedule schedule_;
  Random random_;
  std::vector<ScheduledRoute> waypoints_;  ///< The plan's routes as first scheduled.
  double mean_move_m_ = 1;
  double mean_move_ticks_ = 1;
  std::vector<double> conflict_costs_;
  std::vector<std::size_t> skipped_counts_;
  std::vector<RobotId> queue_;  ///< Includes every robot that has a conflict.
  std::vector<bool> is_queued_;
  std::size_t work_ = 0;
};
}  // namespace

std::variant<Routing, Deadlock> repair_conflicts(const Claims& claims, const Plan& plan,
                                                 const ConflictRepairOptions& options) {
  auto unchanged = routing_of(claims, plan);
  if (auto* routing = std::get_if<Routing>(&unchanged)) return std::move(*routing);
  ConflictRepair repair(claims, plan, options.seed);
  const bool is_resolved = repair.resolve_conflicts(options);
  if (is_resolved) return repair.shorten_detours();
  return repair.find_unresolved_deadlock();
}
}  // namespace ktpg
