// Two robots cross, and one of them stalls. The loop is all that a program needs to drive a fleet with libktpg:
// replace the simulated robots by a link to real ones.
#include <iostream>
#include <ktpg/fleet/coordinator.hpp>
#include <ktpg/sim/robot.hpp>

int main() {
  const auto layout = std::make_shared<ktpg::Layout>(ktpg::LayoutData{
      .positions = {{0, 0}, {-4, 0}, {4, 0}, {0, -4}, {0, 4}},
      .lanes = {{1, 0}, {0, 2}, {3, 0}, {0, 4, 1.0F}},
      .place_names = {"crossing", "west", "east", "south", "north"},
  });
  const ktpg::Plan plan{
      layout,
      {{.name = "tug", .visits = {{1, 0}, {0, 1}, {2, 2}}}, {.name = "cart", .visits = {{3, 0}, {0, 2}, {4, 3}}}}};

  ktpg::Coordinator fleet(plan, {});
  const ktpg::Disturbances trouble{.stalls = {{.robot = 0, .start_s = 3, .seconds = 10}}};
  std::vector<ktpg::SimulatedRobot> robots;
  for (ktpg::RobotId id = 0; id < plan.robots.size(); ++id) robots.emplace_back(ktpg::robot_setup(plan, id), trouble);

  for (ktpg::Micros now = 0; !fleet.is_finished(); now += 10'000) {
    for (ktpg::RobotId id = 0; id < robots.size(); ++id) {
      robots[id].advance(now);
      if (const auto report = robots[id].take_report()) {
        std::cout << plan.robots[id].name << " is on " << layout->place_name(report->place) << " at "
                  << report->arrived_s << " s\n";
        fleet.observe(id, *report, now);
      }
    }
    for (const ktpg::RobotId id : fleet.step(now)) robots[id].apply(fleet.command(id));
  }
}
