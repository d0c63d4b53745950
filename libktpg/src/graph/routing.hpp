#pragma once
#include <optional>
#include <variant>

#include "graph/claims.hpp"
#include "ktpg/model/plan.hpp"

namespace ktpg {
struct Path {
  WaypointNumber first = 0;
  std::vector<PlaceId> places;  ///< Empty for a robot that is not on the floor.
  double radius_m = 0;

  [[nodiscard]] WaypointNumber last() const { return first + static_cast<WaypointNumber>(places.size()) - 1; }
};

/// Routes and their passing order. Each entry of `order` is the next move of that robot. If the moves can be made
/// one at a time, in that order, the graph that they imply has no cycle and leads no robot into another.
struct Routing {
  std::vector<Path> paths;
  std::vector<RobotId> order;
};

/// A Type-2 edge: `leader` must have reached its waypoint `release`.
struct Gate {
  RobotId leader = kNone;
  WaypointNumber release = 0;
};

/// `robot` cannot get to `place`, because of `other`.
struct Clash {
  RobotId robot;
  RobotId other;
  PlaceId place;
};

/// Makes the moves one at a time, calling on_gate(robot, gate) for each edge into a move and then
/// on_move(robot, index into its path). Stops at the first move whose space is taken.
template <typename OnGate, typename OnMove>
std::optional<Clash> replay(const Claims& claims, const Routing& routing, const OnGate& on_gate,
                            const OnMove& on_move) {
  std::vector<Gate> holders(claims.resource_count());
  std::vector<WaypointNumber> at(routing.paths.size());
  std::optional<Clash> clash;
  const auto take = [&](RobotId robot, PlaceId place, Resource resource, WaypointNumber release) {
    const Gate holder = std::exchange(holders[resource], {robot, release});
    if (holder.leader == kNone || holder.leader == robot) return;
    if (at[holder.leader] < holder.release) clash = {robot, holder.leader, place};
    on_gate(robot, holder);
  };
  for (RobotId robot = 0; robot < at.size(); ++robot) {
    const Path& path = routing.paths[robot];
    at[robot] = path.first;
    if (path.places.empty()) continue;
    claims.at(path.places[0], path.radius_m,
              [&](Resource resource) { take(robot, path.places[0], resource, path.first + 1); });
  }
  for (auto move = routing.order.begin(); !clash && move != routing.order.end(); ++move) {
    const Path& path = routing.paths[*move];
    const WaypointNumber number = ++at[*move];
    const std::size_t index = number - path.first;
    claims.of_move(path.places[index - 1], path.places[index], path.radius_m,
                   [&](Resource resource, unsigned kept) { take(*move, path.places[index], resource, number + kept); });
    on_move(*move, index);
  }
  return clash;
}

[[nodiscard]] std::optional<Clash> find_clash(const Claims& claims, const Routing& routing);

/// The plan's routes in the plan's passing order, or one link of a ring of robots that wait for each other in it.
[[nodiscard]] std::variant<Routing, Clash> routing_of(const Claims& claims, const Plan& plan);

[[nodiscard]] double largest_radius_m(const Plan& plan);
}  // namespace ktpg
