#include "graph/tpg.hpp"

namespace ktpg {
double free_run_s(const Plan& plan) {
  double total_s = 0;
  for (const RobotPlan& robot : plan.robots) {
    Route route = parked_route(*plan.layout, robot.spec, robot.visits[0].place, robot.heading_rad);
    route.follow(robot.visits, *plan.layout, false);
    route.run_freely();
    total_s += route.nodes.back().arrive_s;
  }
  return total_s;
}

std::optional<double> order_bound_s(const Plan& plan) {
  Tpg tpg = parked_fleet(plan, false);
  const auto routing = routing_of(*tpg.claims(), plan);
  if (!std::holds_alternative<Routing>(routing)) return std::nullopt;
  tpg.assign(std::get<Routing>(routing));
  for (RobotId robot = 0; robot < tpg.size(); ++robot) tpg[robot].run_freely();
  std::vector<double> waited_s(tpg.size());
  tpg.for_each_move([&](RobotId robot, WaypointNumber number) {
    Route& route = tpg[robot];
    const double ready_s = route[number - 1].arrive_s + route[number - 1].turn_s;
    double start_s = ready_s;
    for (const Gate gate : route.gates_into(number))
      start_s = std::max(start_s, tpg[gate.leader][gate.release].arrive_s);
    waited_s[robot] += start_s - ready_s;
    route[number].arrive_s += waited_s[robot];
  });
  double total_s = 0;
  for (RobotId robot = 0; robot < tpg.size(); ++robot) total_s += tpg[robot].nodes.back().arrive_s;
  return total_s;
}
}  // namespace ktpg
