// Prioritised planning for a whole fleet. A robot that finds no way evicts those that are in it.
#include <deque>

#include "route/router.hpp"

namespace ktpg {
namespace {
Request free_request(const Traveller& traveller, unsigned failures, const Layout& layout) {
  const unsigned retries = std::min(failures, 4U);
  Request request{.goal = traveller.target, .greed = 0.3, .max_labels = 20'000};
  // Parked robots turn a floor into a maze that the estimates do not see. A detour, though, is to stay short.
  if (traveller.given.empty()) {
    request.greed += 0.5 * retries;
    request.max_labels = std::max(request.max_labels, layout.lanes().size());
  }
  request.max_labels <<= retries;
  return request;
}
}  // namespace

bool Router::has_lone_way(RobotId robot) { return !ghost_route(robot, {.goal = timetable_[robot].target}).empty(); }

std::optional<RobotId> Router::route_all() {
  const Layout& layout = timetable_.layout();
  const std::uint64_t budget = 2'000'000 + timetable_.size() * (200'000 + layout.lanes().size());
  std::uint64_t end = timetable_.work() + budget;
  std::deque<RobotId> queue;
  for (RobotId robot = 0; robot < timetable_.size(); ++robot) {
    withdraw(robot);
    queue.push_back(robot);
  }
  // Far goals first: a parked robot is in the way for good, and so had better come late.
  std::ranges::stable_sort(queue, std::greater<>(), [&](RobotId robot) {
    return distance(layout.position(timetable_[robot].stops[0].place), layout.position(timetable_[robot].target));
  });
  std::vector<unsigned> failures(timetable_.size());
  std::vector<bool> routed(timetable_.size());
  for (std::size_t fewest_left = queue.size(); !queue.empty();) {
    // A search that still gains ground goes on past its budget.
    if (queue.size() < fewest_left) {
      fewest_left = queue.size();
      end = std::max(end, timetable_.work() + budget / 16);
    }
    const RobotId robot = queue.front();
    Traveller& traveller = timetable_[robot];
    if (timetable_.work() > end) return robot;
    const bool on_given_route = !traveller.given.empty() && reinsert(robot, {.route = traveller.given});
    const bool may_detour = traveller.given.empty() || failures[robot] >= 3;
    if (on_given_route || (may_detour && reinsert(robot, free_request(traveller, failures[robot], layout)))) {
      routed[robot] = true;
      queue.pop_front();
      continue;
    }
    if (failures[robot] == 0 && traveller.given.empty() && !has_lone_way(robot)) return robot;
    const auto grace = static_cast<Millis>(2000U << std::min(++failures[robot], 6U));
    for (const RobotId other : evictees(robot, failures[robot], grace)) {
      if (!routed[other]) continue;
      routed[other] = false;
      withdraw(other, static_cast<Millis>(random_.below(2000U << std::min(failures[other], 6U))));
      queue.push_back(other);
    }
    withdraw(robot, grace);
  }
  timetable_.retime({});
  return std::nullopt;
}

/// Those that run over its start early or park in its way, and after more failures, more that cross its way.
std::vector<RobotId> Router::evictees(RobotId robot, unsigned failures, Millis grace) {
  const Traveller& traveller = timetable_[robot];
  const std::vector<Stop> way =
      !traveller.given.empty() && failures <= 3 ? traveller.given : ghost_route(robot, {.goal = traveller.target});
  std::vector<RobotId> robots;
  for (const Stop& stop : way) {
    timetable_.claims()->at(stop.place, traveller.radius_m, [&](Resource resource) {
      for (const Timetable::Hold& hold : timetable_.holds(resource)) {
        const bool runs_over = &stop == way.data() && hold.start < grace;
        if (runs_over || hold.end == kForever || random_.below(20 * way.size()) + 2 < failures)
          robots.push_back(hold.robot);
      }
    });
  }
  return robots;
}
}  // namespace ktpg
