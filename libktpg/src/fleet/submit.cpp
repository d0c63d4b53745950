// Appending a plan to what the fleet is already doing.
#include <fmt/format.h>

#include "fleet/parts.hpp"
#include "ktpg/model/error.hpp"
#include "route/runnable.hpp"

namespace ktpg {
namespace {
/// Each of the plan's robots' id in `tpg`, to which those that are new are added.
std::vector<RobotId> join(const Plan& plan, const Fleet& fleet, Tpg& tpg) {
  std::vector<RobotId> ids;
  for (const RobotPlan& robot : plan.robots) {
    const auto known = fleet.ids.find(robot.name);
    const RobotId id = ids.emplace_back(known == fleet.ids.end() ? tpg.size() : known->second);
    const PlaceId start = robot.visits[0].place;
    if (id >= fleet.size() || fleet.is_removed(id)) {
      tpg.put(id, parked_route(*fleet.layout, robot.spec, start, robot.heading_rad));
    } else if (!fleet.members[id].goals.empty() || fleet.members[id].cancelling) {
      throw InputError(fmt::format("robot {} still has goals, or is being cancelled; wait for that first", robot.name));
    } else if (tpg[id].nodes.back().place != start) {
      throw InputError(fmt::format("the plan starts robot {} at {}, but its present route ends at {}", robot.name,
                                   fleet.layout->place_name(start),
                                   fleet.layout->place_name(tpg[id].nodes.back().place)));
    }
  }
  return ids;
}

/// The places where a parked robot could be in the way of `routing`.
std::vector<bool> places_needed(const Claims& claims, const Routing& routing) {
  std::vector<bool> used(claims.resource_count());
  for (const Path& path : routing.paths) {
    for (std::size_t k = 1; k < path.places.size(); ++k) {
      claims.of_move(path.places[k - 1], path.places[k], path.radius_m,
                     [&](Resource resource, unsigned) { used[resource] = true; });
    }
  }
  std::vector<bool> needed(claims.layout().place_count());
  for (PlaceId place = 0; place < needed.size(); ++place) {
    claims.at(place, claims.largest_radius_m(),
              [&](Resource resource) { needed[place] = needed[place] || used[resource]; });
  }
  return needed;
}

/// What is left of `tpg`, with the idle robots that are not among `ids` sent out of the way of `addition`.
Routing clear_the_way(const Fleet& fleet, const Tpg& tpg, std::span<const RobotId> ids, const Routing& addition) {
  if (ids.size() == tpg.size()) return tpg.remaining();
  const std::vector<bool> needed = places_needed(*tpg.claims(), addition);
  Snapshot snapshot = snapshot_of(fleet, tpg);
  for (const RobotId robot : ids) snapshot.travellers[robot].movable = false;
  Router router(fleet.options.seed, 0);
  Timetable& timetable = router.timetable();
  timetable.load(std::move(snapshot));
  for (RobotId robot = 0; robot < tpg.size(); ++robot) {
    // One that cannot be moved shows up as a clash, if it really is in the way.
    if (timetable[robot].movable && needed[timetable[robot].stops.back().place])
      static_cast<void>(router.park(robot, needed));
  }
  std::optional<Routing> checked = tpg.reconcile(timetable.routing());
  return checked ? std::move(*checked) : tpg.remaining();
}

void note_detour(Member& member, const Route& route, WaypointNumber start, std::span<const Visit> visits) {
  const std::span<const Node> nodes = std::span(route.nodes).subspan(start - route.first);
  const auto [node, visit] = std::ranges::mismatch(nodes, visits, {}, &Node::place, &Visit::place);
  if (node == nodes.end() && visit == visits.end()) return;
  member.given.assign(visit - 1, visits.end());
  member.given_first = start + static_cast<WaypointNumber>(node - nodes.begin()) - 1;
}
}  // namespace

TaskId Coordinator::submit(const Plan& plan) {
  Fleet& fleet = parts_->fleet;
  parts_->require_live();
  if (plan.layout != fleet.layout) throw InputError("the plan is not on the fleet's layout");
  if (plan.robots.empty()) throw InputError("the plan has no robots");
  Plan own = plan;
  for (RobotPlan& robot : own.robots) {
    if (const auto known = find_robot(robot.name)) robot.spec = fleet.tpg[*known].spec;
  }
  parts_->tracker.narrow_uncertain();
  return parts_->take_plan(own, false);
}

TaskId Coordinator::Parts::take_plan(const Plan& plan, bool at_start) {
  const std::vector<Rotation> rotations = validate(plan);
  Tpg tpg = fleet.tpg;
  tpg.allow_radius(largest_radius_m(plan));
  const Runnable runnable =
      make_runnable(plan, rotations, parked_fleet(plan, tpg.claims(), tpg.guard()), fleet.options);
  const std::vector<RobotId> ids = join(plan, fleet, tpg);
  const auto require_clear = [&](const Routing& routing) {
    const auto clash = at_start ? std::nullopt : find_clash(*tpg.claims(), routing);
    if (!clash) return;
    const auto name = [&](RobotId robot) {
      return robot < fleet.size() ? fleet.members[robot].name
                                  : plan.robots[std::ranges::find(ids, robot) - ids.begin()].name;
    };
    throw InputError(fmt::format("robot {} needs {}, where robot {} is parked, or will be, and cannot be moved aside",
                                 name(clash->robot), fleet.layout->place_name(clash->place), name(clash->other)));
  };
  require_clear(tpg.remaining());
  Routing routing = clear_the_way(fleet, tpg, ids, runnable.routing);
  std::vector<WaypointNumber> starts;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    Path& path = routing.paths[ids[index]];
    starts.push_back(path.last());
    const auto& places = runnable.routing.paths[index].places;
    path.places.insert(path.places.end(), places.begin() + 1, places.end());
  }
  routing.order.reserve(routing.order.size() + runnable.routing.order.size());
  for (const RobotId index : runnable.routing.order) routing.order.push_back(ids[index]);
  require_clear(routing);

  std::vector<bool> is_new;
  is_new.reserve(ids.size());
  for (const RobotId robot : ids) is_new.push_back(robot >= fleet.size() || fleet.is_removed(robot));
  fleet.tpg = std::move(tpg);
  const TaskId task = fleet.next_task++;
  fleet.open_tasks[task] = ids.size();
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (is_new[index]) enrol(ids[index], {.name = plan.robots[index].name});
    fleet.members[ids[index]].plans.push_back(task);
  }
  fleet.update_closed();
  fleet.adopt(routing);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    note_detour(fleet.members[ids[index]], fleet.tpg[ids[index]], starts[index], plan.robots[index].visits);
    settle(ids[index]);
  }
  fleet.counts.rotations += runnable.rotations;
  if (!at_start) reorderer.discard();
  reorderer.on_plan(at_start);
  touch();
  return task;
}
}  // namespace ktpg
