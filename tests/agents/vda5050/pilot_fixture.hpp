#pragma once
#include <gmock/gmock.h>

#include "agents/vda5050/pilot.hpp"
#include "model_robot.hpp"

namespace hakofleet::vda5050::test {
/// One pilot and one robot on a line of places a metre apart. The test issues the planner's commands.
class PilotTest : public testing::Test {
 protected:
  PilotTest() {
    set_course({0, 1, 2, 3, 4, 5, 6, 7});
    restart_agent({0, {0}});
  }

  void restart_agent(Track track, std::optional<Recovery> recovery = {}) {
    std::vector<ktpg::Cell> cells(8);
    for (int column = 0; column < 8; ++column) cells[static_cast<std::size_t>(column)] = {column, 0};
    ktpg::LayoutData layout = ktpg::make_grid_layout(cells).data();
    layout.constraints = constraints;
    pilot.emplace(PilotSetup{.layout = std::make_shared<ktpg::Layout>(layout),
                             .spec = ktpg::RobotSpec{},
                             .config = config,
                             .track = std::move(track),
                             .id_prefix = "agent" + std::to_string(++agents_),
                             .recovery = std::move(recovery)});
    pilot->on_broker(true);
    report.reset();
  }

  void set_course(const std::vector<ktpg::PlaceId>& places) {
    command.count = 0;
    for (const ktpg::PlaceId place : places) {
      command.waypoints.at(command.count++) = {.place = place, .lane_speed_mps = 1, .position = {1.0 * place, 0}};
    }
  }
  void grant(ktpg::WaypointNumber authority, bool recall = false) {
    ++command.sequence;
    command.authority = authority;
    command.recall = recall ? 1 : 0;
    pilot->apply(command);
    step();
  }

  /// The pilot is stepped only when it has news or says that it is due.
  void run(double seconds) {
    for (const ktpg::Micros end = now + ktpg::to_micros(seconds); now < end;) {
      now += 10'000;
      robot.drive(0.01);
      const std::optional<State> state = robot.take_state();
      if (state && uplink) pilot->on_state(*state, now);
      if ((state && uplink) || pilot->next_due() <= now) step();
    }
  }
  void start_driving(ktpg::WaypointNumber authority, double seconds) {
    run(0.1);
    grant(authority);
    run(seconds);
  }

  /// The ids of the base's nodes, or of the horizon's.
  static std::vector<std::string> nodes_of(const Order& order, bool released) {
    std::vector<std::string> ids;
    for (const Node& node : order.nodes) {
      if (node.released == released) ids.push_back(node.id);
    }
    return ids;
  }

  /// For the next restart_agent(). The lane from place p to p + 1 has the index 2p.
  ktpg::LayoutConstraints constraints;
  Vda5050Config config{.map_id = "floor", .deviation_m = 0.25};
  ModelRobot robot{{0, 0}, "0,0"};
  std::optional<Pilot> pilot;
  ktpg::Command command{.generation = 1};
  ktpg::Micros now = 0;
  bool uplink = true;
  bool downlink = true;
  std::optional<ktpg::Report> report;
  std::vector<Order> orders;
  std::vector<std::string> warnings;
  int cancels = 0;
  int requests = 0;

 private:
  void step() {
    const Pilot::Output output = pilot->step(now);
    EXPECT_GT(pilot->next_due(), now) << "the agent would spin";
    if (output.report) report = output.report;
    warnings.insert(warnings.end(), output.warnings.begin(), output.warnings.end());
    for (const Outgoing& message : output.messages) {
      if (const auto* action = std::get_if<InstantAction>(&message)) {
        ++(action->type == InstantAction::Type::kCancelOrder ? cancels : requests);
      } else {
        orders.push_back(std::get<Order>(message));
      }
      if (downlink) robot.receive(message);
    }
  }

  int agents_ = 0;
};
}  // namespace hakofleet::vda5050::test
