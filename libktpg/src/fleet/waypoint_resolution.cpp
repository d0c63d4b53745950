#include "fleet/waypoint_resolution.hpp"

namespace ktpg {
namespace {
using WaypointNumbers = std::map<RobotId, WaypointNumber>;

/// For each robot, the last visit to its place that its leaders' positions allow.
WaypointNumbers find_latest_visits(const Fleet& fleet, const std::map<RobotId, Report>& reports) {
  WaypointNumbers numbers;
  for (const auto& [robot, report] : reports) numbers[robot] = fleet.tpg[robot].granted;
  const auto is_shut = [&](Gate gate) {
    const auto leader = numbers.find(gate.leader);
    return leader == numbers.end() ? !fleet.tpg.is_open(gate) : leader->second < gate.release;
  };
  for (bool lowered = true; std::exchange(lowered, false);) {
    for (auto own = numbers.begin(); own != numbers.end();) {
      const Route& route = fleet.tpg[own->first];
      const PlaceId place = reports.at(own->first).place;
      WaypointNumber found = route[route.reached].place == place ? route.reached : kNone;
      bool doubtful = false;
      for (WaypointNumber k = route.reached + 1; k <= own->second; ++k) {
        bool impossible = false;
        for (const Gate gate : route.gates_into(k)) {
          if (!is_shut(gate)) continue;
          (fleet.members[gate.leader].confirmed || numbers.contains(gate.leader) ? impossible : doubtful) = true;
        }
        if (impossible) break;
        if (route[k].place == place) found = doubtful ? kNone : k;
      }
      lowered = lowered || found != own->second;
      own->second = found;
      own = found == kNone ? numbers.erase(own) : std::next(own);
    }
  }
  return numbers;
}

/// The Type-2 edges into the waypoints of `route` after the last reported one, up to `last`.
std::span<const Gate> get_edges_up_to(const Route& route, WaypointNumber last) {
  return {route.gates.data() + route[route.reached].gates_end, route.gates.data() + route[last].gates_end};
}

/// For each robot of `latest`, the first visit to the same place that its followers' positions allow.
WaypointNumbers find_earliest_visits(const Fleet& fleet, const WaypointNumbers& latest) {
  // `latest` satisfies every edge, so the search ends there at the latest.
  const auto find_visit = [&](RobotId robot, WaypointNumber number) {
    const Route& route = fleet.tpg[robot];
    while (route[number].place != route[latest.at(robot)].place) ++number;
    return number;
  };
  WaypointNumbers earliest;
  for (const auto& [robot, number] : latest) earliest[robot] = find_visit(robot, fleet.tpg[robot].reached);
  for (bool has_changed = earliest != latest; has_changed;) {
    has_changed = false;
    for (const auto& [robot, number] : earliest) {
      for (const Gate edge : get_edges_up_to(fleet.tpg[robot], number)) {
        const auto leader = earliest.find(edge.leader);
        if (leader == earliest.end() || leader->second >= edge.release) continue;
        leader->second = find_visit(edge.leader, edge.release);
        has_changed = true;
      }
    }
  }
  return earliest;
}
}  // namespace

WaypointNumbers resolve_waypoint_numbers(const Fleet& fleet, const std::map<RobotId, Report>& reports) {
  const WaypointNumbers latest = find_latest_visits(fleet, reports);
  WaypointNumbers numbers = find_earliest_visits(fleet, latest);
  // A follower that has not answered may hold authority that rests on a later visit.
  for (bool has_changed = numbers != latest; has_changed;) {
    has_changed = false;
    for (RobotId follower = 0; follower < fleet.size(); ++follower) {
      if (!fleet.members[follower].uncertain || numbers.contains(follower)) continue;
      const Route& route = fleet.tpg[follower];
      for (const Gate edge : get_edges_up_to(route, latest.contains(follower) ? latest.at(follower) : route.granted)) {
        const auto leader = numbers.find(edge.leader);
        if (leader == numbers.end() || leader->second >= edge.release || latest.at(edge.leader) < edge.release)
          continue;
        numbers.erase(leader);
        has_changed = true;
      }
    }
  }
  return numbers;
}
}  // namespace ktpg
