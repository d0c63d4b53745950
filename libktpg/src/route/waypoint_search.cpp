#include "route/waypoint_search.hpp"

#include <queue>
#include <unordered_map>

namespace ktpg {
namespace {
using Reservation = MoveSchedule::Reservation;

/// Subtracted from a label's priority for each waypoint behind it. A cost of c then reopens c / 0.5 waypoints.
constexpr double kProgressReward = 0.5;
/// For each mean move duration by which the offset from the waypoints' ticks grows, and for which it persists.
constexpr double kOffsetGrowthCost = 0.25;
constexpr double kOffsetCost = 0.002;
constexpr double kSkipCost = 60;
/// After this many expansions without progress, only labels that have progressed further are expanded.
constexpr std::size_t kMaxStalledExpansions = 2000;

struct Label {
  PlaceId vertex = kNone;
  std::uint32_t next_index = 1;  ///< Of the next waypoint. One more than their count once the robot has parked.
  Tick earliest_tick = 0;        ///< The move into `vertex` has the same cost throughout this interval.
  Tick latest_tick = 0;
  double cost = 0;
  double offset = 0;  ///< From the tick of the last visited waypoint, in mean move durations.
  std::uint32_t skipped_count = 0;
  std::uint32_t parent = kNone;
  const Reservation* next_reservation = nullptr;  ///< Ends the safe interval of `vertex`. Null if nothing does.
  std::uint32_t sibling = kNone;                  ///< The previous label with the same `vertex` and `next_index`.
  bool is_dominated = false;
};

class WaypointSearch {
 public:
  WaypointSearch(const MoveSchedule& schedule, const WaypointQuery& query)
      : schedule_(schedule), claims_(schedule.get_claims()), query_(query), remaining_costs_(query.waypoints.size()) {
    for (std::size_t index = remaining_costs_.size() - 1; index > 0; --index) {
      remaining_costs_[index - 1] =
          remaining_costs_[index] + get_move_cost(query.waypoints[index - 1].vertex, query.waypoints[index].vertex);
    }
  }

  WaypointRoute find_route() {
    add_label({.vertex = query_.waypoints[0].vertex});
    std::uint32_t min_index = 0;
    std::uint32_t max_index = 0;
    std::size_t stalled_count = 0;
    while (!open_.empty()) {
      const std::uint32_t label_index = open_.top().second;
      open_.pop();
      const Label label = labels_[label_index];
      if (label.is_dominated || label.next_index < min_index) continue;
      if (label.next_index > query_.waypoints.size()) return {build_route(label), label.skipped_count, work_};
      stalled_count = label.next_index > max_index ? 0 : stalled_count + 1;
      max_index = std::max(max_index, label.next_index);
      if (stalled_count >= kMaxStalledExpansions) min_index = max_index + 1;
      expand_label(label_index);
    }
    return {.work = work_};
  }

 private:
  [[nodiscard]] double get_move_cost(PlaceId from, PlaceId to) const {
    return distance(claims_.layout().position(from), claims_.layout().position(to)) / query_.mean_move_m;
  }
  /// A robot that has visited every waypoint and stepped aside heads for the last one again.
  [[nodiscard]] std::size_t get_target_index(const Label& label) const {
    return std::min<std::size_t>(label.next_index, query_.waypoints.size() - 1);
  }
  [[nodiscard]] bool is_on_next_waypoint(const Label& label) const {
    return label.next_index < query_.waypoints.size() && label.vertex == query_.waypoints[label.next_index].vertex;
  }
  [[nodiscard]] static Tick get_deadline(const Label& label) {
    return label.next_reservation != nullptr ? label.next_reservation->start : kInfiniteTick;
  }

  /// The cost of staying on `label.vertex` until `end`.
  [[nodiscard]] double get_wait_cost(const Label& label, Tick end) const {
    double cost = 0;
    claims_.at(label.vertex, query_.radius_m, [&](Resource resource) {
      schedule_.for_each_overlap(resource, query_.robot, label.earliest_tick, end, [&](const Reservation& other) {
        if (other.start > label.earliest_tick) cost += query_.conflict_costs[resource];
      });
    });
    return cost;
  }

  void add_label(Label label) {
    ++work_;
    label.next_reservation = nullptr;
    claims_.at(label.vertex, query_.radius_m, [&](Resource resource) {
      const Reservation* next = schedule_.find_next_reservation(resource, query_.robot, label.earliest_tick);
      if (next != nullptr && next->start < get_deadline(label)) label.next_reservation = next;
    });
    std::uint32_t& newest =
        newest_labels_.try_emplace(std::uint64_t{label.next_index} << 32U | label.vertex, kNone).first->second;
    for (std::uint32_t index = newest; index != kNone; index = labels_[index].sibling) {
      Label& other = labels_[index];
      if (other.next_reservation != label.next_reservation) continue;
      if (other.earliest_tick <= label.earliest_tick && other.cost <= label.cost) return;
      if (other.earliest_tick >= label.earliest_tick && other.cost >= label.cost) other.is_dominated = true;
    }
    label.sibling = newest;
    newest = static_cast<std::uint32_t>(labels_.size());
    labels_.push_back(label);
    const std::size_t target_index = get_target_index(label);
    const double heuristic =
        get_move_cost(label.vertex, query_.waypoints[target_index].vertex) + remaining_costs_[target_index];
    open_.emplace(label.cost + heuristic - kProgressReward * label.next_index, newest);
  }

  void expand_label(std::uint32_t label_index) {
    Label label = labels_[label_index];
    label.parent = label_index;
    for (const Lane& lane : claims_.layout().lanes_from(label.vertex)) {
      if ((lane.vehicles & query_.vehicle) != 0) add_moves(label, lane.to);
    }
    if (label.next_reservation != nullptr && label.next_reservation->end != kInfiniteTick) {
      Label waited = label;
      waited.earliest_tick = label.next_reservation->end + query_.clearance_ticks;
      waited.cost += get_wait_cost(label, waited.earliest_tick);
      add_label(waited);
    }
    if (label.next_index + 1 < query_.waypoints.size() && label.skipped_count < query_.max_skipped_count) {
      Label skipped = label;
      ++skipped.skipped_count;
      ++skipped.next_index;
      if (is_on_next_waypoint(skipped)) ++skipped.next_index;
      skipped.cost += kSkipCost;
      add_label(skipped);
    }
    if (label.next_index == query_.waypoints.size() && label.vertex == query_.waypoints.back().vertex) {
      Label parked = label;
      ++parked.next_index;
      parked.cost += get_wait_cost(label, kInfiniteTick);
      add_label(parked);
    }
  }

  /// Adds the immediate move to `to`, whatever it overlaps, and one for each later interval in which it is free.
  void add_moves(const Label& from, PlaceId to) {
    const Tick deadline = get_deadline(from);
    overlaps_.clear();
    claims_.of_move(from.vertex, to, query_.radius_m, [&](Resource resource, unsigned) {
      schedule_.for_each_overlap(resource, query_.robot, from.earliest_tick, deadline - 1,
                                 [&](const Reservation& other) { overlaps_.push_back(&other); });
    });
    std::ranges::sort(overlaps_, {}, [](const Reservation* other) { return std::pair(other->start, other->resource); });
    double conflict_cost = 0;
    Tick free_tick = from.earliest_tick;
    auto overlap = overlaps_.begin();
    for (; overlap != overlaps_.end() && (*overlap)->start <= from.earliest_tick; ++overlap) {
      conflict_cost += query_.conflict_costs[(*overlap)->resource];
      free_tick = std::max(free_tick, (*overlap)->end + query_.clearance_ticks);
    }
    if (overlap != overlaps_.begin())
      add_move(from, to, from.earliest_tick, overlap != overlaps_.end() ? (*overlap)->start : deadline, conflict_cost);
    for (; overlap != overlaps_.end(); ++overlap) {
      if (free_tick < (*overlap)->start) add_move(from, to, free_tick, (*overlap)->start, 0);
      free_tick = std::max(free_tick, (*overlap)->end + query_.clearance_ticks);
    }
    if (free_tick < deadline) add_move(from, to, free_tick, deadline, 0);
  }

  /// Adds a move within [start, end).
  void add_move(Label label, PlaceId to, Tick start, Tick end, double conflict_cost) {
    label.cost += get_move_cost(label.vertex, to) + conflict_cost;
    label.vertex = to;
    label.earliest_tick = start;
    label.latest_tick = std::max(start, end - query_.clearance_ticks);
    // Being early counts only on a waypoint, since any earlier vertex can be left later.
    const Tick target_tick = std::max<Tick>(0, query_.waypoints[get_target_index(label)].tick);
    const Tick early_ticks = is_on_next_waypoint(label) ? target_tick - label.latest_tick : 0;
    const double offset =
        static_cast<double>(std::max({start - target_tick, early_ticks, Tick{0}})) / query_.mean_move_ticks;
    if (label.next_index < query_.waypoints.size())
      label.cost += kOffsetGrowthCost * std::max(0.0, offset - label.offset) + kOffsetCost * offset;
    label.offset = is_on_next_waypoint(label) ? offset : std::max(offset, label.offset);
    if (is_on_next_waypoint(label)) ++label.next_index;
    add_label(label);
  }

  /// Follows the parents, and gives each move the tick in its interval that is nearest to that of its waypoint.
  [[nodiscard]] ScheduledRoute build_route(const Label& last) const {
    ScheduledRoute route;
    Tick tick = kInfiniteTick;
    for (const Label* label = &last; label->parent != kNone; label = &labels_[label->parent]) {
      const Label& parent = labels_[label->parent];
      if (parent.vertex == label->vertex) continue;
      const Tick target_tick = query_.waypoints[get_target_index(parent)].tick;
      tick = std::min(tick, std::clamp(target_tick, label->earliest_tick, label->latest_tick));
      route.push_back({label->vertex, tick});
    }
    route.push_back(query_.waypoints[0]);
    std::ranges::reverse(route);
    return route;
  }

  using OpenEntry = std::pair<double, std::uint32_t>;

  const MoveSchedule& schedule_;
  const Claims& claims_;
  const WaypointQuery& query_;
  std::vector<double> remaining_costs_;  ///< From each waypoint to the last.
  std::vector<Label> labels_;
  std::unordered_map<std::uint64_t, std::uint32_t> newest_labels_;  ///< By `next_index` and `vertex`.
  std::priority_queue<OpenEntry, std::vector<OpenEntry>, std::greater<>> open_;
  std::vector<const Reservation*> overlaps_;  ///< Scratch for add_moves().
  std::size_t work_ = 0;
};
}  // namespace

WaypointRoute search_waypoint_route(const MoveSchedule& schedule, const WaypointQuery& query) {
  return WaypointSearch(schedule, query).find_route();
}
}  // namespace ktpg
