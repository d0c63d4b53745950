#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

/// Robots that stand idle on the given cells.
class Floor {
 public:
  Floor(const std::vector<std::string_view>& rows, const std::vector<Cell>& starts)
      : layout(grid(rows)), simulation(Plan{layout}, kQuick), fleet(simulation.coordinator()) {
    for (const Cell start : starts) add(start);
    simulation.run();
  }
  RobotId add(Cell start) {
    const RobotId robot = fleet.add_robot(std::to_string(fleet.robot_count()), {}, at(start), std::nullopt);
    simulation.attach({.robot = robot, .place = at(start), .position = layout->position(at(start))});
    return robot;
  }
  [[nodiscard]] PlaceId at(Cell where) const { return cell(*layout, where.x, where.y); }
  [[nodiscard]] PlaceId place_of(RobotId robot) { return simulation.robot(robot).last_row().place; }
  void run_for(double seconds) { simulation.run_until(simulation.now() + to_micros(seconds)); }
  void finish() {
    simulation.run();
    EXPECT_TRUE(fleet.is_finished());
    EXPECT_EQ(find_overlap(simulation.take_trace()), "");
  }

  std::shared_ptr<const Layout> layout;
  Simulation simulation;
  Coordinator& fleet;
};

TEST(Operations, GoalsAreServedInTurnWithTheirDwell) {
  Floor floor({"....."}, {{0, 0}});
  const TaskId first = floor.fleet.go_to(0, floor.at({4, 0}), 20);
  const TaskId second = floor.fleet.go_to(0, floor.at({1, 0}));
  floor.run_for(20);
  EXPECT_EQ(floor.fleet.status(0).activity, Activity::kDwelling);
  EXPECT_TRUE(floor.fleet.is_open(first));
  floor.finish();
  EXPECT_EQ(floor.place_of(0), floor.at({1, 0}));
  EXPECT_THAT(floor.fleet.take_events(),
              ElementsAre(testing::Field(&Event::task, first), testing::Field(&Event::task, second)));
}

TEST(Operations, AGoalStartsAfterADwellOfAnyLength) {
  for (const double dwell_s : {320.0, 86'400.0}) {
    Floor floor({"....."}, {{0, 0}});
    floor.fleet.go_to(0, floor.at({4, 0}), dwell_s);
    floor.fleet.go_to(0, floor.at({1, 0}));
    floor.finish();
    EXPECT_NEAR(floor.simulation.robot(0).last_row().arrive_s, dwell_s + 10, 3);
  }
}

TEST(Operations, AGoalThatALongDwellKeepsOccupiedIsServedAfterIt) {
  Floor floor({".....", "....."}, {{0, 0}, {0, 1}});
  floor.fleet.go_to(0, floor.at({4, 0}), 5000);
  floor.run_for(10);
  floor.fleet.go_to(1, floor.at({4, 0}));
  floor.finish();
  EXPECT_NEAR(floor.simulation.robot(1).last_row().arrive_s, 5012, 8);
}

TEST(Operations, GoalsForAHeldFleetTakeNoVirtualTime) {
  Floor floor({".....", "....."}, {{0, 0}, {0, 1}});
  for (const RobotId robot : {0U, 1U}) floor.fleet.hold(robot);
  floor.simulation.run();
  const Micros held_at = floor.simulation.now();
  for (const int column : {2, 3, 4}) {
    floor.fleet.go_to(0, floor.at({column, 0}));
    floor.simulation.run();
  }
  EXPECT_EQ(floor.simulation.now(), held_at);
}

TEST(Operations, AnUnreachableGoalIsRetriedOnlyAfterAChange) {
  Floor floor({"....."}, {{0, 0}});
  floor.fleet.block(floor.at({2, 0}));
  floor.fleet.go_to(0, floor.at({4, 0}));
  floor.simulation.run();
  EXPECT_EQ(floor.fleet.status(0).activity, Activity::kRouting);
  EXPECT_LT(floor.simulation.now(), 5 * kSecond);
  floor.run_for(10'000);
  floor.fleet.unblock(floor.at({2, 0}));
  floor.finish();
}

TEST(Operations, AStallIsOverdueHoweverShortTheReplanPeriod) {
  const Plan plan = plan_on(grid({"....."}), {{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}}});
  Simulation simulation(plan, {.replan_period_s = 0.2}, {.stalls = {{0, 1, kInfinity}}});
  EXPECT_FALSE(simulation.run_until(1000 * kSecond));
  EXPECT_EQ(simulation.coordinator().status(0).activity, Activity::kOverdue);
}

TEST(Operations, ABlockClosesANearbyLaneToTheRobotsThatWouldTouchIt) {
  // Place 2 is 0.2 m beside the lane from 0 to 1. The robot on place 3 makes 0.35 m the largest radius in both runs.
  const auto layout =
      std::make_shared<Layout>(LayoutData{.positions = {{0, 0}, {6, 0}, {3, 0.2}, {0, 9}}, .lanes = {{0, 1}, {2, 3}}});
  for (const double radius_m : {0.35, 0.15}) {
    Simulation simulation({layout, {{"a", {{0, 0}}, {}, {.radius_m = radius_m}}, {"b", {{3, 0}}}}}, kQuick);
    Coordinator& fleet = simulation.coordinator();
    fleet.block(2);
    fleet.go_to(0, 1);
    simulation.run();
    EXPECT_EQ(fleet.status(0).place, radius_m > 0.2 ? 0U : 1U) << "radius " << radius_m;
  }
  Simulation planned({layout, {{"a", {{0, 0}, {1, 1}}}}}, kQuick);
  planned.coordinator().block(2);
  planned.run();
  EXPECT_EQ(planned.coordinator().status(0).activity, Activity::kBlocked);
  EXPECT_EQ(planned.coordinator().status(0).waits_at, 2U);
}

TEST(Operations, ALargerRadiusThatAPlanDoesNotAllowSuspendsAllGrantsUntilThePlanIsCancelled) {
  Floor floor({"........", "........"}, {{0, 0}, {4, 1}});
  floor.fleet.submit(plan_on(floor.layout, {{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}}));
  floor.fleet.set_spec(1, {.radius_m = 0.8});
  floor.simulation.run();
  EXPECT_EQ(floor.fleet.status(1).activity, Activity::kMisconfigured);
  EXPECT_THAT(floor.fleet.why(0), ElementsAre(0U, 1U));
  EXPECT_EQ(floor.place_of(0), floor.at({0, 0}));
  floor.fleet.cancel(0);
  floor.fleet.go_to(0, floor.at({1, 1}));
  floor.finish();
  EXPECT_EQ(floor.fleet.save().robots[1].spec.radius_m, 0.8);
  EXPECT_EQ(floor.fleet.status(1).activity, Activity::kIdle);
}

TEST(Operations, IdleRobotsAreMovedAsideEvenOutOfADeadEnd) {
  Floor floor({"...####", ".......", "...####"}, {{3, 1}, {5, 1}, {6, 1}});
  floor.fleet.go_to(0, floor.at({6, 1}));
  floor.finish();
  EXPECT_EQ(floor.place_of(0), floor.at({6, 1}));
}

TEST(Operations, TwoRobotsTradePlaces) {
  Floor floor({".....", "##.##"}, {{0, 0}, {4, 0}});
  floor.fleet.go_to(0, floor.at({4, 0}));
  floor.fleet.go_to(1, floor.at({0, 0}));
  floor.finish();
}

TEST(Operations, WhyFollowsTheQueueToTheHeldRobot) {
  Floor floor({"............"}, {{2, 0}, {1, 0}, {0, 0}});
  for (RobotId robot = 0; robot < 3; ++robot) floor.fleet.go_to(robot, floor.at({11 - static_cast<int>(robot), 0}));
  floor.run_for(2);
  floor.fleet.hold(0);
  floor.run_for(30);
  EXPECT_THAT(floor.fleet.why(2), ElementsAre(2U, 1U, 0U));
  EXPECT_EQ(floor.fleet.status(0).activity, Activity::kHeld);
  EXPECT_EQ(floor.fleet.status(0).authority, floor.fleet.status(0).waypoint);
  EXPECT_EQ(floor.fleet.arrival_estimates_s()[2], kInfinity);
  floor.fleet.resume(0);
  floor.run_for(0.1);
  const double estimate_s = floor.fleet.arrival_estimates_s()[2];
  floor.finish();
  EXPECT_NEAR(floor.simulation.robot(2).last_row().arrive_s, estimate_s, 4);
}

TEST(Operations, ABlockedPlaceIsDrivenAroundOrWaitedFor) {
  Floor floor({"..........", "#########."}, {{0, 0}});
  floor.fleet.go_to(0, floor.at({9, 1}));
  floor.run_for(1);
  floor.fleet.block(floor.at({6, 0}));
  floor.run_for(30);
  EXPECT_EQ(floor.fleet.status(0).activity, Activity::kBlocked);
  EXPECT_EQ(floor.place_of(0), floor.at({5, 0}));
  floor.fleet.unblock(floor.at({6, 0}));
  floor.finish();

  Floor open({"..........", ".........."}, {{0, 0}});
  open.fleet.go_to(0, open.at({9, 0}));
  open.run_for(1);
  open.fleet.block(open.at({6, 0}));
  open.simulation.run();
  EXPECT_TRUE(open.fleet.is_finished());
  EXPECT_THAT(open.simulation.take_trace()[0],
              testing::Each(testing::Field(&TraceRow::place, testing::Ne(open.at({6, 0})))));
}

TEST(Operations, CancelStopsARobotEarly) {
  Floor floor({"...................."}, {{0, 0}});
  const TaskId task = floor.fleet.go_to(0, floor.at({19, 0}));
  floor.run_for(2);
  floor.fleet.cancel(0);
  EXPECT_FALSE(floor.fleet.is_open(task));
  floor.finish();
  EXPECT_LT(floor.place_of(0), floor.at({8, 0}));
}

TEST(Operations, APlanIsAppendedWhileRobotsMove) {
  Floor floor({".....", "....."}, {{0, 0}, {2, 1}});
  floor.fleet.submit(plan_on(floor.layout, {{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}}}));
  floor.run_for(1);
  const std::uint64_t revision = floor.fleet.revision();
  EXPECT_THAT(refusal([&] {
                floor.fleet.submit(plan_on(floor.layout, {{{0, 0}, {0, 1}}}));
              }),
              HasSubstr("its present route ends at 4,0"));
  EXPECT_EQ(floor.fleet.revision(), revision);
  floor.fleet.submit(plan_on(floor.layout, {{{4, 0}, {4, 1}, {3, 1}, {2, 1}, {1, 1}}}));
  floor.finish();
  EXPECT_EQ(floor.place_of(0), floor.at({1, 1}));
}

TEST(Operations, RobotsJoinAndLeaveOnAnothersRoute) {
  Floor floor({"............", "#########.##"}, {{0, 0}});
  floor.fleet.go_to(0, floor.at({11, 0}));
  floor.run_for(1);
  EXPECT_THAT(refusal([&] { floor.add({1, 0}); }), HasSubstr("robot 0 is there"));
  EXPECT_THAT(refusal([&] { floor.fleet.remove_robot(0); }), HasSubstr("is driving"));
  floor.add({8, 0});
  floor.simulation.run();
  EXPECT_EQ(floor.place_of(0), floor.at({11, 0}));
  EXPECT_EQ(floor.place_of(1), floor.at({9, 1}));
  floor.fleet.remove_robot(1);
  EXPECT_FALSE(floor.fleet.find_robot("1"));
  floor.fleet.go_to(0, floor.at({9, 1}));
  floor.simulation.run();
  EXPECT_EQ(floor.place_of(0), floor.at({9, 1}));
}

TEST(Operations, BadRequestsAreRefused) {
  Floor floor({".#."}, {{0, 0}});
  EXPECT_THAT(refusal([&] { floor.fleet.go_to(0, 1); }), HasSubstr("no lanes"));
  EXPECT_THAT(refusal([&] { floor.fleet.go_to(5, 0); }), HasSubstr("no robot number 5"));
  EXPECT_THAT(refusal([&] { floor.fleet.go_to(0, 0, -1); }), HasSubstr("dwell time"));
  EXPECT_THAT(refusal([&] { Coordinator(Plan{floor.layout}, kPaperMode).block(0); }), HasSubstr("guard"));
}

TEST(Operations, AnyMixOfThemEndsWithAllWorkDoneAndNoConflict) {
  for_seeds(60, [](Random& random) {
    const auto layout = random_grid(random, 14, 12, 0.12);
    Plan plan = random_plan(random, layout, 20, 15);
    if (random.below(2) == 0) mix_fleet(random, plan);
    Simulation simulation(
        plan, {.order = static_cast<Freedom>(random.below(2)), .effort = 0.01},
        {.report_latency_s = 0.3 * random.below(2), .report_loss = 0.2 * random.below(2), .seed = random()});
    Coordinator& fleet = simulation.coordinator();
    for (int i = 0; i < 150; ++i) {
      const RobotId robot = random.below(20);
      const PlaceId place = random.below(layout->place_count());
      switch (random.below(10)) {
        case 0:
          fleet.hold(robot);
          break;
        case 1:
          fleet.cancel(robot);
          break;
        case 2:
          fleet.block(place);
          break;
        case 3:
        case 4:
          fleet.resume(robot);
          break;
        default:
          fleet.go_to(robot, place, 3 * random.unit());
      }
      simulation.run_until(simulation.now() + random.below(2 * kSecond));
    }
    for (RobotId robot = 0; robot < 20; ++robot) fleet.resume(robot);
    for (const PlaceId place : fleet.blocked()) fleet.unblock(place);
    simulation.run();
    EXPECT_TRUE(fleet.is_finished());
    const Trace trace = simulation.take_trace();
    EXPECT_EQ(find_overlap(trace), "");
    EXPECT_EQ(find_motion_fault(plan, trace), "");
  });
}
}  // namespace
}  // namespace ktpg::test
