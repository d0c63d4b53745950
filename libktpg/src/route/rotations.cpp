#include "route/rotations.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>
#include <utility>

#include "route/joint_search.hpp"
#include "route/swap_search.hpp"

namespace ktpg {
namespace {
constexpr std::size_t kMaxPlacesSearched = 4000;
/// Costs, in moves, by which the ways to undo a ring are compared.
constexpr int kPushCost = 4;
constexpr int kNewDetourCost = 6;
/// A bypass that inserts more moves than this is compared with the result of the joint search.
constexpr std::size_t kMaxShortBypassMoves = 6;
/// The joint search's work for a whole plan, and the bounds of one rotation's share.
constexpr std::size_t kPlanWork = 200'000'000;
constexpr std::size_t kMinWork = 10'000;
constexpr std::size_t kMaxWork = 1'000'000;
/// A search that only competes with a bypass gets the whole share if the bypass has this many moves.
constexpr std::size_t kLongBypassMoves = 100;
constexpr std::size_t kMaxSwapWork = 5'000'000;

/// Replays a plan step by step, and writes down the moves that it makes.
class Floor {
 public:
  Floor(const Plan& plan, std::size_t max_joint_work)
      : plan_(plan),
        occupants_(plan.layout->place_count(), kNone),
        detoured_(plan.robots.size()),
        max_joint_work_(max_joint_work) {
    for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
      auto& visits = plan_.robots[robot].visits;
      visits.assign(1, {visits[0].place, 0});
      occupants_[visits[0].place] = robot;
      vehicles_.push_back(plan.layout->vehicle_mask(plan.robots[robot].spec.vehicle_type));
    }
  }

  void move_together(std::span<const EdgeMove> steps) {
    ++tick_;
    for (const EdgeMove& step : steps) occupants_[step.from] = kNone;
    for (const EdgeMove& step : steps) {
      occupants_[step.to] = step.robot;
      plan_.robots[step.robot].visits.push_back({step.to, tick_});
    }
  }

  /// Does nothing, and returns false, if `repair` finds no moves for `ring`.
  [[nodiscard]] bool rotate(const Rotation& ring, RotationRepair repair) {
    const std::vector<EdgeMove> moves = repair == RotationRepair::kShort ? find_short_repair(ring) : find_swaps(ring);
    for (const EdgeMove& move : moves) {
      move_together({&move, 1});
      if (std::ranges::count(moves, move.robot, &EdgeMove::robot) > 1) detoured_[move.robot] = true;
    }
    return !moves.empty();
  }

  [[nodiscard]] Plan take_plan() { return std::move(plan_); }

 private:
  static bool has(std::span<const std::uint32_t> items, std::uint32_t item) {
    return std::ranges::find(items, item) != items.end();
  }
  static bool is_detour(const Rotation& ring, std::size_t member, const EdgeMove& step) {
    return step.robot == ring.robots[member] || !has(ring.robots, step.robot);
  }

  [[nodiscard]] Configuration make_configuration() const { return {*plan_.layout, occupants_, vehicles_}; }

  [[nodiscard]] std::vector<EdgeMove> find_short_repair(const Rotation& ring) {
    std::vector<EdgeMove> bypass = find_cheapest_bypass(ring);
    if (bypass.empty()) return rotate_by_joint_search(make_configuration(), ring.places, max_joint_work_);
    if (bypass.size() <= ring.robots.size() + kMaxShortBypassMoves) return bypass;
    const std::vector<EdgeMove> moves =
        rotate_by_joint_search(make_configuration(), ring.places,
                               max_joint_work_ * std::min(bypass.size(), kLongBypassMoves) / kLongBypassMoves);
    return !moves.empty() && moves.size() < bypass.size() ? moves : bypass;
  }

  /// Each failure halves the limit of later searches, which bounds the work for a plan that has no repair.
  [[nodiscard]] std::vector<EdgeMove> find_swaps(const Rotation& ring) {
    std::vector<EdgeMove> moves = rotate_by_swaps(make_configuration(), ring.places, max_swap_work_);
    if (moves.empty()) max_swap_work_ = std::max(kMinWork, max_swap_work_ / 2);
    return moves;
  }

  /// Prefers robots that have left their routes already. Empty if no robot of `ring` can go around.
  [[nodiscard]] std::vector<EdgeMove> find_cheapest_bypass(const Rotation& ring) {
    std::vector<EdgeMove> best;
    int best_cost = std::numeric_limits<int>::max();
    for (std::size_t member = 0; member < ring.robots.size(); ++member) {
      std::vector<EdgeMove> steps = manoeuvre(ring, member);
      int cost = static_cast<int>(steps.size());
      for (const EdgeMove& step : steps)
        cost += is_detour(ring, member, step) && !detoured_[step.robot] ? kNewDetourCost : 0;
      if (!steps.empty() && cost < best_cost) std::tie(best, best_cost) = std::pair(std::move(steps), cost);
    }
    return best;
  }

  /// The cheapest way from `start` to a place that is_end(). cost(lane) is zero for one that may not be used.
  template <typename Cost, typename IsEnd>
  [[nodiscard]] std::vector<PlaceId> find_way(PlaceId start, const Cost& cost, const IsEnd& is_end) const {
    std::unordered_map<PlaceId, PlaceId> came_from;
    using Entry = std::tuple<int, PlaceId, PlaceId>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
    for (open.emplace(0, start, kNone); !open.empty() && came_from.size() < kMaxPlacesSearched;) {
      const auto [total, place, before] = open.top();
      open.pop();
      if (!came_from.emplace(place, before).second) continue;
      if (is_end(place)) {
        std::vector<PlaceId> way;
        for (PlaceId at = place; at != kNone; at = came_from[at]) way.push_back(at);
        std::ranges::reverse(way);
        return way;
      }
      for (const Lane& lane : plan_.layout->lanes_from(place)) {
        if (const int price = cost(lane); price > 0) open.emplace(total + price, lane.to, place);
      }
    }
    return {};
  }

  /// Empties `place` by moving up each robot between it and the nearest gap. All of them can drive back.
  [[nodiscard]] bool push_from(PlaceId place, const Rotation& ring, std::span<const PlaceId> bypass,
                               std::vector<EdgeMove>& pushes) {
    const auto cost = [&](const Lane& lane) {
      const VehicleMask vehicle = vehicles_[occupants_[lane.from]];
      const bool reserved = has(ring.places, lane.to) || (occupants_[lane.to] == kNone && has(bypass, lane.to));
      return !reserved && (lane.vehicles & vehicle) != 0 && plan_.layout->find_lane(lane.to, lane.from, vehicle) ? 1
                                                                                                                 : 0;
    };
    const std::vector<PlaceId> way = find_way(place, cost, [&](PlaceId at) { return occupants_[at] == kNone; });
    for (std::size_t k = way.size(); k > 1; --k) {
      pushes.push_back({occupants_[way[k - 2]], way[k - 2], way[k - 1]});
      std::swap(occupants_[way[k - 2]], occupants_[way[k - 1]]);
    }
    return !way.empty();
  }

  /// The moves, one at a time, by which `member` goes around. Empty if it cannot.
  [[nodiscard]] std::vector<EdgeMove> manoeuvre(const Rotation& ring, std::size_t member) {
    const std::size_t count = ring.robots.size();
    const RobotId robot = ring.robots[member];
    const PlaceId start = ring.places[member];
    const PlaceId end = ring.places[(member + 1) % count];
    const auto cost = [&](const Lane& lane) {
      if ((lane.vehicles & vehicles_[robot]) == 0) return 0;
      if (has(ring.places, lane.to)) return lane.to == end && lane.from != start ? 1 : 0;
      return occupants_[lane.to] == kNone ? 1 : 1 + kPushCost;
    };
    const std::vector<PlaceId> bypass = find_way(start, cost, [&](PlaceId at) { return at == end; });
    std::vector<EdgeMove> steps;
    bool cleared = !bypass.empty();
    for (std::size_t k = 1; cleared && k + 1 < bypass.size(); ++k) cleared = push_from(bypass[k], ring, bypass, steps);
    const std::vector<EdgeMove> pushes(steps.rbegin(), steps.rend());
    for (const EdgeMove& push : pushes) std::swap(occupants_[push.from], occupants_[push.to]);
    if (!cleared) return {};

    steps.push_back({robot, start, bypass[1]});
    for (std::size_t behind = 1; behind < count; ++behind) {
      const std::size_t index = (member + count - behind) % count;
      steps.push_back({ring.robots[index], ring.places[index], ring.places[(index + 1) % count]});
    }
    for (std::size_t k = 2; k < bypass.size(); ++k) steps.push_back({robot, bypass[k - 1], bypass[k]});
    for (const EdgeMove& push : pushes) steps.push_back({push.robot, push.to, push.from});
    return steps;
  }

  Plan plan_;
  std::vector<RobotId> occupants_;
  std::vector<VehicleMask> vehicles_;
  std::vector<bool> detoured_;
  std::size_t max_joint_work_;
  std::size_t max_swap_work_ = kMaxSwapWork;
  float tick_ = 0;
};
}  // namespace

Plan serialize_rotations(const Plan& plan, std::span<const Rotation> rotations, RotationRepair repair) {
  if (rotations.empty()) return plan;
  std::map<float, std::vector<EdgeMove>> steps;
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
    const auto& visits = plan.robots[robot].visits;
    auto hint = steps.begin();
    for (std::size_t k = 1; k < visits.size(); ++k) {
      hint = steps.try_emplace(hint, visits[k].step);
      (hint++)->second.push_back({robot, visits[k - 1].place, visits[k].place});
    }
  }
  Floor floor(plan, std::clamp(kPlanWork / rotations.size(), kMinWork, kMaxWork));
  std::vector<float> rotated_at(plan.robots.size(), std::numeric_limits<float>::lowest());
  auto ring = rotations.begin();
  for (auto& [step, moves] : steps) {
    for (; ring != rotations.end() && ring->step == step; ++ring) {
      const bool is_serialized = floor.rotate(*ring, repair);
      if (!is_serialized) continue;
      for (const RobotId robot : ring->robots) rotated_at[robot] = step;
    }
    std::erase_if(moves, [&, now = step](const EdgeMove& move) { return rotated_at[move.robot] == now; });
    floor.move_together(moves);
  }
  return floor.take_plan();
}
}  // namespace ktpg
