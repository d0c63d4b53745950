// Metric graphs, judged by where the robots are and not by the planner's own rule.
#include "ktpg/route/solve.hpp"
#include "support/distant_vertices.hpp"
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
constexpr Micros kSamplePeriod = 40'000;

TEST(Footprints, RobotsOfMixedSizesNeverTouchOnRandomGraphs) {
  double least_m = kInfinity;
  for_seeds(40, [&](Random& random) {
    const auto layout = random_graph(random, 7);
    const auto starts = pick_distant_vertices(random, *layout, 8);
    const auto goals = pick_distant_vertices(random, *layout, 8);
    std::vector<Errand> errands;
    for (std::size_t i = 0; i < starts.size(); ++i) errands.push_back({starts[i], goals[i], {.radius_m = 0.05}});
    // The plan is made for small robots, as by a solver that knows no footprints.
    Plan plan = solve(layout, errands, random());
    mix_fleet(random, plan);
    for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.2 + 0.5 * random.unit();
    const Disturbances stall{.stalls = {{0, 10 * random.unit(), 20.0 * random.below(2)}}};
    const bool stalls = random.below(2) == 0;
    const Options options{
        .guard = stalls || random.below(2) == 0, .routes = static_cast<Freedom>(random.below(2)), .effort = 0.05};
    Simulation simulation(plan, options, stalls ? stall : Disturbances{});
    const double clearance_m = least_clearance_m(simulation, plan, kSamplePeriod);
    EXPECT_GE(clearance_m, 0);
    least_m = std::min(least_m, clearance_m);
    const Trace trace = simulation.take_trace();
    expect_safe_arrival({trace, summarize(plan, trace)});
    EXPECT_EQ(stalls ? "" : find_motion_fault(plan, trace), "");
  });
  EXPECT_LT(least_m, 0.3) << "the robots never came near enough to test anything";
}

TEST(Footprints, LanesThatCrossWithoutANodeExcludeEachOther) {
  const auto layout =
      std::make_shared<Layout>(LayoutData{.positions = {{-3, 0}, {3, 0}, {0, -3}, {0, 3}}, .lanes = {{0, 1}, {2, 3}}});
  const Plan plan{layout, {{"east", {{0, 0}, {1, 1}}}, {"north", {{2, 0}, {3, 1}}}}};
  Simulation simulation(plan, kKeepOrder);
  EXPECT_GT(least_clearance_m(simulation, plan, kSamplePeriod), 2);
}

TEST(Footprints, RobotsTooLargeForTheirStartsAreRefused) {
  Plan plan = plan_on(grid({"...."}), {{{0, 0}}, {{1, 0}, {2, 0}, {3, 0}}});
  for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.6;
  EXPECT_THAT(refusal([&] { run(plan, {}); }), testing::HasSubstr("robots 0 and 1 cannot both start"));
}

TEST(Footprints, ALargerRobotIsRefusedWhileOthersMayPassTooNearForIt) {
  const auto layout = std::make_shared<Layout>(
      LayoutData{.positions = {{0, 0}, {-9, 0}, {9, 1.2}, {0, 1.2}, {0, 20}}, .lanes = {{0, 1}, {2, 3}}});
  const RobotSpec small{.radius_m = 0.4};
  Simulation simulation({layout, {{"b", {{0, 0}, {1, 1}}, {}, small}, {"a", {{2, 0}, {3, 2}}, {}, small}}}, kKeepOrder);
  simulation.run_until(kSecond);
  const auto add_large = [&] { simulation.coordinator().add_robot("c", {.radius_m = 0.9}, 4, std::nullopt); };
  EXPECT_THAT(refusal(add_large), testing::HasSubstr("larger than any in the fleet"));
  simulation.run();
  EXPECT_EQ(refusal(add_large), "accepted");
}

TEST(Footprints, EachVehicleTypeKeepsToItsOwnLanesAndLimits) {
  const auto layout = std::make_shared<Layout>(LayoutData{.positions = {{0, 0}, {10, 0}},
                                                          .lanes = {{0, 1, 0.5F, 1}, {0, 1, 1, 2}},
                                                          .vehicle_types = {"tug", "cart", "crane"}});
  const auto time_of = [&](const char* type) {
    return run({layout, {{.name = "r", .visits = {{0, 0}, {1, 1}}, .spec = {.vehicle_type = type}}}}, {})
        .summary.cost_s;
  };
  EXPECT_NEAR(time_of("tug"), 20.5, 1e-4);
  EXPECT_NEAR(time_of("cart"), 11, 1e-4);
  EXPECT_THAT(refusal([&] { time_of("crane"); }), testing::HasSubstr("no lane that it may use"));
}
}  // namespace
}  // namespace ktpg::test
