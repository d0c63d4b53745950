#include <fmt/format.h>

#include "fleet/parts.hpp"
#include "ktpg/model/error.hpp"

namespace ktpg {
namespace {
[[noreturn]] void refuse(std::string_view robot, std::string_view fault) {
  throw InputError(fmt::format("the saved fleet is inconsistent: robot {} {}", robot, fault));
}

Path checked_path(const Layout& layout, const SavedRobot& saved) {
  Path path{.first = saved.first, .radius_m = saved.spec.radius_m};
  if (saved.removed) return path;
  validate(saved.spec, saved.name);
  if (saved.route.empty() || saved.first > kMaxWaypointNumber) refuse(saved.name, "has no position");
  if (std::ranges::any_of(saved.fenced, [&](PlaceId place) { return place >= layout.place_count(); })) {
    refuse(saved.name, "was found on a place that is not on the layout");
  }
  const VehicleMask vehicle = layout.vehicle_mask(saved.spec.vehicle_type);
  for (const SavedWaypoint& waypoint : saved.route) {
    if (waypoint.place >= layout.place_count() ||
        (!path.places.empty() && !layout.find_lane(path.places.back(), waypoint.place, vehicle))) {
      refuse(saved.name, "has a route that is not on the layout");
    }
    path.places.push_back(waypoint.place);
  }
  for (const Goal& goal : saved.goals) {
    if (goal.place >= layout.place_count() || !(goal.dwell_s >= 0))
      refuse(saved.name, "has a goal that is not on the layout");
  }
  return path;
}

Routing checked_routing(const Layout& layout, const FleetState& state) {
  Routing routing;
  std::vector<std::pair<std::uint32_t, RobotId>> moves;
  for (RobotId robot = 0; robot < state.robots.size(); ++robot) {
    const SavedRobot& saved = state.robots[robot];
    routing.paths.push_back(checked_path(layout, saved));
    for (std::size_t k = 1; !saved.removed && k < saved.route.size(); ++k)
      moves.emplace_back(saved.route[k].rank, robot);
  }
  std::ranges::sort(moves);
  for (const auto& [rank, robot] : moves) routing.order.push_back(robot);
  return routing;
}
}  // namespace

FleetState Coordinator::save() const {
  const Fleet& fleet = parts_->fleet;
  FleetState state{.blocked = fleet.blocked, .next_task = fleet.next_task};
  for (RobotId robot = 0; robot < fleet.size(); ++robot) {
    const Member& member = fleet.members[robot];
    const Route& route = fleet.tpg[robot];
    SavedRobot& saved = state.robots.emplace_back(SavedRobot{.name = member.name,
                                                             .spec = route.spec,
                                                             .removed = fleet.is_removed(robot),
                                                             .held = member.held,
                                                             .first = route.reached,
                                                             .route_revision = member.route_revision,
                                                             .fenced = member.fenced,
                                                             .plans = member.plans,
                                                             .goals = {member.goals.begin(), member.goals.end()}});
    if (saved.removed) continue;
    saved.facing = route.facing_at(*fleet.layout, route.reached);
    saved.route.reserve(route.last() - route.reached + 1);
    saved.route.push_back({route[route.reached].place});
  }
  std::uint32_t rank = 0;
  fleet.tpg.for_each_move([&](RobotId robot, WaypointNumber number) {
    state.robots[robot].route.push_back({fleet.tpg[robot][number].place, ++rank});
  });
  return state;
}

Coordinator::Coordinator(std::shared_ptr<const Layout> layout, const FleetState& state, const Options& options,
                         std::uint32_t generation, Micros now)
    : parts_(std::make_unique<Parts>(std::move(layout), options, generation)) {
  Parts& parts = *parts_;
  Fleet& fleet = parts.fleet;
  if (!fleet.options.guard) throw InputError("a run without the guard cannot be carried on: its profiles are lost");
  parts.set_time(now);
  const Routing routing = checked_routing(*fleet.layout, state);
  double radius_m = 0;
  for (const SavedRobot& saved : state.robots) radius_m = std::max(radius_m, saved.removed ? 0 : saved.spec.radius_m);
  fleet.tpg.allow_radius(radius_m);
  if (const auto clash = find_clash(*fleet.tpg.claims(), routing)) {
    refuse(state.robots[clash->robot].name, "has a route that leads into robot " + state.robots[clash->other].name);
  }
  if (std::ranges::any_of(state.blocked, [&](PlaceId place) { return place >= fleet.layout->place_count(); })) {
    throw InputError("the saved fleet is inconsistent: a blocked place is not on the layout");
  }
  fleet.blocked = state.blocked;
  fleet.next_task = state.next_task;

  for (RobotId robot = 0; robot < state.robots.size(); ++robot) {
    const SavedRobot& saved = state.robots[robot];
    if (fleet.ids.contains(saved.name)) refuse(saved.name, "is there twice");
    Route route;
    Member member{.name = saved.name, .route_revision = saved.route_revision, .confirmed = saved.removed};
    if (!saved.removed) {
      route = parked_route(*fleet.layout, saved.spec, saved.route[0].place, std::nullopt);
      route.facing = saved.facing;
      route.first = route.reached = route.profiled = saved.first;
      route.granted = routing.paths[robot].last();
      member.plans = saved.plans;
      member.goals.assign(saved.goals.begin(), saved.goals.end());
      member.held = saved.held;
      member.fenced = saved.fenced;
      member.misplaced = !saved.fenced.empty();
      member.fresh = false;
      member.uncertain = true;
    }
    for (const TaskId task : member.plans) ++fleet.open_tasks[task];
    for (const Goal& goal : member.goals) ++fleet.open_tasks[goal.task];
    fleet.tpg.put(robot, std::move(route));
    parts.enrol(robot, std::move(member));
  }
  fleet.update_closed();
  fleet.adopt(routing);
  for (RobotId robot = 0; robot < fleet.size(); ++robot) {
    // A route with no work behind it may be what is left of a cancelled one.
    fleet.members[robot].cancelling = !fleet.members[robot].has_work() && !fleet.tpg[robot].is_driven();
    parts.settle(robot);
  }
}

void Coordinator::begin_verification(std::uint32_t sequence_offset) {
  parts_->fleet.is_verifying = true;
  parts_->guard.halt_all(sequence_offset);
  parts_->touched = true;
}

std::optional<RobotId> Coordinator::find_unverified_robot() const {
  if (!parts_->fleet.is_verifying) return std::nullopt;
  const std::vector<Member>& members = parts_->fleet.members;
  const auto member = std::ranges::find_if(members, [](const Member& own) { return own.uncertain || !own.confirmed; });
  if (member == members.end()) return std::nullopt;
  return static_cast<RobotId>(member - members.begin());
}

void Coordinator::end_verification() {
  Fleet& fleet = parts_->fleet;
  if (const auto robot = find_unverified_robot()) {
    throw InputError(fmt::format("cannot end the verification: robot {} has not confirmed its position",
                                 fleet.members[*robot].name));
  }
  fleet.is_verifying = false;
  fleet.graph_changed = parts_->touched = true;
}
}  // namespace ktpg
