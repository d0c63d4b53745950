#include "fleet/fleet.hpp"

#include "ktpg/model/error.hpp"

namespace ktpg {
namespace {
Options checked(Options options) {
  validate(options);
  // ADG is nothing but the guard.
  if (options.method == Method::kAdg || options.method == Method::kContinuousAdg) options.guard = true;
  return options;
}

std::shared_ptr<const Layout> checked(std::shared_ptr<const Layout> layout) {
  if (!layout) throw InputError("a fleet needs a layout");
  return layout;
}
}  // namespace

Fleet::Fleet(std::shared_ptr<const Layout> floor, const Options& given, std::uint32_t own_generation)
    : layout(checked(std::move(floor))),
      options(checked(given)),
      generation(own_generation),
      tpg(std::make_shared<Claims>(layout, 0), options.guard) {}

PlaceId Fleet::target(RobotId robot) const {
  const Member& member = members[robot];
  if (!member.plans.empty()) return tpg[robot].nodes.back().place;
  return member.goals.empty() ? kNone : member.goals.front().place;
}

bool Fleet::needs_route(RobotId robot) const {
  return members[robot].has_work() && target(robot) != tpg[robot].nodes.back().place;
}

PlaceId Fleet::find_blocking_place(const Route& route, WaypointNumber number) const {
  PlaceId place = kNone;
  const double radius_m = route.spec.radius_m;
  tpg.claims()->of_move(route[number - 1].place, route[number].place, radius_m, [&](Resource resource, unsigned) {
    const Closure* const closure = find_closure(closed, resource, radius_m);
    if (closure != nullptr) place = closure->place;
  });
  return place;
}

void Fleet::adopt(const Routing& routing) {
  for (const RobotId robot : tpg.assign(routing)) {
    ++members[robot].route_revision;
    members[robot].given.clear();
  }
  graph_changed = true;
  ++revision;
}

void Fleet::update_closed() {
  closed.clear();
  for (const PlaceId place : blocked) {
    closed.push_back({place, 0, place});
    tpg.claims()->for_each_nearby_pair(place, [&](Resource resource, double gap_m) {
      closed.push_back({resource, gap_m, place});
    });
  }
  for (RobotId robot = 0; robot < size(); ++robot) {
    for (const PlaceId place : members[robot].fenced) {
      tpg.claims()->at(place, tpg[robot].spec.radius_m, [&](Resource resource) {
        closed.push_back({resource, 0, place});
      });
    }
  }
  std::ranges::stable_sort(closed, {}, &Closure::resource);
}

void Fleet::close_task(RobotId robot, TaskId task, Event::Kind kind) {
  const auto open = open_tasks.find(task);
  const bool last = --open->second == 0;
  if (last) open_tasks.erase(open);
  if (last || kind == Event::Kind::kTaskCancelled) events.push_back({kind, robot, task});
  ++change_count;
  Member& member = members[robot];
  member.finished_plan = kind == Event::Kind::kTaskDone && !last ? task : 0;
  member.goal_since_s = now_s;
  member.routing_retry_s = member.routing_pause_s = 0;
  member.routing_waits_for = member.routing_waits_at = kNone;
}

double Fleet::settle_tasks(RobotId robot) {
  Member& member = members[robot];
  const Route& route = tpg[robot];
  double dwell_end_s = kInfinity;
  if (route.is_driven() && member.has_work() && member.confirmed && !member.misplaced) {
    // One robot's part of a plan is done as soon as its saved route is found driven, so that needs no new revision.
    const std::size_t open_before = open_tasks.size();
    const std::size_t goals_before = member.goals.size();
    for (const TaskId task : std::exchange(member.plans, {})) close_task(robot, task, Event::Kind::kTaskDone);
    while (!member.goals.empty() && !needs_route(robot)) {
      const double end_s = std::max(route.arrived_s, member.goal_since_s) + member.goals.front().dwell_s;
      if (end_s > now_s) {
        dwell_end_s = end_s;
        break;
      }
      close_task(robot, member.goals.front().task, Event::Kind::kTaskDone);
      member.goals.pop_front();
    }
    if (open_tasks.size() != open_before || member.goals.size() != goals_before) ++revision;
  }
  const bool busy = member.has_work() || !route.is_driven();
  if (std::exchange(member.busy, busy) != busy) busy ? ++busy_robots : --busy_robots;
  return dwell_end_s;
}

void Fleet::cancel_tasks(RobotId robot) {
  Member& member = members[robot];
  for (const TaskId task : std::exchange(member.plans, {})) close_task(robot, task, Event::Kind::kTaskCancelled);
  for (const Goal& goal : std::exchange(member.goals, {})) close_task(robot, goal.task, Event::Kind::kTaskCancelled);
  member.given.clear();
  member.finished_plan = 0;
  ++revision;
}
}  // namespace ktpg
