// Required headings, rotation limits and parallel lanes, in the planner and in the simulated robot.
#include <numbers>

#include "ktpg/route/solve.hpp"
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using std::numbers::pi;
using testing::ElementsAre;

/// The reference robot drives 4 m from rest to rest in this time.
constexpr double kLaneSeconds = 4;
constexpr double kRotationRadps = 0.05;
constexpr double kSlowQuarterSeconds = pi / 2 / kRotationRadps;

/// From place 0 along +x to place 1, then along +y to place 2, which requires the heading -x.
Plan make_corner_plan(const RobotSpec& spec = {}) {
  LayoutData data{.positions = {{0, 0}, {4, 0}, {4, 4}}, .lanes = {{0, 1}, {1, 2}}};
  data.constraints.places = {{.place = 2, .heading_rad = pi}};
  data.constraints.lanes = {{.lane = 1, .max_rotation_radps = kRotationRadps}};
  return {std::make_shared<Layout>(data), {{.name = "a", .visits = {{0, 0}, {1, 1}, {2, 2}}, .spec = spec}}};
}

/// Along +x through place 1, which requires `heading_rad`.
Plan make_straight_plan(double heading_rad) {
  LayoutData data{.positions = {{0, 0}, {4, 0}, {8, 0}}, .lanes = {{0, 1}, {1, 2}}};
  data.constraints.places = {{.place = 1, .heading_rad = heading_rad}};
  return {std::make_shared<Layout>(data), {{.name = "a", .visits = {{0, 0}, {1, 1}, {2, 2}}}}};
}

void expect_cost(const Plan& plan, double expected_s) {
  EXPECT_NEAR(free_run_s(plan), expected_s, 1e-4);
  EXPECT_NEAR(order_bound_s(plan).value(), expected_s, 1e-4);
  for (const Options& options : {Options{}, kPaperMode, Options{.method = Method::kContinuousAdg}}) {
    EXPECT_NEAR(run(plan, options).summary.cost_s, expected_s, 1e-4);
  }
  Simulation simulation(plan, {});
  simulation.run_until(0);
  EXPECT_NEAR(simulation.coordinator().arrival_estimates_s()[0], expected_s, 1e-4);
}

TEST(Turns, RotationLimitSlowsTheDepartureTurnAndTheFinalAlignment) {
  expect_cost(make_corner_plan(), 2 * kLaneSeconds + 2 * kSlowQuarterSeconds);
}

TEST(Turns, RequiredHeadingOnAStraightCostsAStopAndTwoTurns) {
  expect_cost(make_straight_plan(pi / 2), 2 * kLaneSeconds + 2 * Limits{}.quarter_turn_s);
}

TEST(Turns, StopForARequiredHeadingIsNotCountedAsAStop) {
  EXPECT_EQ(run(make_straight_plan(pi / 2), {}).summary.stops, 0);
}

TEST(Turns, SlowTurnsRaiseNoAlarm) {
  for (const Method method : {Method::kWink, Method::kContinuousAdg}) {
    Simulation simulation(make_corner_plan(), {.method = method});
    simulation.run();
    EXPECT_EQ(std::ranges::count(simulation.coordinator().take_events(), Event::Kind::kAlarm, &Event::kind), 0);
  }
}

TEST(Turns, RequiredHeadingAlongTheLaneCostsNothing) { expect_cost(make_straight_plan(0), 6); }

TEST(Turns, OmnidirectionalRobotTurnsOnlyWhereAHeadingOrOrientationIsRequired) {
  RobotSpec spec;
  spec.limits.drive = Drive::kOmnidirectional;
  Plan plan = make_corner_plan(spec);
  expect_cost(plan, 2 * kLaneSeconds + kSlowQuarterSeconds);
  LayoutData data = plan.layout->data();
  data.constraints.lanes[0].orientation_rad = 0;
  plan.layout = std::make_shared<Layout>(data);
  expect_cost(plan, 2 * kLaneSeconds + 2 * kSlowQuarterSeconds);
}

TEST(Turns, ProfileHoldsTheTimesOfBothTurns) {
  Simulation simulation(make_corner_plan(), {.method = Method::kKtpg});
  simulation.run_until(0);
  const Command& command = simulation.coordinator().command(0);
  EXPECT_NEAR(command.waypoints[1].depart_s, kLaneSeconds + kSlowQuarterSeconds, 1e-4);
  EXPECT_NEAR(command.waypoints[2].arrive_s, 2 * kLaneSeconds + 2 * kSlowQuarterSeconds, 1e-4);
}

TEST(Turns, StallDuringTheAlignmentDelaysItByTheStallAlone) {
  const Outcome outcome = run(make_corner_plan(), {}, {.stalls = {{0, 50, 7}}});
  EXPECT_NEAR(outcome.summary.cost_s, 2 * kLaneSeconds + 2 * kSlowQuarterSeconds + 7, 1e-4);
}

TEST(Turns, ParkedRobotStartsItsSlowTurnFromTheRequiredHeadingWhenItGetsAGoal) {
  LayoutData data = make_corner_plan().layout->data();
  data.lanes.push_back({2, 1});
  data.constraints.lanes.push_back({.lane = 2, .max_rotation_radps = kRotationRadps});
  Plan plan = make_corner_plan();
  plan.layout = std::make_shared<Layout>(data);
  Simulation simulation(plan, {});
  simulation.run_until(100 * kSecond);
  simulation.coordinator().go_to(0, 1);
  simulation.run_until(110 * kSecond);
  const Command command = simulation.coordinator().command(0);
  const double estimate_s = simulation.coordinator().arrival_estimates_s()[0];
  simulation.run();
  const double arrived_s = simulation.robot(0).last_row().arrive_s;
  EXPECT_NEAR(arrived_s, 100 + kSlowQuarterSeconds + kLaneSeconds, 0.5);
  EXPECT_NEAR(command.waypoints.at(command.count - 1).arrive_s, arrived_s, 1e-4);
  EXPECT_NEAR(estimate_s, arrived_s, 1e-4);
}

/// The places that a robot on place 0 of a rectangle passes on its way to the opposite corner.
std::vector<PlaceId> route_across(const LayoutConstraints& constraints) {
  // The way over place 1 is the shorter one.
  const auto layout = std::make_shared<Layout>(LayoutData{.positions = {{0, 0}, {4, 0}, {-1, 5}, {4, 4}},
                                                          .lanes = {{0, 1}, {0, 2}, {1, 3}, {2, 3}},
                                                          .constraints = constraints});
  RobotSpec spec;
  spec.limits.quarter_turn_s = 3;
  spec.limits.half_turn_s = 6;
  const Plan plan = solve(layout, std::vector<Errand>{{0, 3, spec}});
  std::vector<PlaceId> places;
  for (const Visit& visit : plan.robots[0].visits) places.push_back(visit.place);
  return places;
}

TEST(Turns, SearchAvoidsSlowTurnsAndAlignments) {
  EXPECT_THAT(route_across({}), ElementsAre(0, 1, 3));
  EXPECT_THAT(route_across({.lanes = {{.lane = 2, .max_rotation_radps = 0.1}}}), ElementsAre(0, 2, 3));
  EXPECT_THAT(route_across({.places = {{.place = 1, .heading_rad = -pi / 2}}}), ElementsAre(0, 2, 3));
  EXPECT_THAT(route_across({.places = {{.place = 3, .heading_rad = -pi / 2}}}), ElementsAre(0, 2, 3));
}

TEST(ParallelLanes, TheFastestIsDrivenWhateverTheirOrder) {
  for (const auto& [first_mps, second_mps] : {std::pair(0.25F, 1.0F), std::pair(1.0F, 0.25F)}) {
    const auto layout = std::make_shared<Layout>(
        LayoutData{.positions = {{0, 0}, {4, 0}}, .lanes = {{0, 1, first_mps}, {0, 1, second_mps}}});
    expect_cost({layout, {{.name = "a", .visits = {{0, 0}, {1, 1}}}}}, 5);
  }
}

std::shared_ptr<const Layout> make_constrained_graph(Random& random) {
  LayoutData data = random_graph(random, 5)->data();
  for (PlaceId place = 0; place < data.positions.size(); ++place) {
    if (random.unit() < 0.3) data.constraints.places.push_back({.place = place, .heading_rad = 6 * random.unit() - 3});
  }
  for (std::uint32_t lane = 0; lane < data.lanes.size(); ++lane) {
    if (random.unit() < 0.5)
      data.constraints.lanes.push_back({.lane = lane, .max_rotation_radps = 0.2 + random.unit()});
  }
  return std::make_shared<Layout>(std::move(data));
}

/// Each robot has spent at least the time that its rotation limits allow on each turn, and was at rest for it.
void expect_rotation_limits_obeyed(const Layout& layout, const Trace& trace) {
  const auto get_angle_rad = [](double from_rad, double to_rad) {
    const double angle_rad = std::abs(std::remainder(to_rad - from_rad, 2 * pi));
    return angle_rad > 0.02 ? angle_rad : 0;
  };
  for (const std::vector<TraceRow>& rows : trace) {
    std::optional<double> heading_rad;
    for (std::size_t index = 1; index < rows.size(); ++index) {
      const TraceRow& from = rows[index - 1];
      const TraceRow& to = rows[index];
      const double way_rad = std::atan2(to.position.y - from.position.y, to.position.x - from.position.x);
      const LaneConstraint* lane = layout.find_lane_constraint(*layout.find_lane(from.place, to.place), kAnyVehicle);
      const double limit_radps = lane != nullptr ? lane->max_rotation_radps : kInfinity;
      EXPECT_GE(from.depart_s - from.arrive_s,
                get_angle_rad(heading_rad.value_or(way_rad), way_rad) / limit_radps - 1e-4);
      const PlaceConstraint* place = layout.find_place_constraint(to.place, kAnyVehicle);
      heading_rad = place != nullptr ? place->heading_rad : way_rad;
      const double alignment_rad = get_angle_rad(way_rad, *heading_rad);
      const double least_drive_s = distance(from.position, to.position) / Limits{}.max_speed_mps;
      EXPECT_GE(to.arrive_s - from.depart_s, least_drive_s + alignment_rad / limit_radps - 1e-4);
      EXPECT_TRUE(alignment_rad == 0 || to.speed_mps == 0);
    }
  }
}

TEST(Turns, FleetsObeyRandomConstraintsWithoutConflict) {
  for_seeds(30, [](Random& random) {
    Plan plan = random_plan(random, make_constrained_graph(random), 5, 12);
    for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.001;
    for (const Options& options :
         {kQuick, Options{.guard = false, .effort = 0.01}, Options{.routes = Freedom::kOptimize, .effort = 0.01}}) {
      const Outcome outcome = run(plan, options);
      expect_safe_arrival(outcome);
      expect_rotation_limits_obeyed(*plan.layout, outcome.trace);
    }
  });
}
}  // namespace
}  // namespace ktpg::test
