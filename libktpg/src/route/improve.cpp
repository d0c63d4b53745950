// Large-neighbourhood search on the passing order and the routes.
#include "route/router.hpp"

namespace ktpg {
namespace {
/// The work between two retimings, for each move in the timetable.
constexpr std::uint64_t kRoundWork = 12;
constexpr Millis kGive = 1400;
constexpr std::size_t kMaxLabels = 20'000;
/// How many stops after a wait are searched for rivals.
constexpr std::size_t kRivalStops = 30;
/// The most that undoing a detour may add to the sum of arrival times.
constexpr Millis kDetourWorth = 60'000;

/// Only a detour that is not yet frozen counts.
bool is_on_detour(const Traveller& traveller) {
  const auto [own, given] = std::ranges::mismatch(traveller.stops, traveller.given, {}, &Stop::place, &Stop::place);
  return own != traveller.stops.end() && own - traveller.stops.begin() > traveller.frozen;
}

Millis unhindered_arrival(const Traveller& traveller) {
  Millis time = traveller.stops[traveller.frozen].arrive;
  for (const Stop& stop : std::span(traveller.stops).subspan(traveller.frozen + 1)) time += stop.turn + stop.drive;
  return time;
}
}  // namespace

void Router::improve(std::uint64_t work) {
  const std::uint64_t end = timetable_.work() + work;
  std::vector<RobotId> robots;
  std::uint64_t moves = 0;
  for (RobotId robot = 0; robot < timetable_.size(); ++robot) {
    if (timetable_[robot].has_choices()) robots.push_back(robot);
    moves += timetable_[robot].stops.size();
  }
  lone_arrival_.assign(timetable_.size(), 0);

  // A round may push robots later than it knows, so the best timetable is kept.
  std::vector<std::vector<Stop>> best(robots.size());
  std::int64_t best_cost = std::numeric_limits<std::int64_t>::max();
  for (bool more = true;;) {
    std::int64_t cost = 0;
    for (const RobotId robot : robots)
      cost += timetable_[robot].arrival() + (is_on_detour(timetable_[robot]) ? kDetourWorth : 0);
    const bool better = cost <= best_cost;
    for (std::size_t i = 0; better && i < robots.size(); ++i) best[i] = timetable_[robots[i]].stops;
    best_cost = std::min(best_cost, cost);
    if (!more || timetable_.work() >= end) {
      for (std::size_t i = 0; !better && i < robots.size(); ++i) timetable_[robots[i]].stops.swap(best[i]);
      if (!better) timetable_.retime({});
      return;
    }
    more = run_round(robots, std::min(end, timetable_.work() + kRoundWork * moves));
    const bool last = !more || timetable_.work() >= end;
    timetable_.retime(
        last ? Timetable::Timing{}
             : Timetable::Timing{.spread = random_.below(2) == 0, .give = random_.below(4) == 0 ? 0 : kGive});
  }
}

bool Router::run_round(std::span<const RobotId> robots, std::uint64_t end) {
  const auto delay_of = [&](RobotId robot) { return timetable_[robot].arrival() - lone_arrival_[robot]; };
  bool room = false;
  for (const RobotId robot : robots) {
    const Traveller& traveller = timetable_[robot];
    for (std::size_t size = 1; size <= 8 && is_on_detour(traveller) && timetable_.work() < end; size *= 2) {
      gather_detour_group(robot, size);
      try_group(true);
    }
    if (!traveller.free_route) lone_arrival_[robot] = unhindered_arrival(traveller);
    room = room || delay_of(robot) > 0 || is_on_detour(traveller);
  }
  for (std::uint64_t before = 0; room && (before = timetable_.work()) < end;) {
    RobotId victim = robots[random_.below(robots.size())];
    const RobotId rival = robots[random_.below(robots.size())];
    if (delay_of(rival) > delay_of(victim) && random_.below(2) == 0) victim = rival;
    const bool is_new = lone_arrival_[victim] == 0;
    const std::size_t size = is_new ? 1 : pick_group_size();
    gather_group(victim, size);
    const std::int64_t gain = try_group(false);
    constexpr double kMemory = 0.998;
    Yield& yield = yields_[size - 1];
    yield.gain = kMemory * yield.gain + static_cast<double>(std::min<std::int64_t>(gain, kDetourWorth)) + 1;
    yield.work = kMemory * yield.work + static_cast<double>(timetable_.work() - before);
  }
  return room;
}

/// The sizes that have lately gained most for their work are the likeliest.
std::size_t Router::pick_group_size() {
  double best = 0;
  for (const Yield& yield : yields_) best = std::max(best, yield.gain / yield.work);
  while (true) {
    const std::size_t index = random_.below(yields_.size());
    if (random_.unit() * best <=
        yields_[index].gain / yields_[index].work + 0.1 * best / static_cast<double>(index + 1))
      return index + 1;
  }
}

/// Adds to the group those that `robot` would run into if it cut short one of its waits, a long one likelier.
void Router::add_rivals(RobotId robot, std::size_t size) {
  const Traveller& traveller = timetable_[robot];
  const auto& stops = traveller.stops;
  std::int64_t total = 0;
  for (std::size_t k = traveller.frozen + 1; k < stops.size(); ++k) total += traveller.wait(k);
  timetable_.spend(stops.size() / 16 + 4);
  if (total <= 0) return;
  std::size_t index = traveller.frozen + 1;
  for (std::int64_t left = random_.below(static_cast<std::size_t>(total)); (left -= traveller.wait(index)) >= 0;)
    ++index;
  Millis earlier = 1 + static_cast<Millis>(random_.below(static_cast<std::size_t>(traveller.wait(index))));
  const std::size_t end = std::min(stops.size(), index + kRivalStops);
  for (; index < end && group_.size() < size; ++index) {
    const Stop& stop = stops[index];
    const Millis left =
        index + 1 < stops.size() ? stop.arrive + stops[index + 1].turn + stops[index + 1].drive - earlier : stop.arrive;
    timetable_.spend(1);
    add_holders(stop.place, traveller.radius_m, stop.claim - earlier, left, size);
    if (index + 1 < stops.size()) earlier += traveller.wait(index + 1);
  }
}

/// The robot, and those that pass where its detour begins at about the same time.
void Router::gather_detour_group(RobotId robot, std::size_t size) {
  const Traveller& traveller = timetable_[robot];
  const auto [own, given] = std::ranges::mismatch(traveller.stops, traveller.given, {}, &Stop::place, &Stop::place);
  group_.assign(1, {robot});
  const auto reach = static_cast<Millis>(1000 + random_.below(2000 * size));
  for (const PlaceId place : {own[-1].place, given == traveller.given.end() ? own->place : given->place}) {
    add_holders(place, traveller.radius_m, own->claim - reach, own->arrive + reach, size);
  }
}

void Router::add_holders(PlaceId place, double radius_m, Millis from, Millis to, std::size_t size) {
  timetable_.claims()->at(place, radius_m, [&](Resource resource) {
    timetable_.for_each_visible(resource, from, [&](Timetable::Hold hold) {
      if (hold.start >= to || group_.size() == size) return false;
      const bool is_member = std::ranges::find(group_, hold.robot, &Saved::robot) != group_.end();
      if (!is_member && timetable_[hold.robot].has_choices()) group_.push_back({hold.robot});
      return true;
    });
  });
}

void Router::gather_group(RobotId victim, std::size_t size) {
  group_.assign(1, {victim});
  for (int tries = 0; group_.size() < size && tries < 3; ++tries)
    add_rivals(group_[random_.below(group_.size())].robot, size);
}

/// Looks for a way to the end of `old` on which the robot arrives at most `loss` later than there.
std::optional<std::vector<Stop>> Router::find_again(RobotId robot, std::span<const Stop> old, std::int64_t loss) {
  Request request{.latest_arrival =
                      static_cast<Millis>(std::min<std::int64_t>(old.back().arrive + loss, kForever - 1))};
  if (!timetable_[robot].free_route) {
    request.route = old;
    return search_.find(robot, request);
  }
  request.goal = old.back().place;
  // A robot that would wait for good is worth a long search.
  request.max_labels = kMaxLabels * (old.back().arrive >= kLongWait ? 10 : 1);
  auto stops = search_.find(robot, request);
  lone_arrival_[robot] = std::min(search_.lone_arrival(), stops ? stops->back().arrive : old.back().arrive);
  return stops;
}

/// The group's first robot takes its best way as if the others were not there, and they then find new ways.
/// All is undone if that is worse in the end.
std::int64_t Router::try_group(bool undo_detour) {
  const Millis tolerance = undo_detour ? kDetourWorth : 0;
  const RobotId victim = group_[0].robot;
  Traveller& first = timetable_[victim];
  const std::span<Saved> others = std::span(group_).subspan(1);
  for (const Saved& other : others) timetable_.hide(other.robot, getaway(other.robot, 0));
  auto stops = undo_detour ? search_.find(victim, {.route = first.given, .latest_arrival = first.arrival() + tolerance})
                           : find_again(victim, first.stops, 0);
  for (const Saved& other : others) timetable_.hide(other.robot, kForever);
  if (!stops) return 0;

  std::int64_t gain = first.arrival() - stops->back().arrive;
  for (Saved& saved : group_) saved.stops = timetable_[saved.robot].stops;
  for (const Saved& other : others) withdraw(other.robot);
  replace(victim, std::move(*stops));
  for (const Saved& other : others) {
    stops = find_again(other.robot, other.stops, gain + tolerance);
    if (!stops) {
      roll_back(group_);
      return 0;
    }
    gain += other.stops.back().arrive - stops->back().arrive;
    replace(other.robot, std::move(*stops));
  }

  return gain;
}
}  // namespace ktpg
