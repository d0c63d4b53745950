#include "route/search.hpp"

namespace ktpg {
namespace {
constexpr Millis kGhostToll = 20'000;
/// Just enough to prefer, among equals, the label that is furthest on.
constexpr double kFixedGreed = 0.003;
}  // namespace

class Search::FixedWays {
 public:
  static constexpr bool kFree = false;

  FixedWays(std::span<const Stop> route, std::size_t start) : route_(route.subspan(start)), to_go_(route_.size()) {
    for (std::size_t k = route_.size() - 1; k > 0; --k) to_go_[k - 1] = to_go_[k] + route_[k].turn + route_[k].drive;
  }
  [[nodiscard]] std::size_t states() const { return route_.size(); }
  [[nodiscard]] Label start() const { return {.state = 0}; }
  [[nodiscard]] bool is_goal(const Label& label) const { return label.state + 1 == route_.size(); }
  [[nodiscard]] Millis braking(const Label&) const { return 0; }

  template <typename Visitor>
  void for_each_step(const Label& from, const Visitor& visit) const {
    if (!is_goal(from)) visit(Label{.stop = route_[from.state + 1], .state = from.state + 1}, to_go_[from.state + 1]);
  }

 private:
  std::span<const Stop> route_;
  std::vector<Millis> to_go_;
};

/// `kIsConstrained`: whether the layout constrains turns or has parallel lanes. Other layouts do not pay for either.
template <bool kIsConstrained>
class Search::FreeWays {
 public:
  static constexpr bool kFree = true;

  FreeWays(const Timetable& timetable, const Traveller& traveller, const Request& request,
           const Estimates::Table* table, LaneTimes& lane_times)
      : layout_(timetable.layout()),
        traveller_(traveller),
        request_(request),
        table_(table),
        lane_times_(lane_times),
        pace_(traveller.limits, timetable.guard()),
        facing_(traveller.facing),
        run_m_(traveller.run_m) {
    lane_times.use(traveller.limits, timetable.guard());
    const auto& stops = traveller.stops;
    for (std::size_t k = 1; k <= traveller.frozen; ++k) {
      const Point way = layout_.position(stops[k].place) - layout_.position(stops[k - 1].place);
      const TurnConstraint constraint =
          get_constraint(*layout_.find_lane(stops[k - 1].place, stops[k].place, traveller.vehicle));
      run_m_ = constraint.requires_alignment(way) ? 0 : (bends(facing_, way) ? 0 : run_m_) + distance(way, {});
      facing_ = constraint.get_arrival_facing(way);
    }
    // If the frozen moves already brake for a bend or for the goal, the search starts from rest.
    const bool at_rest = !traveller.has_choices() || stops[traveller.frozen + 1].turn > 0;
    if (at_rest) run_m_ = 0;
    origin_ = layout_.position(stops[traveller.frozen].place);
  }
  [[nodiscard]] std::size_t states() const { return layout_.lanes().size() + 1; }
  [[nodiscard]] Label start() const {
    return {.run_m = static_cast<float>(run_m_), .state = static_cast<std::uint32_t>(layout_.lanes().size())};
  }
  [[nodiscard]] bool is_goal(const Label& label) const {
    const PlaceId place = label.stop.place;
    if (request_.goal != kNone) return place == request_.goal;
    return !(request_.no_parking && (*request_.no_parking)[place]) &&
           distance(layout_.position(place), origin_) >= request_.min_distance_m;
  }
  /// How much later it arrives if it is to stop there.
  [[nodiscard]] Millis braking(const Label& label) const { return to_millis(pace_.braking_loss_s(label.run_m)); }

  template <typename Visitor>
  void for_each_step(const Label& from, const Visitor& visit) const {
    const Point here = layout_.position(from.stop.place);
    const Point facing = from.parent == kNone ? facing_ : get_facing_after(layout_.lanes()[from.state], here);
    for (const Lane& lane : layout_.lanes_from(from.stop.place)) {
      const std::uint32_t index = layout_.index_of(lane);
      const Millis after = table_ ? table_->after(index) : 0;
      if ((lane.vehicles & traveller_.vehicle) == 0 || after == kForever) continue;
      // A route is a sequence of places, so it can use only the one of several parallel lanes that find_lane() gives.
      if (kIsConstrained && layout_.find_lane(lane.from, lane.to, traveller_.vehicle) != &lane) continue;
      const auto& times = get_times(lane, {facing, layout_.position(lane.to) - here, from.run_m, lane.max_speed_mps});
      visit(Label{.stop = {lane.to, times.turn, times.lead, times.drive},
                  .late_braking = times.braking_before,
                  .run_m = times.run_m,
                  .state = index,
                  .standing = times.launch_loss},
            after);
    }
  }

 private:
  [[nodiscard]] TurnConstraint get_constraint(const Lane& lane) const {
    return kIsConstrained ? get_turn_constraint(layout_, lane, traveller_.vehicle) : TurnConstraint{};
  }
  [[nodiscard]] decltype(auto) get_times(const Lane& lane, const LaneTimes::Move& move) const {
    if constexpr (kIsConstrained) {
      return lane_times_.compute_times(move, get_constraint(lane));
    } else {
      return lane_times_.of(move);
    }
  }
  [[nodiscard]] Point get_facing_after(const Lane& lane, Point lane_end) const {
    return get_constraint(lane).get_arrival_facing(lane_end - layout_.position(lane.from));
  }

  const Layout& layout_;
  const Traveller& traveller_;
  const Request& request_;
  const Estimates::Table* table_;
  LaneTimes& lane_times_;
  Pace pace_;
  Point facing_;
  Point origin_;
  double run_m_;
};

void Search::Queue::push(std::uint64_t key) {
  if (key < front_ && (heap_.empty() || key < heap_.front())) std::swap(key, front_);
  if (key == kEmpty) return;
  heap_.push_back(key);
  std::ranges::push_heap(heap_, std::greater<>());
}

std::uint64_t Search::Queue::pop() {
  if (front_ != kEmpty) return std::exchange(front_, kEmpty);
  std::ranges::pop_heap(heap_, std::greater<>());
  const std::uint64_t key = heap_.back();
  heap_.pop_back();
  return key;
}

std::optional<std::vector<Stop>> Search::find(RobotId robot, const Request& request) {
  const Traveller& traveller = timetable_[robot];
  timetable_.hide(robot, -kForever);
  const PlaceId goal = request.route.empty() ? request.goal : request.route.back().place;
  goal_free_ = 0;
  if (goal != kNone && !request.ghost) {
    timetable_.claims()->at(goal, traveller.radius_m, [&](Resource resource) {
      timetable_.for_each_visible(resource, goal_free_, [&](Timetable::Hold hold) {
        goal_free_ = hold.end;
        return true;
      });
    });
  }
  std::uint32_t found = kNone;
  if (!request.route.empty()) {
    found = explore(traveller, request, FixedWays(request.route, traveller.frozen));
  } else {
    const Estimates::Table* table = goal == kNone ? nullptr : &estimates_.to(timetable_, traveller, goal);
    const bool is_constrained = timetable_.layout().constrains_turns() || timetable_.layout().has_parallel_lanes();
    found = is_constrained
                ? explore(traveller, request, FreeWays<true>(timetable_, traveller, request, table, lane_times_))
                : explore(traveller, request, FreeWays<false>(timetable_, traveller, request, table, lane_times_));
  }
  timetable_.hide(robot, kForever);
  if (found == kNone) return std::nullopt;

  std::vector<Stop> stops;
  stops.reserve(traveller.stops.size());
  stops.assign(traveller.stops.begin(), traveller.stops.begin() + traveller.frozen + 1);
  for (std::uint32_t index = found; index != 0; index = labels_[index].parent) {
    const Label& label = labels_[index];
    stops.push_back(label.stop);
    // A frozen arrival cannot move, so the braking counts as part of the turn after it.
    Stop& before = labels_[label.parent].stop;
    (label.parent == 0 ? stops.back().turn : before.drive) += label.late_braking;
    before.arrive += label.late_braking;
  }
  std::reverse(stops.begin() + traveller.frozen + 1, stops.end());
  return stops;
}

template <typename Ways>
std::uint32_t Search::explore(const Traveller& traveller, const Request& request, const Ways& ways) {
  if (newest_.size() < ways.states()) newest_.resize(ways.states());
  Label start = ways.start();
  start.stop = traveller.stops[traveller.frozen];
  start.parent = start.sibling = kNone;
  start.deadline = kForever;
  if (!request.ghost) {
    timetable_.claims()->at(start.stop.place, traveller.radius_m, [&](Resource resource) {
      timetable_.for_each_visible(resource, start.stop.claim, [&](Timetable::Hold hold) {
        start.deadline = std::min(start.deadline, hold.start);
        return false;
      });
    });
  }
  labels_.assign(1, start);
  open_.clear();
  open_.push(0);
  lone_arrival_ = kForever;
  std::uint32_t found = kNone;
  while (!open_.empty() && labels_.size() < request.max_labels) {
    const auto index = static_cast<std::uint32_t>(open_.pop());
    const Label label = labels_[index];
    if (label.standing == kForever) continue;
    // Braking here delays the release of the place before.
    const Millis spare = index == 0 ? kForever : labels_[label.parent].deadline - label.stop.arrive;
    if (label.deadline == kForever && ways.is_goal(label)) {
      const Millis braking = index == 0 ? 0 : ways.braking(label);
      if (braking <= spare && label.stop.arrive + braking <= request.latest_arrival) {
        labels_[index].stop.arrive += braking;
        labels_[index].stop.drive += braking;
        found = index;
        break;
      }
    }
    ways.for_each_step(label, [&](Label&& next, Millis to_go) {
      if (next.late_braking > spare) return;
      next.parent = index;
      next.stop.claim = label.stop.arrive + next.late_braking + next.stop.turn - next.stop.lead;
      if (index == 0)
        lone_arrival_ =
            std::min(lone_arrival_, next.stop.claim + next.stop.lead + next.stop.drive + next.standing + to_go);
      if (goal_free_ <= request.latest_arrival) expand<Ways>(traveller, request, next, to_go);
    });
  }
  timetable_.spend((Ways::kFree ? 7 : 2) * labels_.size() + 20);
  return found;
}

/// Adds `next` once for each safe interval of its place that the robot can get into.
template <typename Ways>
void Search::expand(const Traveller& traveller, const Request& request, Label& next, Millis to_go) {
  const PlaceId from = labels_[next.parent].stop.place;
  const Millis launch_loss = next.standing;
  const Millis span = next.stop.lead + next.stop.drive;
  const Millis last_claim = std::min(labels_[next.parent].deadline, request.latest_arrival - to_go) - span;
  Millis claim = std::max(next.stop.claim, request.not_before);
  if (request.ghost) {
    const RobotId parked = timetable_.parked_at(next.stop.place, traveller.radius_m);
    if (parked != kNone) claim += timetable_[parked].movable ? kGhostToll : kLongWait;
  }
  while (claim <= last_claim) {
    const Millis tried = claim;
    Millis reopens = kForever;
    unsigned resources = 0;
    next.deadline = kForever;
    timetable_.claims()->of_move(from, next.stop.place, traveller.radius_m, [&](Resource resource, unsigned kept) {
      ++resources;
      claim = std::max(claim, timetable_.opens(resource, traveller.radius_m));
      if (request.ghost) return;
      timetable_.for_each_visible(resource, claim, [&](Timetable::Hold hold) {
        if (hold.start < claim + span) {
          claim = hold.end;
          return claim <= last_claim;
        }
        if (kept != 0 && hold.start < next.deadline) std::tie(next.deadline, reopens) = std::pair(hold.start, hold.end);
        return false;
      });
    });
    // With several resources, one may have pushed the claim into a hold of another.
    if (claim > last_claim || (claim != tried && resources > 1)) continue;
    next.stop.claim = claim;
    next.stop.arrive = claim + span;
    next.standing = next.stop.arrive + launch_loss;
    if (admit(next)) {
      const auto lure = static_cast<Millis>((Ways::kFree ? request.greed : kFixedGreed) * to_go);
      const auto priority =
          static_cast<std::uint64_t>(std::int64_t{std::max(next.standing + to_go, goal_free_)} + lure);
      open_.push(priority << 32U | (labels_.size() - 1));
    }
    claim = reopens;
  }
}

bool Search::admit(Label& label) {
  const std::uint32_t newest = newest_[label.state];
  label.sibling = newest < labels_.size() && labels_[newest].state == label.state ? newest : kNone;
  for (std::uint32_t index = label.sibling; index != kNone; index = labels_[index].sibling) {
    Label& rival = labels_[index];
    if (rival.deadline != label.deadline || rival.standing == kForever) continue;
    if (rival.standing <= label.standing) return false;
    rival.standing = kForever;
    break;
  }
  newest_[label.state] = static_cast<std::uint32_t>(labels_.size());
  labels_.push_back(label);
  return true;
}
}  // namespace ktpg
