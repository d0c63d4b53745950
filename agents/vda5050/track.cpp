#include "agents/vda5050/track.hpp"

#include <algorithm>

namespace hakofleet::vda5050 {
using ktpg::Point;
using ktpg::WaypointNumber;

bool Track::extend(const ktpg::Command& command) {
  const WaypointNumber end = std::min(command.authority + 1, command.first + command.count);
  const auto place_of = [&](WaypointNumber number) { return command.waypoints.at(number - command.first).place; };
  bool agrees = command.first <= first;
  for (WaypointNumber number = first; agrees && number < end; ++number) {
    if (number > last()) places.push_back(place_of(number));
    agrees = (*this)[number] == place_of(number);
  }
  if (agrees) return true;
  first = std::clamp(first, command.first, command.first + command.count - 1);
  places = {place_of(first)};
  extend(command);
  return false;
}

void Track::drop_before(WaypointNumber number) {
  places.erase(places.begin(), places.begin() + (number - first));
  first = number;
}

void Track::drop_after(WaypointNumber number) { places.resize(std::min(number, last()) - first + 1); }

double Track::distance_to(const ktpg::Layout& layout, Point point, WaypointNumber from, WaypointNumber to) const {
  double least_m = distance(point, layout.position((*this)[from]));
  for (WaypointNumber number = from; number < to; ++number) {
    least_m = std::min(
        least_m, distance_to_segment(point, layout.position((*this)[number]), layout.position((*this)[number + 1])));
  }
  return least_m;
}

std::optional<Track::Spot> Track::locate(const ktpg::Layout& layout, Point point, double tolerance_m) const {
  const auto is_near = [&](WaypointNumber from, WaypointNumber to) {
    return distance_to(layout, point, from, to) <= tolerance_m;
  };
  for (WaypointNumber number = first; number <= last(); ++number) {
    if (is_near(number, number)) return Spot{number};
    if (number < last() && is_near(number, number + 1) && !is_near(number + 1, number + 1)) return Spot{number, true};
  }
  return std::nullopt;
}
}  // namespace hakofleet::vda5050
