// The layout's constraints in the pilot's orders and decisions.
#include "pilot_fixture.hpp"

namespace hakofleet::vda5050::test {
namespace {
using ktpg::Condition;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ConstraintsTest : public PilotTest {
 protected:
  void constrain(ktpg::LayoutConstraints layout_constraints) {
    constraints = std::move(layout_constraints);
    restart_agent({0, {0}});
  }
  void move_manually(double x) {
    robot.state.automatic = false;
    robot.clear_order();
    run(0.1);
    robot.position.x = x;
    robot.state.automatic = true;
    robot.announce();
  }
};

TEST_F(ConstraintsTest, OrdersCarryThemAndTheStitchingNodeKeepsItsHeading) {
  const ktpg::LaneConstraint lane{
      .lane = 2, .orientation_rad = 0, .is_rotation_allowed = false, .max_rotation_radps = 0.5};
  constrain({.places = {{.place = 0, .heading_rad = 2}, {.place = 2, .heading_rad = 1}}, .lanes = {lane}});
  start_driving(2, 0.5);
  grant(3);
  ASSERT_EQ(orders.size(), 2);
  EXPECT_EQ(orders[0].nodes[0].heading_rad, std::nullopt) << "the first node must count as reached";
  EXPECT_EQ(orders[0].nodes[1].heading_rad, std::nullopt);
  EXPECT_EQ(orders[0].nodes[2].heading_rad, 1);
  EXPECT_EQ(orders[0].edges[0].constraint, ktpg::LaneConstraint{});
  EXPECT_EQ(orders[0].edges[1].constraint, lane);
  EXPECT_EQ(orders[1].nodes[0].heading_rad, 1);
}

TEST_F(ConstraintsTest, RobotWithoutPositionsIsSentHeadingsOnTheLayoutsMap) {
  config.map_id.clear();
  constrain({.map_id = "hall", .places = {{.place = 2, .heading_rad = 1}}});
  robot.gives_position = false;
  start_driving(2, 0.1);
  EXPECT_EQ(orders.at(0).map_id, "hall");
}

TEST_F(ConstraintsTest, TimeForTheAlignmentDoesNotLowerTheSpeedCap) {
  constrain({.places = {{.place = 1, .heading_rad = 1}}, .lanes = {{.lane = 0, .max_rotation_radps = 0.1}}});
  command.waypoints[1].arrive_s = command.waypoints[1].depart_s = 12;
  start_driving(1, 0.1);
  EXPECT_EQ(orders.at(0).edges[0].max_speed_mps, 1);
}

TEST_F(ConstraintsTest, NodeIsReleasedInTimeForASlowTurn) {
  constrain({.lanes = {{.lane = 0, .max_rotation_radps = 0.1}}});
  robot.heading_rad = 1;
  command.waypoints[0].depart_s = 12;
  start_driving(1, 1.7);
  EXPECT_THAT(orders, IsEmpty());
  run(0.2);
  EXPECT_EQ(orders.size(), 1);
}

TEST_F(ConstraintsTest, RobotThatIsOnItsNodeWithAnotherHeadingHasNotArrived) {
  constrain({.places = {{.place = 1, .heading_rad = 1}}});
  start_driving(1, 0.2);
  move_manually(1);
  run(1);
  EXPECT_EQ(orders.size(), 2);
  EXPECT_EQ(std::tuple(report->waypoint, robot.heading_rad, robot.rejections), std::tuple(1U, 1.0, 0));
}

TEST_F(ConstraintsTest, LayoutsMapIdIsTheDefaultAndTheConfigurationOverridesIt) {
  config.map_id.clear();
  constrain({.map_id = "hall"});
  start_driving(2, 5);
  EXPECT_THAT(orders, IsEmpty());
  EXPECT_EQ(report->condition, Condition::kFault);
  EXPECT_THAT(warnings, ElementsAre("it is on the map 'floor', not on 'hall'"));

  config.map_id = "floor";
  constrain({.map_id = "hall"});
  start_driving(2, 5);
  EXPECT_EQ(report->waypoint, 2);
}

class ReentryTest : public ConstraintsTest {
 protected:
  ReentryTest() {
    constrain({.lanes = {{.lane = 2, .is_reentry_allowed = false}}});
    start_driving(3, 1.5);
  }
  void expect_refusal_until_moved_to_the_node() {
    const std::size_t order_count = orders.size();
    run(60);
    EXPECT_EQ(orders.size(), order_count);
    EXPECT_EQ(std::tuple(report->waypoint, report->condition), std::tuple(1U, Condition::kManual));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("edge 1,0-2,0 has reentryAllowed = false")));
    move_manually(2);
    run(3);
    EXPECT_EQ(std::tuple(report->waypoint, report->condition), std::tuple(3U, Condition::kReady));
  }
};

TEST_F(ReentryTest, IsRefusedAfterManualMode) {
  move_manually(1.5);
  expect_refusal_until_moved_to_the_node();
}

TEST_F(ReentryTest, IsRefusedAfterTheRobotRestarts) {
  robot.reboot();
  expect_refusal_until_moved_to_the_node();
}

TEST_F(ReentryTest, IsRefusedAfterManualModeThatOnlyAnEarlierAgentSaw) {
  move_manually(1.5);
  restart_agent(pilot->track());
  grant(3);
  expect_refusal_until_moved_to_the_node();
}

TEST_F(ReentryTest, IsAllowedOnAnotherEdge) {
  move_manually(2.5);
  run(3);
  EXPECT_EQ(report->waypoint, 3);
}

TEST_F(ReentryTest, DoesNotApplyToARobotThatTheFleetStopped) {
  grant(1, true);
  run(1);
  grant(3);
  run(0.1);
  restart_agent(pilot->track());
  grant(3);
  run(4);
  EXPECT_EQ(std::tuple(report->waypoint, cancels), std::tuple(3U, 2));
}
}  // namespace
}  // namespace hakofleet::vda5050::test
