// Whole runs that keep the plan's order.
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
Plan crowd(Random& random) { return random_plan(random, random_grid(random, 14, 10, 0.15), 10 + random.below(25), 40); }

Noise noise_of(Noise::Kind kind, double scale) {
  return {kind, 0.05 * scale * (kind == Noise::Kind::kDelay ? 10 : 1), 0.2, 2 * scale};
}

TEST(Run, EveryMethodKeepsTheOrderAndTheLimitsOfAMixedFleet) {
  for_seeds(150, [](Random& random) {
    Plan plan = crowd(random);
    if (random.below(3) != 0) mix_fleet(random, plan);
    const Options options{.method = static_cast<Method>(random.below(2) == 0 ? 0 : random.below(4)),
                          .guard = random.below(2) == 0,
                          .order = Freedom::kKeep,
                          .commit_waypoints = 1 + random.below(5),
                          .window_waypoints = 1 + random.below(30),
                          .replan_period_s = 0.3 + 10 * random.unit()};
    const Outcome outcome = run(plan, options);
    expect_safe_arrival(outcome);
    EXPECT_EQ(find_motion_fault(plan, outcome.trace), "");
    EXPECT_EQ(count_violated_edges(plan, outcome.trace).violated, 0U);
    EXPECT_GE(outcome.summary.cost_s, order_bound_s(plan).value() - 1e-2);
  });
}

TEST(Run, ProfilesBeatBothFormsOfAdg) {
  Random random(1, 0);
  const Plan plan = random_plan(random, random_grid(random, 40, 30, 0.05), 150, 80);
  const Summary paper = run(plan, kPaperMode).summary;
  const Summary continuous = run(plan, {.method = Method::kContinuousAdg, .order = Freedom::kKeep}).summary;
  const Summary batches = run(plan, {.method = Method::kAdg, .order = Freedom::kKeep}).summary;
  EXPECT_LT(paper.cost_s, continuous.cost_s);
  EXPECT_LT(paper.stops, continuous.stops);
  EXPECT_LT(continuous.cost_s, batches.cost_s);
}

TEST(Run, TheSameSeedGivesTheSameRun) {
  Random random(2, 0);
  const Plan plan = crowd(random);
  const auto cost = [&](std::uint64_t seed) {
    return run(plan, kQuick, {.noise = noise_of(Noise::Kind::kGaussian, 1), .report_loss = 0.1, .seed = seed})
        .summary.cost_s;
  };
  EXPECT_EQ(cost(7), cost(7));
  EXPECT_NE(cost(7), cost(8));
}

EdgeCount violations(Noise::Kind kind, bool with_margins) {
  EdgeCount total;
  for_seeds(200, [&](Random& random) {
    const Plan plan = crowd(random);
    Options options = kPaperMode;
    options.safe_probability = 0.95;
    options.replan_period_s = 1 + 9 * random.unit();
    if (with_margins) options.margins = noise_of(kind, 1);
    const EdgeCount count =
        count_violated_edges(plan, run(plan, options, {.noise = noise_of(kind, 1), .seed = random()}).trace);
    total.edges += count.edges;
    total.violated += count.violated;
  });
  std::cout << (with_margins ? "with" : "without") << " margins: " << total.violated << " of " << total.edges << '\n';
  return total;
}

TEST(Margins, KeepEveryEdgeUnderUniformNoise) {
  EXPECT_EQ(violations(Noise::Kind::kUniform, true).violated, 0U);
  EXPECT_GT(violations(Noise::Kind::kUniform, false).violated, 0U);
}

TEST(Margins, KeepEveryEdgeUnderBoundedDelays) {
  EXPECT_EQ(violations(Noise::Kind::kDelay, true).violated, 0U);
  EXPECT_GT(violations(Noise::Kind::kDelay, false).violated, 0U);
}

TEST(Margins, KeepTheChosenShareOfEdgesUnderGaussianNoise) {
  const EdgeCount with = violations(Noise::Kind::kGaussian, true);
  const EdgeCount without = violations(Noise::Kind::kGaussian, false);
  EXPECT_LE(20 * with.violated, with.edges);
  EXPECT_GT(20 * without.violated, without.edges);
}

TEST(Guard, NoNoiseStallOrLostReportCausesAConflict) {
  for_seeds(150, [](Random& random) {
    Plan plan = crowd(random);
    if (random.below(2) == 0) mix_fleet(random, plan);
    const auto kind = static_cast<Noise::Kind>(random.below(4));
    const auto freedom = [&] { return random.below(2) == 0 ? Freedom::kKeep : Freedom::kOptimize; };
    Options options{.order = freedom(),
                    .margins = noise_of(kind, 1),
                    .latency_allowance_s = 0.2 * random.below(2),
                    .effort = 0.005,
                    .seed = random()};
    if (options.order == Freedom::kOptimize) options.routes = freedom();
    Disturbances trouble{.noise = noise_of(kind, 10),
                         .report_latency_s = random.below(2) * random.unit(),
                         .report_loss = 0.3 * random.below(2),
                         .seed = random()};
    for (std::uint32_t i = random.below(5); i > 0; --i)
      trouble.stalls.push_back(
          {random.below(plan.robots.size()), 60 * random.unit(), 400 * std::pow(random.unit(), 3)});
    expect_safe_arrival(run(plan, options, trouble));
  });
}

TEST(Guard, IsWhatKeepsAFollowerOffAStalledRobot) {
  std::vector<std::vector<Cell>> paths(2);
  for (int x = 0; x < 14; ++x) {
    paths[0].push_back({x + 1, 0});
    paths[1].push_back({x, 0});
  }
  const Plan plan = plan_on(grid({"..............."}), paths);
  const Disturbances stall{.stalls = {{0, 3, 60}}};
  EXPECT_GT(run(plan, kPaperMode, stall).summary.conflicts, 0U);
  const Outcome guarded = run(plan, kKeepOrder, stall);
  expect_safe_arrival(guarded);
  EXPECT_GT(guarded.trace[0].back().arrive_s, 60 + 8.5);
  EXPECT_LT(guarded.trace[0].back().arrive_s, 60 + 10);
}

TEST(Guard, AStallOnALongLaneRaisesAnAlarmHoweverOftenItIsReplanned) {
  const auto layout = std::make_shared<Layout>(LayoutData{.positions = {{0, 0}, {30, 0}}, .lanes = {{0, 1}}});
  Simulation simulation({layout, {{"tug", {{0, 0}, {1, 1}}}}}, {.replan_period_s = 0.5}, {.stalls = {{0, 3, 60}}});
  simulation.run_until(17 * kSecond);
  EXPECT_EQ(simulation.coordinator().status(0).activity, Activity::kDriving);
  simulation.run_until(20 * kSecond);
  EXPECT_EQ(simulation.coordinator().status(0).activity, Activity::kOverdue);
}

TEST(Guard, ARunEndsWhenOnlyRobotsBehindADeadOneAreLeft) {
  const Plan plan =
      plan_on(grid({"....", "...."}), {{{1, 0}, {2, 0}, {3, 0}}, {{0, 0}, {1, 0}, {2, 0}}, {{0, 1}, {1, 1}}});
  const Outcome outcome = run(plan, {}, {.stalls = {{0, 0.5, kInfinity}}});
  EXPECT_THAT(outcome.summary.unfinished, testing::ElementsAre(0U, 1U));
  EXPECT_EQ(outcome.summary.conflicts, 0U);
}
}  // namespace
}  // namespace ktpg::test
