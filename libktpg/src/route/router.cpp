#include "route/router.hpp"

namespace ktpg {
Millis Router::getaway(RobotId robot, Millis grace) const {
  const Traveller& traveller = timetable_[robot];
  const Pace pace(traveller.limits, false);
  const double seconds = traveller.limits.half_turn_s + pace.braking_loss_s() + pace.launch_loss_s(0);
  return std::max(0, traveller.stops[traveller.frozen].arrive) + grace + to_millis(seconds);
}

void Router::withdraw(RobotId robot, Millis grace) {
  Traveller& traveller = timetable_[robot];
  const Stop& last = traveller.stops[traveller.frozen];
  Millis until = getaway(robot, grace);
  timetable_.lift(robot);
  timetable_.claims()->at(last.place, traveller.radius_m, [&](Resource resource) {
    const auto later = timetable_.holds_after(resource, last.claim);
    if (!later.empty()) until = std::min(until, later.front().start);
  });
  traveller.stops.resize(traveller.frozen + 1);
  timetable_.place(robot, until);
}

void Router::replace(RobotId robot, std::vector<Stop> stops) {
  timetable_.lift(robot);
  timetable_[robot].stops = std::move(stops);
  timetable_.place(robot);
}

bool Router::reinsert(RobotId robot, const Request& request) {
  auto stops = search_.find(robot, request);
  if (stops) replace(robot, std::move(*stops));
  return stops.has_value();
}

void Router::roll_back(std::span<Saved> saved) {
  for (const Saved& own : saved) timetable_.lift(own.robot);
  for (Saved& own : saved) {
    timetable_[own.robot].stops.swap(own.stops);
    timetable_.place(own.robot);
  }
}
}  // namespace ktpg
