#include "ktpg/model/error.hpp"
#include "pilot_fixture.hpp"

namespace hakofleet::vda5050::test {
namespace {
using ktpg::Condition;
using ktpg::kNone;
using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(PilotTest, AuthorityIsTheBaseAndTheRestIsTheHorizon) {
  start_driving(2, 5);
  ASSERT_EQ(orders.size(), 1);
  EXPECT_THAT(nodes_of(orders[0], true), ElementsAre("0,0", "1,0", "2,0"));
  EXPECT_THAT(nodes_of(orders[0], false), ElementsAre("3,0", "4,0", "5,0", "6,0", "7,0"));
  EXPECT_EQ(robot.position.x, 2);
  EXPECT_EQ(report->waypoint, 2);
}

TEST_F(PilotTest, UpdateIsStitchedToTheEndOfTheBase) {
  start_driving(2, 0.5);
  grant(4);
  ASSERT_EQ(orders.size(), 2);
  EXPECT_EQ(orders[1].id, orders[0].id);
  EXPECT_EQ(orders[1].update, 1);
  EXPECT_THAT(nodes_of(orders[1], true), ElementsAre("2,0", "3,0", "4,0"));
  EXPECT_EQ(orders[1].nodes[0].sequence, 4);
}

TEST_F(PilotTest, LostUpdateIsResentUnchangedBeforeTheNext) {
  start_driving(1, 0.1);
  downlink = false;
  grant(2);
  grant(3);
  downlink = true;
  run(5);
  ASSERT_EQ(orders.size(), 4);
  EXPECT_EQ(orders[2].update, 1);
  EXPECT_EQ(nodes_of(orders[2], true), nodes_of(orders[1], true));
  EXPECT_EQ(report->waypoint, 3);
  EXPECT_EQ(robot.rejections + cancels, 0);
}

TEST_F(PilotTest, HorizonFollowsTheRoute) {
  start_driving(1, 2);
  set_course({0, 1});
  grant(1);
  run(0.1);
  EXPECT_THAT(nodes_of(orders.back(), false), IsEmpty());
  EXPECT_EQ(robot.rejections + cancels, 0);
}

TEST_F(PilotTest, EarlyArrivalCountsOnlyOnceTheRobotIsThere) {
  start_driving(3, 0.9);
  ASSERT_EQ(robot.state.last_node_id, "1,0");
  EXPECT_EQ(report->waypoint, 0);
  run(0.3);
  EXPECT_EQ(report->waypoint, 1);
}

TEST_F(PilotTest, VisualizationConfirmsAnEarlyArrival) {
  start_driving(3, 0.8);
  pilot->on_position({{1.01, 0}, 0, "floor"}, now);
  EXPECT_EQ(pilot->step(now).report->waypoint, 1);
}

TEST_F(PilotTest, RobotWithoutPositionsHasArrivedWhenItStopsOrAnnouncesTheNextNode) {
  robot.gives_position = false;
  start_driving(2, 1.5);
  EXPECT_FALSE(orders[0].map_id);
  EXPECT_EQ(report->waypoint, 0);
  run(0.4);
  EXPECT_EQ(report->waypoint, 1);
  run(0.3);
  EXPECT_EQ(report->waypoint, 2);
}

TEST_F(PilotTest, ProfileBecomesSpeedCapsAndTheTimingOfReleases) {
  command.waypoints[0].depart_s = 2;
  command.waypoints[1].arrive_s = command.waypoints[1].depart_s = 4.5;
  start_driving(2, 1.7);
  EXPECT_THAT(orders, IsEmpty());
  run(0.2);
  ASSERT_EQ(orders.size(), 1);
  // At 1 m/s², a metre from rest to rest under a cap of 0.5 m/s takes the profile's 2.5 s.
  EXPECT_NEAR(orders[0].edges[0].max_speed_mps, 0.5, 0.002);
  EXPECT_EQ(orders[0].edges[1].max_speed_mps, 1);
}

TEST_F(PilotTest, LateRobotIsNotSlowed) {
  command.waypoints[1].arrive_s = command.waypoints[1].depart_s = 2.5;
  run(1);
  grant(1);
  EXPECT_EQ(orders.at(0).edges[0].max_speed_mps, 1);
}

TEST_F(PilotTest, RecallIsAnsweredOnlyAtRestAndKeepsTheEdgeThatTheRobotStandsOn) {
  start_driving(5, 1.5);
  downlink = false;
  grant(1, true);
  run(1);
  EXPECT_EQ(report->authority, kNone);
  downlink = true;
  run(2);
  EXPECT_EQ(report->sequence, command.sequence);
  ASSERT_LT(robot.position.x, 4);
  EXPECT_EQ(report->authority, std::ceil(robot.position.x));

  grant(5);
  run(5);
  EXPECT_EQ(report->waypoint, 5);
  EXPECT_EQ(robot.rejections, 0);
}

TEST_F(PilotTest, StateFromBeforeAnUnconfirmedOrderDoesNotAnswerARecall) {
  run(0.1);
  robot.announce();
  const State idle = *robot.take_state();
  downlink = false;
  grant(3);
  grant(0, true);
  pilot->on_state(idle, now);
  EXPECT_FALSE(pilot->step(now).report);
  EXPECT_EQ(report->authority, kNone);
}

TEST_F(PilotTest, NewPlannerHearsOfAnUnconfirmedOrderToo) {
  run(0.1);
  downlink = false;
  grant(3);
  command = {.generation = 2};
  grant(0);
  EXPECT_EQ(report->generation, 2);
  EXPECT_EQ(report->authority, 3);
}

TEST_F(PilotTest, NewAgentClearsTheOldOrderAndKnowsWhichVisitItIs) {
  set_course({0, 1, 0, 1, 2, 3});
  start_driving(3, 4);
  restart_agent(pilot->track());
  grant(5);
  run(2.5);
  EXPECT_EQ(cancels, 1);
  EXPECT_THAT(nodes_of(orders.back(), true), ElementsAre("1,0", "2,0", "3,0"));
  EXPECT_EQ(report->waypoint, 5);
  EXPECT_EQ(robot.rejections, 0);
}

TEST_F(PilotTest, RestartedRobotGetsANewOrderFromWhereItStands) {
  start_driving(3, 1.5);
  robot.reboot();
  run(3);
  EXPECT_NE(orders.back().id, orders[0].id);
  EXPECT_EQ(report->waypoint, 3);
  EXPECT_EQ(robot.rejections, 0);
}

TEST_F(PilotTest, OrderThatWasClearedUnheardIsNoticed) {
  start_driving(3, 1.5);
  uplink = false;
  robot.clear_order();
  run(0.1);
  uplink = true;
  run(6);
  EXPECT_EQ(report->waypoint, 3);
}

TEST_F(PilotTest, RobotInManualModeIsSentNothingAndFencedWhereItIsTaken) {
  start_driving(2, 0.5);
  robot.state.automatic = false;
  robot.clear_order();
  const std::tuple before(orders.size(), cancels, requests);
  run(60);
  EXPECT_EQ(report->condition, Condition::kManual);
  robot.position = {5, 0};
  robot.announce();
  run(1);
  EXPECT_EQ(std::tuple(orders.size(), cancels, requests), before);
  EXPECT_EQ(std::tuple(report->waypoint, report->place, report->position.x), std::tuple(kNone, kNone, 5.0));

  robot.state.automatic = true;
  robot.announce();
  run(5);
  EXPECT_EQ(orders.size(), 1) << "it is still off its track";
  robot.position = {1, 0};
  robot.announce();
  run(3);
  EXPECT_EQ(std::tuple(report->waypoint, report->condition), std::tuple(2U, Condition::kReady));
}

TEST_F(PilotTest, RobotThatLeavesItsLaneIsStopped) {
  start_driving(3, 0.5);
  robot.position.y = 0.5;
  robot.announce();
  run(0.1);
  EXPECT_EQ(cancels, 1);
  EXPECT_EQ(report->place, kNone);
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("m from where it may be")));
}

TEST_F(PilotTest, PlannerFindsARobotThatIsBeyondAnOutdatedTrack) {
  robot.position = {4, 0};
  command = {.generation = 2};
  grant(0);
  run(0.1);
  EXPECT_EQ(std::tuple(report->generation, report->waypoint, report->place), std::tuple(2U, kNone, 4U));
  command.first = 14;
  set_course({4, 5, 6});
  grant(14, true);
  run(0.1);
  EXPECT_EQ(std::tuple(report->waypoint, report->authority), std::tuple(14U, 14U));
  grant(16);
  run(3);
  EXPECT_EQ(std::tuple(report->waypoint, report->place), std::tuple(16U, 6U));
}

TEST_F(PilotTest, PauseIsRespectedAndTheOrderThenGoesOn) {
  start_driving(1, 0.5);
  robot.state.paused = true;
  run(0.1);
  grant(2);
  run(10);
  EXPECT_EQ(report->condition, Condition::kManual);
  EXPECT_EQ(orders.size(), 1);
  robot.state.paused = false;
  run(2);
  EXPECT_EQ(std::tuple(report->waypoint, report->condition, cancels), std::tuple(2U, Condition::kReady, 0));
}

TEST_F(PilotTest, FatalErrorAndEmergencyStopAreFaultsAndAWarningIsOnlyLogged) {
  const auto condition_with = [&](const State& state) {
    robot.state = state;
    robot.announce();
    run(0.1);
    return report->condition;
  };
  EXPECT_EQ(condition_with({.errors = {{"dusty lens", false}}}), Condition::kReady);
  EXPECT_EQ(condition_with({.errors = {{"dusty lens", false}, {"motor", true}}}), Condition::kFault);
  EXPECT_EQ(condition_with({.emergency_stop = true}), Condition::kFault);
  EXPECT_EQ(condition_with({}), Condition::kReady);
  EXPECT_THAT(warnings, ElementsAre("it reports the warning dusty lens", "it reports the fatal error motor",
                                    "its emergency stop is active"));
}

TEST_F(PilotTest, RobotOnAnotherMapOrWithoutAFixIsAFault) {
  run(0.1);
  for (const Pose& pose : {Pose{.map_id = "cellar"}, Pose{.initialized = false}}) {
    pilot->on_state({.pose = pose}, now);
    grant(2);
    EXPECT_EQ(report->condition, Condition::kFault);
  }
  EXPECT_THAT(orders, IsEmpty());
  EXPECT_EQ(warnings.size(), 2);
}

TEST_F(PilotTest, RobotThatRefusesOrdersIsAFaultUntilItTakesOne) {
  robot.refuses_orders = true;
  start_driving(2, 60);
  EXPECT_EQ(report->condition, Condition::kFault);
  EXPECT_LT(orders.size(), 30);
  robot.refuses_orders = false;
  run(20);
  EXPECT_EQ(std::tuple(report->waypoint, report->condition), std::tuple(2U, Condition::kReady));
}

TEST_F(PilotTest, LastWillMeansSilenceUntilTheRobotSpeaks) {
  run(0.1);
  ASSERT_TRUE(pilot->is_connected());
  downlink = false;
  pilot->on_connection(false);
  grant(2);
  run(5);
  EXPECT_FALSE(pilot->is_connected());
  EXPECT_THAT(orders, IsEmpty());
  downlink = true;
  run(5);
  EXPECT_TRUE(pilot->is_connected());
  EXPECT_EQ(report->waypoint, 2);
}

TEST_F(PilotTest, RobotThatFallsSilentWithoutALastWillIsNoticed) {
  start_driving(5, 0.1);
  uplink = false;
  run(7);
  EXPECT_FALSE(pilot->is_connected());
  EXPECT_EQ(report->waypoint, 0);
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("no answer on uagv/v2/")));
}

TEST_F(PilotTest, RobotThatDoesNotListRequestsIsStillDriven) {
  robot.lists_actions = false;
  start_driving(2, 6);
  EXPECT_EQ(report->waypoint, 2);
}

TEST_F(PilotTest, RunWithoutTheGuardIsRefused) {
  command.may_hurry = 0;
  EXPECT_THROW(grant(2), ktpg::InputError);
}
}  // namespace
}  // namespace hakofleet::vda5050::test
