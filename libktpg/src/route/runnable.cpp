#include "route/runnable.hpp"

#include <fmt/format.h>

#include "ktpg/model/error.hpp"
#include "route/conflict_repair.hpp"
#include "route/rotations.hpp"
#include "route/skipped_waypoints.hpp"
#include "route/snapshot.hpp"

namespace ktpg {
namespace {
constexpr std::size_t kEstimateBytes = std::size_t{64} << 20U;
/// Swaps nearly always succeed, so the search for a cheaper repair is short.
constexpr std::size_t kWorkBeforeSwaps = 300'000;

std::string describe(const Plan& plan, Clash clash) {
  return fmt::format("robot {} cannot get to {} without touching robot {}", plan.robots[clash.robot].name,
                     plan.layout->place_name(clash.place), plan.robots[clash.other].name);
}

std::string describe_deadlock(const Plan& plan, const Rotation& rotation) {
  return describe(plan, rotation) + ", in which each would wait for the next";
}

std::optional<Routing> route_afresh(const Plan& plan, const Tpg& parked, std::uint64_t seed) {
  Snapshot snapshot = snapshot_of(parked, 0);
  for (RobotId robot = 0; robot < parked.size(); ++robot) {
    snapshot.travellers[robot].given = stops_of(parked[robot], plan.robots[robot].visits, parked);
    snapshot.travellers[robot].target = plan.robots[robot].visits.back().place;
  }
  Router router(seed, kEstimateBytes);
  router.timetable().load(std::move(snapshot));
  if (router.route_all()) return std::nullopt;
  return router.timetable().routing();
}

std::string describe_deadlock(const Plan& plan, const Deadlock& deadlock) {
  if (!deadlock.is_cycle) {
    return fmt::format("{}, which has parked on {}",
                       describe(plan, Clash{deadlock.robots[0], deadlock.robots[1], deadlock.vertices[0]}),
                       plan.layout->place_name(deadlock.vertices[1]));
  }
  std::vector<std::string> names;
  std::vector<std::string> vertices;
  for (std::size_t index = 0; index < deadlock.robots.size(); ++index) {
    names.push_back(plan.robots[deadlock.robots[index]].name);
    vertices.push_back("(" + plan.layout->place_name(deadlock.vertices[index]) + ")");
  }
  return fmt::format("robots {} form a cycle in the plan's order, in which each would wait for the next to enter {}",
                     fmt::join(names, ", "), fmt::join(vertices, " "));
}

/// Describes `deadlock` as one of `rotations` if it is one, since that names the step too.
std::string describe_cause(const Plan& plan, std::span<const Rotation> rotations, const Deadlock& deadlock) {
  const auto rotation = std::ranges::find_if(rotations, [&](const Rotation& candidate) {
    return std::ranges::is_permutation(candidate.robots, deadlock.robots) &&
           std::ranges::is_permutation(candidate.places, deadlock.vertices);
  });
  return rotation == rotations.end() ? describe_deadlock(plan, deadlock) : describe_deadlock(plan, *rotation);
}

/// Tries the repairs that only insert moves, the cheapest first. Adds to `serialized` the swaps that it tries.
std::variant<Routing, Deadlock> repair_by_insertion(const Claims& claims, Plan& serialized, std::uint64_t seed) {
  const std::vector<Rotation> rotations = validate(serialized);
  if (!rotations.empty()) {
    auto repaired = repair_conflicts(claims, serialized, {.max_stalled_work = kWorkBeforeSwaps, .seed = seed});
    if (std::holds_alternative<Routing>(repaired)) return repaired;
    serialized = serialize_rotations(serialized, rotations, RotationRepair::kSwaps);
  }
  return repair_conflicts(claims, serialized, {.seed = seed});
}

/// Throws InputError, naming the deadlock, if no repair is found that skips few enough waypoints.
Routing repair_plan(const Plan& plan, std::span<const Rotation> rotations, const Tpg& parked, const Options& options) {
  const Claims& claims = *parked.claims();
  Plan serialized = serialize_rotations(plan, rotations, RotationRepair::kShort);
  auto inserted = repair_by_insertion(claims, serialized, options.seed);
  if (auto* routing = std::get_if<Routing>(&inserted)) return std::move(*routing);

  const bool keeps_routes = options.routes == Freedom::kKeep;
  const std::size_t max_skipped_count =
      keeps_routes ? get_max_skipped_count(plan) : std::numeric_limits<std::size_t>::max();
  std::vector<Routing> candidates;
  if (max_skipped_count > 0) {
    auto skipping =
        repair_conflicts(claims, serialized, {.max_skipped_count = max_skipped_count, .seed = options.seed});
    if (auto* routing = std::get_if<Routing>(&skipping)) candidates.push_back(std::move(*routing));
  }
  if (auto routing = route_afresh(plan, parked, options.seed)) candidates.push_back(std::move(*routing));
  const auto count_skipped = [&](const Routing& routing) { return count_skipped_waypoints(plan, routing); };
  const auto best = std::ranges::min_element(candidates, {}, count_skipped);
  if (best != candidates.end() && count_skipped(*best) <= max_skipped_count) return std::move(*best);
  throw InputError(
      fmt::format("{}; no other order or detour was found{}, though a map with more free places may allow one",
                  describe_cause(plan, rotations, std::get<Deadlock>(inserted)),
                  keeps_routes ? " that visits at least 99 % of the plan's waypoints in order" : ""));
}
}  // namespace

void require_room_to_stand(const Plan& plan, const Claims& claims) {
  for (const bool at_goals : {false, true}) {
    Routing standing;
    for (const RobotPlan& robot : plan.robots) {
      const Visit& visit = at_goals ? robot.visits.back() : robot.visits.front();
      standing.paths.push_back({.places = {visit.place}, .radius_m = robot.spec.radius_m});
    }
    if (const auto clash = find_clash(claims, standing)) {
      throw InputError(fmt::format("robots {} and {} cannot both {} at {}: they would touch",
                                   plan.robots[clash->other].name, plan.robots[clash->robot].name,
                                   at_goals ? "end" : "start", plan.layout->place_name(clash->place)));
    }
  }
}

Runnable make_runnable(const Plan& plan, std::span<const Rotation> rotations, const Tpg& parked,
                       const Options& options) {
  const Claims& claims = *parked.claims();
  std::string fault;
  if (rotations.empty()) {
    auto routing = routing_of(claims, plan);
    if (auto* found = std::get_if<Routing>(&routing)) return {std::move(*found)};
    fault = describe(plan, std::get<Clash>(routing)) + " in the plan's order";
  } else {
    fault = describe_deadlock(plan, rotations.front());
  }
  require_room_to_stand(plan, claims);
  if (options.order == Freedom::kKeep) throw InputError(fault + "; let the order be optimised to have this repaired");
  return {repair_plan(plan, rotations, parked, options), rotations.size()};
}
}  // namespace ktpg
