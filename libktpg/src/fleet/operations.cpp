// What an operator can do to a running fleet, apart from submitting a plan.
#include <fmt/format.h>

#include "fleet/parts.hpp"
#include "ktpg/model/error.hpp"
#include "route/snapshot.hpp"

namespace ktpg {
namespace {
constexpr std::size_t kMaxQueuedGoals = 10'000;
constexpr double kMaxDwellSeconds = 7 * 86'400;

void require_place(const Fleet& fleet, PlaceId place) {
  if (place >= fleet.layout->place_count()) throw InputError(fmt::format("the layout has no place number {}", place));
}

/// Throws InputError unless `robot` is misplaced, and was found on or beside `place`.
void require_found_at(const Fleet& fleet, RobotId robot, PlaceId place) {
  const Member& member = fleet.members[robot];
  if (!member.misplaced || member.fenced.empty())
    throw InputError(fmt::format("there already is a robot {}", member.name));
  if (std::ranges::find(member.fenced, place) == member.fenced.end()) {
    throw InputError(fmt::format("robot {} was found at {}, not at {}; add it there, or remove it first", member.name,
                                 fleet.layout->place_name(member.fenced[0]), fleet.layout->place_name(place)));
  }
}
}  // namespace

void Coordinator::Parts::require_robot(RobotId robot) const {
  require_live();
  if (robot >= fleet.size()) throw InputError(fmt::format("there is no robot number {}", robot));
  if (fleet.is_removed(robot)) throw InputError(fmt::format("robot {} has been removed", fleet.members[robot].name));
}

void Coordinator::Parts::require_live() const {
  if (!fleet.options.guard) throw InputError("a running fleet can only be changed with the guard on");
}

void Coordinator::Parts::touch() {
  touched = true;
  ++fleet.revision;
  ++fleet.change_count;
}

void Coordinator::Parts::enrol(RobotId robot, Member member) {
  fleet.members.resize(fleet.size());
  member.route_revision += fleet.members[robot].route_revision;
  member.troubled_s = member.goal_since_s = fleet.now_s;
  fleet.ids[member.name] = robot;
  fleet.members[robot] = std::move(member);
  guard.greet(robot);
}

void Coordinator::Parts::release_robot(RobotId robot) {
  fleet.cancel_tasks(robot);
  fleet.pending_specs.erase(robot);
  tracker.unfence(robot);
}

TaskId Coordinator::go_to(RobotId robot, PlaceId place, double dwell_s) {
  Fleet& fleet = parts_->fleet;
  parts_->require_robot(robot);
  require_place(fleet, place);
  Member& member = fleet.members[robot];
  if (!(dwell_s >= 0 && dwell_s <= kMaxDwellSeconds)) {
    throw InputError(fmt::format("the dwell time is {} s; it must be from 0 to {} s", dwell_s, kMaxDwellSeconds));
  }
  if (member.goals.size() >= kMaxQueuedGoals) {
    throw InputError(
        fmt::format("robot {} already has {} goals queued, which is the limit", member.name, kMaxQueuedGoals));
  }
  const Route& route = fleet.tpg[robot];
  const PlaceId from = member.goals.empty() ? route.nodes.back().place : member.goals.back().place;
  if (!fleet.layout->leads(from, place, route.vehicle)) {
    throw InputError(fmt::format("no lanes that robot {} may use lead from {} to {}", member.name,
                                 fleet.layout->place_name(from), fleet.layout->place_name(place)));
  }
  const TaskId task = fleet.next_task++;
  if (!member.has_work()) member.goal_since_s = kInfinity;
  member.goals.push_back({task, place, dwell_s});
  fleet.open_tasks[task] = 1;
  if (!std::exchange(member.busy, true)) ++fleet.busy_robots;
  parts_->guard.wake(robot);
  parts_->touch();
  return task;
}

void Coordinator::hold(RobotId robot) {
  Parts& parts = *parts_;
  parts.require_robot(robot);
  Member& member = parts.fleet.members[robot];
  member.held = true;
  if (!member.uncertain) parts.guard.recall(robot, parts.fleet.tpg[robot].reached);
  parts.tracker.note_upset();
  parts.touch();
}

void Coordinator::resume(RobotId robot) {
  Parts& parts = *parts_;
  parts.require_robot(robot);
  parts.fleet.members[robot].held = false;
  parts.guard.wake(robot);
  parts.tracker.note_upset();
  parts.touch();
}

void Coordinator::cancel(RobotId robot) {
  Parts& parts = *parts_;
  parts.require_robot(robot);
  parts.fleet.cancel_tasks(robot);
  parts.fleet.members[robot].cancelling = true;

  parts.reorderer.discard();
  parts.guard.wake(robot);
  parts.touch();
}

void Coordinator::block(PlaceId place) {
  Fleet& fleet = parts_->fleet;
  parts_->require_live();
  require_place(fleet, place);
  if (std::ranges::find(fleet.blocked, place) == fleet.blocked.end()) fleet.blocked.push_back(place);
  parts_->tracker.on_closures_changed();
  parts_->touch();
}

void Coordinator::unblock(PlaceId place) {
  Fleet& fleet = parts_->fleet;
  parts_->require_live();
  require_place(fleet, place);
  std::erase(fleet.blocked, place);
  parts_->tracker.on_closures_changed();
  parts_->touch();
}

RobotId Coordinator::add_robot(const std::string& name, const RobotSpec& spec, PlaceId place,
                               std::optional<double> heading_rad) {
  Parts& parts = *parts_;
  Fleet& fleet = parts.fleet;
  parts.require_live();
  require_place(fleet, place);
  validate(Plan{fleet.layout, {{name, {{place}}, heading_rad, spec}}});
  const auto known = fleet.ids.find(name);
  const RobotId robot = known == fleet.ids.end() ? fleet.size() : known->second;
  const bool is_relocation = robot < fleet.size() && !fleet.is_removed(robot);
  if (is_relocation) require_found_at(fleet, robot, place);

  parts.tracker.narrow_uncertain();
  Tpg tpg = fleet.tpg;
  tpg.allow_radius(spec.radius_m);
  const Route parked = parked_route(*fleet.layout, spec, place, heading_rad);
  tpg.put(robot, {});

  Snapshot snapshot = snapshot_of(fleet, tpg);
  tpg.put(robot, parked);
  const auto refusal = [&](const Clash& clash, std::string_view why) {
    const RobotId other = clash.robot == robot ? clash.other : clash.robot;
    return InputError(fmt::format("cannot add robot {} at {}: robot {} {}", name, fleet.layout->place_name(place),
                                  fleet.members[other].name, why));
  };
  Routing routing = tpg.remaining();
  if (const auto clash = find_clash(*tpg.claims(), {routing.paths, tpg.granted_moves()}))
    throw refusal(*clash, "is there, or may be at any moment");
  if (const auto clash = find_clash(*tpg.claims(), routing)) {
    Router router(fleet.options.seed, 0);
    router.timetable().load(std::move(snapshot));
    const bool admitted = router.admit(robot, traveller_of(parked, *fleet.layout, 0));
    const auto checked = admitted ? tpg.reconcile(router.timetable().routing()) : std::nullopt;
    if (!checked) throw refusal(*clash, "has to pass there, and there is no way aside");
    routing = *checked;
  }
  Member member{.name = name};
  if (is_relocation) {
    member.held = fleet.members[robot].held;
    member.busy = fleet.members[robot].busy;
    member.alarm = fleet.members[robot].alarm;
    // The robot may stand between two places, so its fence stays until it has reported being on `place`.
    member.misplaced = true;
    member.fenced = fleet.members[robot].fenced;
    parts.release_robot(robot);
  }
  fleet.tpg = std::move(tpg);
  parts.enrol(robot, std::move(member));
  fleet.update_closed();
  fleet.adopt(routing);
  parts.reorderer.discard();
  parts.tracker.note_upset();
  parts.touch();
  return robot;
}

void Coordinator::remove_robot(RobotId robot) {
  Parts& parts = *parts_;
  Fleet& fleet = parts.fleet;
  parts.require_robot(robot);
  Member& member = fleet.members[robot];
  if (fleet.tpg[robot].granted > fleet.tpg[robot].reached && alarm_of(member) == Activity::kIdle) {
    throw InputError(fmt::format("robot {} is driving; hold it, and take it off the floor first", member.name));
  }
  parts.release_robot(robot);
  parts.guard.halt(robot);
  fleet.tpg.put(robot, {});
  member = {.name = member.name, .route_revision = member.route_revision, .busy = member.busy, .confirmed = true};
  fleet.adopt(fleet.tpg.remaining());
  parts.reorderer.discard();
  parts.touch();
}
}  // namespace ktpg
