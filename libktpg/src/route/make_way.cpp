// Routing one robot among others that stand idle.
#include "route/router.hpp"

namespace ktpg {
namespace {
/// How long a chain of idle robots may get, each in the way of the one before.
constexpr int kMaxDepth = 4;
constexpr double kMaxRoomMetres = 50;
constexpr std::size_t kMaxLabels = 300'000;
/// Long enough for any robot to leave a place before the others set out.
constexpr Millis kPause = 600'000;
}  // namespace

std::optional<Obstacle> Router::route_to_target(RobotId robot) {
  Traveller& traveller = timetable_[robot];
  Obstacle obstacle{timetable_.parked_at(traveller.target, traveller.radius_m), traveller.target};
  if (obstacle.robot != kNone && obstacle.robot != robot && !timetable_[obstacle.robot].movable) return obstacle;
  // Nobody is moved in vain, or robots could push each other about for ever.
  std::vector<Saved> before;
  for (RobotId other = 0; other < timetable_.size(); ++other) {
    if (other == robot || timetable_[other].movable) before.push_back({other, timetable_[other].stops});
  }
  const Layout& layout = timetable_.layout();
  const Point origin = layout.position(traveller.stops[traveller.frozen].place);
  // If it has to back away first, it needs room around itself, where the others must not park.
  for (double room_m = 0; room_m < kMaxRoomMetres; room_m = 2 * room_m + 1.5) {
    std::vector<bool> kept_clear(layout.place_count());
    for (PlaceId place = 0; room_m > 0 && place < kept_clear.size(); ++place)
      kept_clear[place] = distance(layout.position(place), origin) < room_m;
    obstacle.robot = kNone;
    if (make_way(robot, {.goal = traveller.target, .max_labels = kMaxLabels}, kept_clear, kMaxDepth, obstacle)) {
      traveller.movable = false;
      return std::nullopt;
    }
    std::vector<Saved> moved;
    std::ranges::copy_if(before, std::back_inserter(moved), [&](const Saved& saved) {
      return !std::ranges::equal(saved.stops, timetable_[saved.robot].stops);
    });
    roll_back(moved);
    if (obstacle.robot == kNone || !timetable_[obstacle.robot].movable) break;
  }
  return obstacle;
}

bool Router::park(RobotId robot, const std::vector<bool>& no_parking) {
  Obstacle obstacle;
  return make_way(robot, {.no_parking = &no_parking, .max_labels = kMaxLabels}, no_parking, kMaxDepth, obstacle);
}

bool Router::admit(RobotId robot, Traveller traveller) {
  timetable_.retime({.pause = kPause});
  timetable_[robot] = std::move(traveller);
  return reinsert(robot, {.max_labels = kMaxLabels});
}

std::vector<Stop> Router::ghost_route(RobotId robot, Request request) {
  request.ghost = true;
  request.latest_arrival = kForever - 1;
  const auto stops = search_.find(robot, request);
  if (!stops) return {};
  return {stops->begin() + timetable_[robot].frozen, stops->end()};
}

bool Router::make_way(RobotId robot, Request request, std::vector<bool> kept_clear, int depth, Obstacle& obstacle) {
  Traveller& traveller = timetable_[robot];
  // Waiting behind a held robot or a blocked place is no way: the goal is tried again later.
  request.latest_arrival = std::max(0, traveller.stops[traveller.frozen].arrive) + kLongWait - 1;
  if (reinsert(robot, request)) return true;
  if (depth == 0) return false;

  const std::vector<Stop> way = ghost_route(robot, request);
  timetable_.hide(robot, -kForever);
  std::vector<RobotId> in_the_way;
  bool clearable = !way.empty();
  for (const Stop& stop : way) {
    kept_clear[stop.place] = true;
    const RobotId parked = timetable_.parked_at(stop.place, traveller.radius_m);
    if (parked != kNone && std::ranges::find(in_the_way, parked) == in_the_way.end()) in_the_way.push_back(parked);
    if (clearable && ((parked != kNone && !timetable_[parked].movable) ||
                      (&stop != way.data() && timetable_.opens(stop.place, traveller.radius_m) > 0))) {
      obstacle = {parked, stop.place};
      clearable = false;
    }
  }
  timetable_.hide(robot, kForever);
  if (!clearable) return false;
  // Large robots are in the way from places beside the route too.
  for (const RobotId other : in_the_way) kept_clear[timetable_[other].stops.back().place] = true;

  const bool was_movable = std::exchange(traveller.movable, false);
  bool found = false;
  for (const RobotId other : in_the_way) {
    Obstacle ignored;
    if (make_way(other, {.no_parking = &kept_clear, .max_labels = kMaxLabels}, kept_clear, depth - 1, ignored))
      continue;
    obstacle = {other, timetable_[other].stops.back().place};
    found = dodge(robot, request, way, other, kept_clear);
    if (found) break;
  }
  traveller.movable = was_movable;
  return found || (!in_the_way.empty() && reinsert(robot, request));
}

/// For a dead end: `other` comes out past `robot`, which backs away and then takes its turn.
bool Router::dodge(RobotId robot, const Request& request, std::span<const Stop> way, RobotId other,
                   const std::vector<bool>& kept_clear) {
  std::vector<bool> on_way(kept_clear.size());
  for (const Stop& stop : way) on_way[stop.place] = true;
  for (double distance_m = 0; distance_m < kMaxRoomMetres; distance_m = 2 * distance_m + 2) {
    std::array<Saved, 2> saved{{{robot, timetable_[robot].stops}, {other, timetable_[other].stops}}};
    withdraw(robot, to_millis(distance_m));
    const Request leave{.no_parking = &kept_clear,
                        .min_distance_m = distance_m,
                        .not_before = to_millis(distance_m),
                        .max_labels = kMaxLabels};
    const bool left = reinsert(other, leave);
    if (left && reinsert(robot, request)) return true;
    // With others still in its way, it only gets out of the way for now.
    if (left && distance_m > 0 && reinsert(robot, {.no_parking = &on_way, .max_labels = kMaxLabels})) return false;
    roll_back(saved);
    if (!left) break;
  }
  return false;
}
}  // namespace ktpg
