// Which waypoint number a pilot reports after a restart, on a route that visits places twice.
#include "pilot_fixture.hpp"

namespace hakofleet::vda5050::test {
namespace {
using ktpg::kNone;

class RecoveryTest : public PilotTest {
 protected:
  /// The robot ends on waypoint 3, its second visit to place 1. The backup is from its first.
  RecoveryTest() {
    set_course({0, 1, 2, 1, 0, 1});
    start_driving(1, 0.5);
    grant(2);
    run(0.6);
    backup = pilot->get_record();
    grant(3);
    run(4);
  }

  /// The planner's journal has the robot on waypoint 0.
  void restart_agent_and_planner(const std::optional<TrackRecord>& stored) {
    restart_agent({0, {0}}, Recovery{2, 5, stored});
    command = {.generation = 2};
    grant(0);
    run(0.2);
  }
  void expect_place_alone_until_the_planner_numbers_it() {
    EXPECT_EQ(std::tuple(report->waypoint, report->authority, report->place), std::tuple(kNone, kNone, 1U));
    EXPECT_EQ(pilot->get_record(), std::nullopt);
    command.first = 3;
    set_course({1, 0, 1});
    grant(3, true);
    run(0.1);
    EXPECT_EQ(std::tuple(report->waypoint, report->authority), std::tuple(3U, 3U));
    grant(4);
    run(2);
    EXPECT_EQ(std::tuple(report->waypoint, report->place), std::tuple(4U, 0U));
  }

  std::optional<TrackRecord> backup;
};

TEST_F(RecoveryTest, RecordThatTheRobotsOrderConfirmsGivesTheNumber) {
  restart_agent_and_planner(pilot->get_record());
  EXPECT_EQ(std::tuple(report->waypoint, report->authority, report->place), std::tuple(3U, 3U, 1U));
}

TEST_F(RecoveryTest, RobotThatDroveOnWithoutAnAgentIsOnTheVisitThatItAnnounced) {
  grant(5);
  const std::optional<TrackRecord> record = pilot->get_record();
  uplink = false;
  run(2.5);
  uplink = true;
  restart_agent_and_planner(record);
  EXPECT_EQ(std::tuple(report->waypoint, report->place), std::tuple(5U, 1U));
}

TEST_F(RecoveryTest, OutdatedRecordGivesNoNumber) {
  ASSERT_EQ(backup->track, (Track{1, {1, 2}}));
  restart_agent_and_planner(backup);
  expect_place_alone_until_the_planner_numbers_it();
}

TEST_F(RecoveryTest, MissingRecordGivesNoNumber) {
  restart_agent({1, {1}}, Recovery{2, 5, std::nullopt});
  command = {.generation = 2};
  grant(0);
  run(0.2);
  expect_place_alone_until_the_planner_numbers_it();
}

TEST_F(RecoveryTest, RecordGivesNoNumberForARobotThatHasRestarted) {
  robot.reboot();
  restart_agent_and_planner(backup);
  expect_place_alone_until_the_planner_numbers_it();
}

TEST_F(RecoveryTest, RobotWithoutANumberIsNotStoppedBetweenNodes) {
  grant(4);
  run(0.5);
  restart_agent_and_planner(backup);
  EXPECT_FALSE(report);
  run(2);
  EXPECT_EQ(std::tuple(report->waypoint, report->place, robot.position.x), std::tuple(kNone, 0U, 0.0));
}

TEST_F(RecoveryTest, CourseOfAnEarlierPlannerGivesNoNumber) {
  restart_agent({1, {1}}, Recovery{2, 5, backup});
  grant(3);
  run(0.2);
  EXPECT_EQ(report->waypoint, kNone);
}

TEST_F(RecoveryTest, RunningPlannerGivesTheNumberToARobotBetweenNodes) {
  grant(4);
  run(0.5);
  restart_agent({3, {1}}, Recovery{1, 4, backup});
  grant(4);
  run(0.2);
  EXPECT_EQ(report->waypoint, 3);
  run(2);
  EXPECT_EQ(std::tuple(report->waypoint, report->place), std::tuple(4U, 0U));
}

TEST_F(RecoveryTest, PlannerWithLowerNumbersRenumbersARobotThatGaveItsPlaceAlone) {
  robot.position = {6, 0};
  robot.announce();
  command = {.generation = 2};
  grant(0);
  run(0.2);
  ASSERT_EQ(std::tuple(report->waypoint, report->place), std::tuple(kNone, 6U));
  command.first = 1;
  set_course({6, 7});
  grant(2);
  run(2);
  EXPECT_EQ(std::tuple(report->waypoint, report->place), std::tuple(2U, 7U));
}

class NoPositionRecoveryTest : public PilotTest {
 protected:
  NoPositionRecoveryTest() { robot.gives_position = false; }

  /// The restarted planner has the robot on waypoint 0 with `authority`, and verifies the fleet.
  void restart_host(ktpg::WaypointNumber authority, const std::optional<TrackRecord>& stored) {
    restart_agent({0, {0}}, Recovery{2, authority, stored});
    command = {.generation = 2};
    grant(0, true);
    run(4);
  }
  /// The agent restarts without a record, and finds a pending recall of `authority`.
  void restart_agent_under_recall(ktpg::WaypointNumber authority) {
    restart_agent({0, {0}}, Recovery{1, authority, std::nullopt});
    grant(0, true);
    run(4);
  }
  void expect_report(ktpg::WaypointNumber waypoint, ktpg::WaypointNumber authority, ktpg::PlaceId place) const {
    ASSERT_TRUE(report);
    EXPECT_EQ(std::tuple(report->waypoint, report->authority, report->place), std::tuple(waypoint, authority, place));
  }
};

TEST_F(NoPositionRecoveryTest, RestartedRobotIsOnNoPlaceAndItsLastNodeIsFenced) {
  start_driving(2, 1.5);
  robot.reboot();
  restart_host(7, pilot->get_record());
  expect_report(kNone, kNone, kNone);
  EXPECT_EQ(report->position.x, 1);
  EXPECT_THAT(warnings, testing::Contains(testing::HasSubstr("any edge from node 1,0")));
}

TEST_F(NoPositionRecoveryTest, CurrentRecordLetsTheRobotAnswerFromTheEndOfItsEdge) {
  start_driving(2, 0.5);
  restart_host(7, pilot->get_record());
  expect_report(1, 1, 1);
  EXPECT_EQ(robot.position.x, 1);
}

TEST_F(NoPositionRecoveryTest, RobotThatIsSeenToCompleteItsBaseIsOnItsLastNode) {
  set_course({0, 1, 2});
  start_driving(2, 0.5);
  restart_host(2, std::nullopt);
  expect_report(kNone, kNone, 2);
  command.first = 2;
  set_course({2});
  grant(2, true);
  run(0.1);
  expect_report(2, 2, 2);
}

TEST_F(NoPositionRecoveryTest, RobotWithOnlyAHorizonIsOnItsLastNode) {
  start_driving(2, 3);
  restart_host(7, std::nullopt);
  expect_report(kNone, kNone, 2);
}

TEST_F(NoPositionRecoveryTest, BaseThatIsDroppedBeforeItsEndProvesNoPlace) {
  start_driving(3, 0.5);
  restart_agent({0, {0}}, Recovery{2, 7, std::nullopt});
  run(1);
  robot.clear_order();
  run(1);
  expect_report(kNone, kNone, kNone);
}

TEST_F(NoPositionRecoveryTest, RecallKeepsTheEdgeWithoutARecord) {
  start_driving(2, 0.3);
  restart_agent_under_recall(2);
  expect_report(0, 1, 0);
  grant(1);
  run(2);
  expect_report(1, 1, 1);
}

TEST_F(NoPositionRecoveryTest, ReentryIsCheckedWithoutARecord) {
  start_driving(2, 0.3);
  robot.reboot();
  constraints.lanes = {{.lane = 0, .is_reentry_allowed = false}};
  restart_agent({0, {0}}, Recovery{1, 2, std::nullopt});
  orders.clear();
  grant(2);
  run(2);
  EXPECT_EQ(report->condition, ktpg::Condition::kManual);
  EXPECT_THAT(orders, testing::IsEmpty());
}

TEST_F(NoPositionRecoveryTest, LastNodeWithTwoGrantedExitsIdentifiesNoEdge) {
  set_course({0, 1, 2, 1, 0});
  start_driving(4, 3.5);
  robot.reboot();
  ASSERT_EQ(robot.state.last_node_id, "1,0");
  restart_agent_under_recall(4);
  expect_report(kNone, kNone, kNone);
}

TEST_F(NoPositionRecoveryTest, ParkedRobotAnswersAVerification) {
  run(0.1);
  robot.reboot();
  restart_host(0, pilot->get_record());
  expect_report(0, 0, 0);
}

TEST_F(NoPositionRecoveryTest, ParkedRobotsOrderStaysInTheRecordAcrossAgentRestarts) {
  set_course({0, 1});
  start_driving(1, 2);
  for (const std::uint32_t generation : {2U, 3U}) {
    restart_agent({1, {1}}, Recovery{generation, 1, pilot->get_record()});
    command = {.generation = generation};
    grant(0, true);
    run(1);
    expect_report(1, 1, 1);
  }
}

TEST_F(NoPositionRecoveryTest, RecordWithAnEdgeOverrulesAnOutdatedJournal) {
  start_driving(2, 0.5);
  robot.reboot();
  restart_host(0, pilot->get_record());
  expect_report(kNone, kNone, kNone);
}

TEST_F(NoPositionRecoveryTest, UnknownOrderOverrulesAnOutdatedJournalAndRecord) {
  run(0.1);
  const std::optional<TrackRecord> backup = pilot->get_record();
  start_driving(2, 0.5);
  robot.clear_order();
  restart_host(0, backup);
  expect_report(kNone, kNone, kNone);
}

TEST_F(NoPositionRecoveryTest, MisplacedRobotGivesARestartedPlannerNoPlace) {
  run(0.1);
  robot.state.last_node_id = "5,0";
  robot.announce();
  command = {.generation = 2};
  grant(0);
  run(1);
  expect_report(kNone, kNone, kNone);
}

TEST_F(PilotTest, RecallWithoutACourseIsAnsweredFromTheEndOfTheEdge) {
  constexpr std::uint32_t kSequence = 0x7000'0000;
  start_driving(5, 1.5);
  command = {.generation = 2, .sequence = kSequence - 1};
  grant(0, true);
  run(5);
  EXPECT_EQ(std::tuple(report->generation, report->sequence), std::tuple(2U, kSequence));
  EXPECT_EQ(std::tuple(report->waypoint, report->authority, robot.position.x), std::tuple(2U, 2U, 2.0));
  EXPECT_EQ(std::tuple(cancels, robot.rejections), std::tuple(1, 0));

  command.first = 2;
  set_course({2, 3, 4});
  grant(4);
  run(3);
  EXPECT_EQ(report->waypoint, 4);
}
}  // namespace
}  // namespace hakofleet::vda5050::test
