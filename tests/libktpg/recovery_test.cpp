// Restarts of the coordinator, and robots that fall silent or turn up in the wrong place.
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using testing::HasSubstr;

TEST(Recovery, RestartsFromTheLastSavedRevisionLoseNoWorkAndCauseNoConflict) {
  for_seeds(60, [](Random& random) {
    const auto layout = random_grid(random, 14, 12, 0.1);
    const Plan plan = random_plan(random, layout, 20, 30);
    const Options options{.order = static_cast<Freedom>(random.below(2)), .effort = 0.02};
    Simulation simulation(plan, options,
                          {.stalls = {{3, 0, 25}},
                           .report_latency_s = 2.0 * random.below(2) * random.unit(),
                           .report_loss = 0.5 * random.below(2),
                           .seed = random()});
    Coordinator& fleet = simulation.coordinator();
    const PlaceId goal = random.below(layout->place_count());
    fleet.go_to(0, goal);
    FleetState saved;
    std::uint64_t saved_revision = ~std::uint64_t{0};
    for (std::uint32_t generation = 2; generation < 20;) {
      if (std::exchange(saved_revision, fleet.revision()) != fleet.revision()) saved = fleet.save();
      if (random.below(15) == 0) {
        fleet = Coordinator(layout, saved, options, generation++, simulation.now());
        saved_revision = fleet.revision();
      }
      simulation.run_until(simulation.now() + random.below(kSecond));
    }
    simulation.run();
    EXPECT_TRUE(fleet.is_finished());
    for (RobotId robot = 0; robot < 20; ++robot) EXPECT_EQ(fleet.status(robot).activity, Activity::kIdle);
    const Trace trace = simulation.take_trace();
    EXPECT_THAT(trace[0], testing::Contains(testing::Field(&TraceRow::place, goal)));
    EXPECT_EQ(find_overlap(trace), "");
    EXPECT_EQ(find_motion_fault(plan, trace), "");
  });
}

/// Robot 0 drives along the top row, and robot 1 then crosses it at column 5.
class Crossing : public testing::Test {
 protected:
  [[nodiscard]] PlaceId at(int x, int y) const { return cell(*layout_, x, y); }
  void tell(Coordinator& fleet, RobotId robot, WaypointNumber waypoint, PlaceId place,
            std::optional<WaypointNumber> authority = {}) {
    const Command& command = fleet.command(robot);
    fleet.observe(robot,
                  {.generation = command.generation,
                   .sequence = command.sequence,
                   .waypoint = waypoint,
                   .authority = authority.value_or(command.authority),
                   .place = place},
                  now_);
    fleet.step(now_ += kSecond / 10);
  }
  Coordinator started() {
    Coordinator fleet(plan_, kKeepOrder);
    tell(fleet, 0, 0, at(2, 1));
    tell(fleet, 1, 0, at(5, 0));
    return fleet;
  }

  std::shared_ptr<const Layout> layout_ = grid({"........", "........", "........"});
  Plan plan_ =
      plan_on(layout_, {{{2, 1}, {3, 1}, {4, 1}, {5, 1}, {6, 1}}, {{5, 0}, {5, 0}, {5, 0}, {5, 0}, {5, 1}, {5, 2}}});
  Micros now_ = 0;
};

TEST_F(Crossing, AuthorityCoversOnlyBrakingAndOnlySpaceReportedFree) {
  Coordinator fleet = started();
  EXPECT_EQ(fleet.command(0).authority, 2U);
  tell(fleet, 0, 2, at(4, 1));
  tell(fleet, 0, 3, at(5, 1));
  EXPECT_EQ(fleet.command(1).authority, 0U);
  tell(fleet, 0, 4, at(6, 1));
  EXPECT_EQ(fleet.command(1).authority, 2U);
}

TEST_F(Crossing, ASilentRobotKeepsItsSpaceGetsNoMoreAndRaisesAnAlarm) {
  Coordinator fleet = started();
  fleet.set_silent(0, true, now_);
  tell(fleet, 0, 1, at(3, 1));
  EXPECT_EQ(fleet.status(0).authority, 2U);
  EXPECT_THAT(fleet.take_events(), testing::ElementsAre(testing::Field(&Event::alarm, Activity::kSilent)));
  fleet.set_silent(0, false, now_);
  fleet.step(now_);
  EXPECT_GT(fleet.command(0).authority, 2U);
}

TEST_F(Crossing, ARobotFoundElsewhereBlocksThatPlaceAndRecallsWhatOverlapsIt) {
  Coordinator fleet = started();
  tell(fleet, 1, kNone, at(4, 1), kNone);
  EXPECT_EQ(fleet.status(1).activity, Activity::kMisplaced);
  EXPECT_EQ(fleet.command(0).recall, 1U);
  EXPECT_EQ(fleet.command(0).authority, 1U);
  EXPECT_EQ(fleet.status(0).authority, 2U) << "taken back before the robot has answered";
  tell(fleet, 0, 1, at(3, 1));
  EXPECT_EQ(fleet.status(0).activity, Activity::kBlocked);
  tell(fleet, 1, kNone, at(5, 0), kNone);
  EXPECT_GT(fleet.command(0).authority, 1U);
}

TEST_F(Crossing, AfterARestartARobotThatCannotBeWhereItSaysStaysPut) {
  Coordinator fleet(layout_, started().save(), kKeepOrder, 2, now_);
  fleet.step(now_);
  EXPECT_EQ(fleet.command(0).count, 0U);
  tell(fleet, 0, 1, at(3, 1), 2);
  tell(fleet, 1, 1, at(5, 1), 2);
  EXPECT_EQ(fleet.status(1).activity, Activity::kMisplaced);
  EXPECT_EQ(fleet.command(1).count, 0U);
  tell(fleet, 0, 2, at(4, 1));
  EXPECT_EQ(fleet.command(0).authority, 2U);
}

TEST_F(Crossing, AfterARestartAFollowerNeedsNoWordFromALeaderThatItHasPassed) {
  Coordinator fleet(layout_, started().save(), kKeepOrder, 2, now_);
  fleet.step(now_);
  tell(fleet, 1, 1, at(5, 1), 2);
  EXPECT_EQ(fleet.command(1).authority, 2U);
  EXPECT_EQ(fleet.status(0).activity, Activity::kUnconfirmed);
}

TEST_F(Crossing, AFenceOutlastsALostPositionAndARestart) {
  Coordinator fleet = started();
  const std::uint64_t revision = fleet.revision();
  tell(fleet, 1, kNone, at(5, 1), kNone);
  EXPECT_NE(fleet.revision(), revision);
  fleet.observe(1, {.waypoint = kNone, .authority = kNone, .position = {-50, -50}}, now_);
  Coordinator restarted(layout_, fleet.save(), kKeepOrder, 2, now_);
  restarted.step(now_);
  tell(restarted, 0, 2, at(4, 1), 2);
  EXPECT_EQ(restarted.status(0).activity, Activity::kBlocked);
}

TEST_F(Crossing, AMisplacedRobotIsShownOnTheNearestPlaceAndCanBeAddedThere) {
  Coordinator fleet = started();
  fleet.observe(1, {.waypoint = kNone, .authority = kNone, .position = {6, 2}}, now_);
  EXPECT_EQ(fleet.status(1).place, at(6, 2));
  EXPECT_THAT(refusal([&] { fleet.add_robot("1", {}, at(0, 2), {}); }), HasSubstr("was found at 6,2"));
  EXPECT_THAT(refusal([&] { fleet.add_robot("0", {}, at(2, 1), {}); }), HasSubstr("already is a robot 0"));
  EXPECT_EQ(fleet.add_robot("1", {}, at(6, 2), {}), 1U);
  fleet.step(now_);
  EXPECT_THAT(fleet.save().robots[1].fenced, testing::Contains(at(7, 2))) << "it may stand between the two";
  tell(fleet, 1, 0, at(6, 2), 0);
  EXPECT_EQ(fleet.status(1).activity, Activity::kIdle);
}

TEST_F(Crossing, VerificationGrantsNothingUntilEveryRobotHasAnsweredAtRest) {
  Coordinator fleet(layout_, started().save(), kKeepOrder, 2, now_);
  fleet.begin_verification(1000);
  fleet.step(now_);
  fleet.observe(1, {.generation = 2, .sequence = 1, .place = at(5, 0)}, now_);
  tell(fleet, 0, 0, at(2, 1), 2);
  EXPECT_EQ(fleet.find_unverified_robot(), 0U) << "its authority may lie on another route";
  tell(fleet, 0, 2, at(4, 1), 2);
  EXPECT_EQ(fleet.find_unverified_robot(), 1U) << "its report is from an earlier use of generation 2";
  EXPECT_EQ(fleet.command(0).authority, 2U);
  EXPECT_EQ(fleet.status(0).waits_for, 1U);
  EXPECT_THAT(refusal([&] { fleet.end_verification(); }), HasSubstr("robot 1 has not confirmed"));
  tell(fleet, 1, 0, at(5, 0), 0);
  fleet.end_verification();
  fleet.step(now_);
  EXPECT_EQ(fleet.command(0).authority, 4U);
}

TEST_F(Crossing, ARobotTakesTheCourseOfAGenerationThatIsUsedTwice) {
  SimulatedRobot robot(robot_setup(plan_, 1), {});
  const auto exchange = [&](Coordinator& fleet) {
    for (int round = 0; round < 3; ++round) {
      fleet.step(now_);
      robot.apply(fleet.command(1));
      if (const auto report = robot.take_report()) fleet.observe(1, *report, now_);
    }
  };
  FleetState state = started().save();
  Coordinator lost(layout_, state, kKeepOrder, 2, now_);
  exchange(lost);
  ASSERT_EQ(robot.state().command.waypoints[1].place, at(5, 1));

  state.robots[1].route = {{at(5, 0), 0}, {at(6, 0), 100}};
  Coordinator restored(layout_, state, kKeepOrder, 2, now_);
  restored.begin_verification(1000);
  exchange(restored);
  EXPECT_EQ(robot.state().command.waypoints[1].place, at(6, 0));
}

TEST_F(Crossing, DuringVerificationARobotThatKnowsOnlyItsPlaceGetsACourseFromThere) {
  Coordinator fleet(layout_, started().save(), kKeepOrder, 2, now_);
  fleet.begin_verification(1000);
  fleet.step(now_);
  tell(fleet, 1, 0, at(5, 0), 0);
  tell(fleet, 0, kNone, at(4, 1), kNone);
  fleet.step(now_ += 2 * kSecond);
  EXPECT_EQ(fleet.command(0).first, 2U);
  EXPECT_EQ(fleet.command(0).authority, 2U);
  tell(fleet, 0, 2, at(4, 1));
  EXPECT_EQ(fleet.find_unverified_robot(), std::nullopt);
}

TEST_F(Crossing, OddReportsNeitherConfirmARobotNorSilenceIt) {
  Coordinator fleet(plan_, kKeepOrder);
  fleet.observe(0, {.generation = kNone, .sequence = kNone, .place = at(2, 1)}, 0);
  EXPECT_EQ(fleet.status(0).activity, Activity::kUnconfirmed);
  tell(fleet, 0, kNone - 2, at(2, 1), kNone - 2);
  EXPECT_EQ(fleet.status(0).activity, Activity::kMisplaced);
  tell(fleet, 0, 17, at(2, 1), 20);
  EXPECT_EQ(fleet.status(0).activity, Activity::kMisplaced) << "it has authority left from an earlier life";
  EXPECT_EQ(fleet.command(0).recall, 1U);
  tell(fleet, 0, 17, at(2, 1), 17);
  EXPECT_EQ(fleet.command(0).authority, 19U);
}

TEST_F(Crossing, RobotsThatKnowOnlyTheirPlacesArePlacedTogether) {
  // Robot 0 steps into a bay for robot 1, so each passes (3,1) before the other.
  plan_ = plan_on(layout_,
                  {{{2, 1}, {3, 1}, {3, 0}, {3, 0}, {3, 1}, {4, 1}}, {{5, 1}, {4, 1}, {4, 1}, {3, 1}, {2, 1}, {1, 1}}});
  Coordinator fleet(layout_, Coordinator(plan_, kKeepOrder).save(), kKeepOrder, 2, now_);
  fleet.step(now_);
  tell(fleet, 0, kNone, at(3, 1), kNone);
  fleet.step(now_ += 2 * kSecond);
  EXPECT_EQ(fleet.status(0).activity, Activity::kUnconfirmed) << "its first visit there, or its second?";
  tell(fleet, 1, kNone, at(2, 1), kNone);
  fleet.step(now_ += 2 * kSecond);
  EXPECT_EQ(fleet.status(0).waypoint, 3U);
  EXPECT_EQ(fleet.status(1).waypoint, 3U);
}

TEST_F(Crossing, ARobotThatKnowsOnlyItsPlaceSkipsNoRoundTripUnlessAFollowerProvesIt) {
  // Robot 0 drives to (4,1) and back, and robot 1 then crosses there.
  plan_ = plan_on(layout_, {{{2, 1}, {3, 1}, {4, 1}, {3, 1}, {2, 1}}, {{4, 0}, {4, 0}, {4, 0}, {4, 1}, {4, 2}}});
  for (const WaypointNumber follower_waypoint : {0U, 1U}) {
    Coordinator fleet(layout_, Coordinator(plan_, kKeepOrder).save(), kKeepOrder, 2, now_);
    fleet.step(now_);
    tell(fleet, 0, kNone, at(2, 1), kNone);
    fleet.step(now_ += 2 * kSecond);
    EXPECT_EQ(fleet.status(0).activity, Activity::kUnconfirmed) << "robot 1 may stand on its way";
    tell(fleet, 1, follower_waypoint, at(4, static_cast<int>(follower_waypoint)), follower_waypoint);
    fleet.step(now_ += 2 * kSecond);
    EXPECT_NE(fleet.status(0).activity, Activity::kUnconfirmed);
    EXPECT_EQ(fleet.status(0).waypoint, follower_waypoint == 0 ? 0U : 4U);
  }
}

TEST_F(Crossing, ARobotThatStallsWhileHeldCanBeRemovedAndIsToldToStop) {
  Coordinator fleet = started();
  fleet.hold(0);
  fleet.step(now_);
  tell(fleet, 0, 0, at(2, 1), 1);
  fleet.step(now_ += 20 * kSecond);
  fleet.remove_robot(0);
  EXPECT_THAT(fleet.step(now_), testing::Contains(0U));
  EXPECT_EQ(fleet.command(0).recall, 1U);
}

TEST_F(Crossing, ADamagedStateIsRefused) {
  FleetState state = started().save();
  state.robots[1].route.pop_back();
  state.robots[1].route[1].rank = 0;
  EXPECT_THAT(refusal([&] { Coordinator(layout_, state, kKeepOrder, 2, 0); }), HasSubstr("leads into robot 1"));
  state.robots[0].route[2].place = 999;
  EXPECT_THAT(refusal([&] { Coordinator(layout_, state, kKeepOrder, 2, 0); }), HasSubstr("not on the layout"));
}

TEST_F(Crossing, ARestartedSimulatedRobotIsWhereItStopped) {
  SimulatedRobot robot(robot_setup(plan_, 0), {});
  robot.apply(started().command(0));
  robot.advance(kSecond);
  SimulatedRobot restarted(robot_setup(plan_, 0), {}, robot.state(), 9 * kSecond);
  EXPECT_GT(robot.pose().speed_mps, 0.5);
  EXPECT_EQ(restarted.pose().position, robot.pose().position);
  EXPECT_EQ(restarted.pose().speed_mps, 0);
  restarted.advance(20 * kSecond);
  EXPECT_EQ(restarted.take_report().value().waypoint, 2U);
}
}  // namespace
}  // namespace ktpg::test
