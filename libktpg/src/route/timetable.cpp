#include "route/timetable.hpp"

#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>

namespace ktpg {
std::vector<Stop> stops_of(const Route& route) {
  std::vector<Stop> stops;
  if (route.nodes.empty()) return stops;
  stops.reserve(route.last() - route.reached + 1);
  stops.push_back({.place = route[route.reached].place});
  for (WaypointNumber k = route.reached + 1; k <= route.last(); ++k) {
    const Node& node = route[k];
    stops.push_back(
        {node.place, to_millis(route[k - 1].turn_s), to_millis(node.lead_s), std::max(1, to_millis(node.drive_s))});
  }
  return stops;
}

template <typename Visitor>
void Timetable::for_each_hold(const Traveller& traveller, std::size_t index, Millis until, const Visitor& visit) const {
  const auto& stops = traveller.stops;
  const Stop& stop = stops[index];
  const Millis left = index + 1 < stops.size() ? stops[index + 1].arrive : until;
  const Millis start = stop.claim + (index > traveller.frozen ? std::min(give_, stop.lead + stop.drive - 1) : 0);
  if (index > 0) {
    claims()->along(stops[index - 1].place, stop.place, traveller.radius_m,
                    [&](Resource resource) { visit(resource, start, stop.arrive); });
  }
  claims()->at(stop.place, traveller.radius_m, [&](Resource resource) { visit(resource, start, left); });
}

void Timetable::load(Snapshot snapshot) {
  snapshot_ = std::move(snapshot);
  lines_.resize(claims()->resource_count());
  blocked_.assign(lines_.size(), false);
  hidden_after_.assign(size(), kForever);
  for (const Closure& closure : snapshot_.closures) blocked_[closure.resource] = true;
  for (Traveller& traveller : snapshot_.travellers) traveller.frozen = traveller.granted;
  give_ = 0;
  make_early(0);
  freeze();
  refill();
}

Routing Timetable::routing() const {
  Routing routing{.order = order_by_time()};
  for (const Traveller& traveller : snapshot_.travellers) {
    Path& path = routing.paths.emplace_back(Path{.first = traveller.first, .radius_m = traveller.radius_m});
    path.places.reserve(traveller.stops.size());
    for (const Stop& stop : traveller.stops) path.places.push_back(stop.place);
  }
  return routing;
}

void Timetable::retime(const Timing& timing) {
  snapshot_.order = order_by_time();
  make_early(timing.pause);
  if (timing.spread) make_late();
  give_ = timing.give;
  refill();
}

void Timetable::cut_at_long_waits() {
  const auto is_stranded = [](const Traveller& traveller) {
    return traveller.has_choices() && traveller.arrival() >= kLongWait;
  };
  auto& travellers = snapshot_.travellers;
  if (std::ranges::any_of(travellers,
                          [&](const Traveller& traveller) { return is_stranded(traveller) && !traveller.free_route; }))
    return;
  for (Traveller& traveller : travellers) {
    if (!is_stranded(traveller)) continue;
    while (is_stranded(traveller)) traveller.stops.pop_back();
    traveller.movable = traveller.stops[0].arrive < kLongWait;
  }
  retime({});
}

/// A move ends after each move that it depends on, so sorting by arrival loses no edge and makes no cycle.
std::vector<RobotId> Timetable::order_by_time() const {
  std::vector<std::uint64_t> keys;
  keys.reserve(snapshot_.order.size());
  const int robot_bits = static_cast<int>(std::bit_width(size()));
  for (RobotId robot = 0; robot < size(); ++robot) {
    const auto& stops = (*this)[robot].stops;
    for (std::size_t k = 1; k < stops.size(); ++k) {
      keys.push_back(static_cast<std::uint64_t>(std::int64_t{stops[k].arrive} + kForever) << robot_bits | robot);
    }
  }
  boost::sort::spreadsort::integer_sort(keys.begin(), keys.end(),
                                        [&](std::uint64_t key, unsigned shift) { return key >> shift; });
  std::vector<RobotId> order(keys.size());
  std::ranges::transform(keys, order.begin(),
                         [&](std::uint64_t key) { return static_cast<RobotId>(key & ((1U << robot_bits) - 1)); });
  return order;
}

void Timetable::make_early(Millis pause) {
  neighbours_.assign(lines_.size(), {});
  for (RobotId robot = 0; robot < size(); ++robot) {
    const Traveller& traveller = (*this)[robot];
    if (traveller.stops.empty()) continue;
    claims()->at(traveller.stops[0].place, traveller.radius_m, [&](Resource resource) {
      neighbours_[resource] = {robot, 1};
    });
  }
  std::vector<std::uint32_t> at(size());
  for (const RobotId robot : snapshot_.order) {
    Traveller& traveller = (*this)[robot];
    const std::uint32_t index = ++at[robot];
    const Stop& from = traveller.stops[index - 1];
    Stop& stop = traveller.stops[index];
    Millis open = index <= traveller.granted ? -kForever : index <= traveller.frozen ? 0 : pause;
    claims()->of_move(from.place, stop.place, traveller.radius_m, [&](Resource resource, unsigned kept) {
      const Gate gate = std::exchange(neighbours_[resource], {robot, index + kept});
      if (gate.leader != kNone && gate.leader != robot)
        open = std::max(open, (*this)[gate.leader].stops[gate.release].arrive);
      if (index > traveller.granted) open = std::max(open, opens(resource, traveller.radius_m));
    });
    const Millis claim = std::max(open, from.arrive + stop.turn - stop.lead);
    // Nothing may come between a frozen move and the one that it follows.
    stop.claim = index <= traveller.frozen ? open : claim;
    stop.arrive = claim + stop.lead + stop.drive;
  }
  spend(snapshot_.order.size() + lines_.size() / 16);
}

void Timetable::make_late() {
  std::vector<Millis> needed(lines_.size(), kForever);
  std::vector<std::uint32_t> left(size());
  for (RobotId robot = 0; robot < size(); ++robot)
    left[robot] = static_cast<std::uint32_t>((*this)[robot].stops.size());
  for (auto move = snapshot_.order.rbegin(); move != snapshot_.order.rend(); ++move) {
    Traveller& traveller = (*this)[*move];
    const std::uint32_t index = --left[*move];
    const Stop& from = traveller.stops[index - 1];
    Stop& stop = traveller.stops[index];
    if (index > traveller.frozen && index + 1 < traveller.stops.size()) {
      const Stop& next = traveller.stops[index + 1];
      Millis latest = next.arrive - next.drive - next.turn;
      const auto release = [&](Resource resource) { latest = std::min(latest, needed[resource]); };
      claims()->at(from.place, traveller.radius_m, release);
      claims()->along(from.place, stop.place, traveller.radius_m, release);
      stop.arrive = std::max(stop.arrive, latest);
      stop.claim = stop.arrive - stop.drive - stop.lead;
    }
    claims()->of_move(from.place, stop.place, traveller.radius_m,
                      [&](Resource resource, unsigned) { needed[resource] = stop.claim; });
  }
  spend(snapshot_.order.size() / 2);
}

/// Adds to the granted moves those that the guard may grant within the lag.
void Timetable::freeze() {
  if (snapshot_.lag < 0) return;
  for (Traveller& traveller : snapshot_.travellers) {
    const auto& stops = traveller.stops;
    if (stops.empty() || stops[0].arrive > snapshot_.lag) continue;
    std::uint32_t index = 1;
    while (index < stops.size() && stops[index].arrive <= snapshot_.lag) ++index;
    const double top = traveller.limits.max_speed_mps;
    double ahead_m = braking_distance(traveller.limits, top) + top * snapshot_.allowance_s;
    for (; index + 1 < stops.size() && ahead_m > 0 && stops[index + 1].turn == 0; ++index) {
      ahead_m -= distance(layout().position(stops[index].place), layout().position(stops[index + 1].place));
    }
    traveller.frozen = std::max(traveller.granted, std::min(index, static_cast<std::uint32_t>(stops.size()) - 1));
  }
  // The claims of frozen moves are now the times at which they open, which is as early as they can be granted.
  make_early(0);
  for (Traveller& traveller : snapshot_.travellers) {
    std::uint32_t index = traveller.granted;
    while (index < traveller.frozen && traveller.stops[index + 1].claim <= snapshot_.lag) ++index;
    traveller.frozen = index;
  }
  make_early(0);
}

void Timetable::refill() {
  for (auto& line : lines_) line.clear();
  const auto append = [&](RobotId robot, std::size_t index) {
    for_each_hold((*this)[robot], index, kForever, [&](Resource resource, Millis start, Millis end) {
      auto& line = lines_[resource];
      if (!line.empty() && line.back().robot == robot && line.back().end >= start) {
        line.back().end = std::max(line.back().end, end);
      } else {
        line.push_back({start, end, robot});
      }
    });
  };
  for (RobotId robot = 0; robot < size(); ++robot) {
    if (!(*this)[robot].stops.empty()) append(robot, 0);
  }
  std::vector<std::uint32_t> at(size());
  for (const RobotId robot : snapshot_.order) append(robot, ++at[robot]);
  spend(snapshot_.order.size());
}

void Timetable::lift(RobotId robot) {
  const Traveller& traveller = (*this)[robot];
  for (std::size_t index = 0; index < traveller.stops.size(); ++index) {
    for_each_hold(traveller, index, kForever, [&](Resource resource, Millis, Millis) {
      std::erase_if(lines_[resource], [&](const Hold& hold) { return hold.robot == robot; });
    });
  }
  spend(traveller.stops.size() / 2);
}

void Timetable::place(RobotId robot, Millis until) {
  const Traveller& traveller = (*this)[robot];
  for (std::size_t index = 0; index < traveller.stops.size(); ++index) {
    for_each_hold(traveller, index, until, [&](Resource resource, Millis start, Millis end) {
      add(resource, {start, end, robot});
    });
  }
  spend(traveller.stops.size() / 2);
}

/// A robot's holds are added in the order of its route, so only the one before can be its own and overlap.
void Timetable::add(Resource resource, Hold hold) {
  auto& line = lines_[resource];
  const auto next = std::ranges::partition_point(line, [&](const Hold& other) { return other.start < hold.end; });
  if (next != line.begin() && next[-1].robot == hold.robot && next[-1].end >= hold.start) {
    next[-1].end = std::max(next[-1].end, hold.end);
  } else {
    line.insert(next, hold);
  }
}

RobotId Timetable::parked_at(PlaceId place, double radius_m) const {
  RobotId parked = kNone;
  claims()->at(place, radius_m, [&](Resource resource) {
    const auto& line = lines_[resource];
    if (line.empty() || std::min(line.back().end, hidden_after_[line.back().robot]) != kForever) return;
    if (parked == kNone || (*this)[parked].movable) parked = line.back().robot;
  });
  return parked;
}
}  // namespace ktpg
