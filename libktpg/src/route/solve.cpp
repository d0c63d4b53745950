#include "ktpg/route/solve.hpp"

#include <fmt/format.h>

#include "ktpg/model/error.hpp"
#include "route/runnable.hpp"
#include "route/snapshot.hpp"

namespace ktpg {
namespace {
constexpr std::size_t kEstimateBytes = std::size_t{256} << 20U;

/// Each robot with its start and its goal, and nothing between them.
Plan outline(const std::shared_ptr<const Layout>& layout, std::span<const Errand> errands) {
  Plan plan{layout};
  for (const Errand& errand : errands) {
    const std::string name = std::to_string(plan.robots.size());
    if (std::max(errand.start, errand.goal) >= layout->place_count()) {
      throw InputError(fmt::format("robot {} has a place that is not in the layout", name));
    }
    validate(errand.spec, name);
    plan.robots.push_back({.name = name, .visits = {{errand.start}, {errand.goal}}, .spec = errand.spec});
  }
  return plan;
}
}  // namespace

Plan solve(const std::shared_ptr<const Layout>& layout, std::span<const Errand> errands, std::uint64_t seed) {
  Plan plan = outline(layout, errands);
  const Tpg tpg = parked_fleet(plan, true);
  require_room_to_stand(plan, *tpg.claims());
  Snapshot snapshot = snapshot_of(tpg, 0);
  for (RobotId robot = 0; robot < errands.size(); ++robot) {
    snapshot.travellers[robot].target = errands[robot].goal;
    snapshot.travellers[robot].free_route = true;
    plan.robots[robot].visits.pop_back();
  }
  Router router(seed, kEstimateBytes);
  router.timetable().load(std::move(snapshot));
  if (const auto robot = router.route_all()) {
    const Errand& errand = errands[*robot];
    throw InputError(fmt::format("found no way for robot {} from {} to {}: {}", *robot,
                                 layout->place_name(errand.start), layout->place_name(errand.goal),
                                 router.has_lone_way(*robot)
                                     ? "the others leave it no room; try fewer robots or another seed"
                                     : "no lanes lead there"));
  }
  router.improve(router.timetable().work() / 2);

  const Routing routing = router.timetable().routing();
  float step = 0;
  replay(
      *tpg.claims(), routing,
      [&](RobotId, Gate gate) { step = std::max(step, plan.robots[gate.leader].visits[gate.release].step); },
      [&](RobotId robot, std::size_t index) {
        auto& visits = plan.robots[robot].visits;
        visits.push_back(
            {routing.paths[robot].places[index], std::max(std::exchange(step, 0), visits.back().step + 1)});
      });
  return plan;
}
}  // namespace ktpg
