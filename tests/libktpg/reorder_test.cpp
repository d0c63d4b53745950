#include "ktpg/route/solve.hpp"
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<std::vector<Cell>> kRing{{{1, 1}, {2, 1}}, {{2, 1}, {2, 2}}, {{2, 2}, {1, 2}}, {{1, 2}, {1, 1}}};

std::vector<Cell> row(int y, int from, int to, int wait = 0) {
  std::vector<Cell> path(wait, {from, y});
  for (int x = from; x <= to; ++x) path.push_back({x, y});
  return path;
}

TEST(Reorder, LetsTheRobotThatIsThereFirstPassFirst) {
  std::vector<Cell> crossing(19, {18, 0});
  crossing.insert(crossing.end(), {{18, 1}, {18, 2}});
  const Plan plan = plan_on(grid({"....................", "....................", "...................."}),
                            {row(1, 0, 19), crossing});
  const Outcome outcome = run(plan, {});
  expect_safe_arrival(outcome);
  EXPECT_NEAR(outcome.summary.cost_s, free_run_s(plan), 1e-3);
  EXPECT_GT(run(plan, kKeepOrder).summary.cost_s, free_run_s(plan) + 10);
}

TEST(Reorder, KeepsRoutesAndLimitsAndShortensTheWaiting) {
  double kept_s = 0;
  double reordered_s = 0;
  for_seeds(40, [&](Random& random) {
    Plan plan = random_plan(random, random_grid(random, 16, 12, 0.1), 25, 40);
    if (random.below(2) == 0) mix_fleet(random, plan);
    const Outcome outcome = run(plan, {.guard = random.below(3) != 0, .effort = 0.02});
    expect_safe_arrival(outcome);
    EXPECT_EQ(find_motion_fault(plan, outcome.trace), "");
    EXPECT_THAT(outcome.summary.rerouted, IsEmpty());
    reordered_s += outcome.summary.cost_s - outcome.summary.free_run_s;
    kept_s += run(plan, kKeepOrder).summary.cost_s - outcome.summary.free_run_s;
  });
  EXPECT_LT(reordered_s, 0.8 * kept_s);
}

TEST(Reorder, LetsOthersPassAheadOfAStalledRobot) {
  std::vector<Cell> down;
  for (int y = 0; y <= 21; ++y) down.push_back({10, y});
  std::vector<std::string_view> rows(22, "............");
  const Plan plan = plan_on(grid(rows), {row(20, 0, 11), down});
  const Disturbances stall{.stalls = {{0, 1, 60}}};
  EXPECT_LT(run(plan, {}, stall).trace[1].back().arrive_s, 14);
  EXPECT_GT(run(plan, kKeepOrder, stall).trace[1].back().arrive_s, 60);
}

TEST(Reorder, InTheBackgroundEndsSafelyToo) {
  Random random(3, 0);
  const Plan plan = random_plan(random, random_grid(random, 16, 12, 0.1), 25, 40);
  expect_safe_arrival(run(plan, {.effort = 0.2, .plan_in_background = true}));
}

TEST(Rotation, IsRefusedByNameIfTheOrderIsKeptOrThereIsNoRoom) {
  EXPECT_THAT(refusal([] {
                run(plan_on(grid({"....", "....", "....", "...."}), kRing), kKeepOrder);
              }),
              HasSubstr("robots 0, 1, 2, 3 form a rotation"));
  EXPECT_THAT(refusal([] {
                run(plan_on(grid({"###", "#..", "#.."}), kRing), {});
              }),
              HasSubstr("no other order or detour"));
}

TEST(Rotation, SendsOneRobotAroundAndPushesABystanderAsideIfItMust) {
  const Outcome open = run(plan_on(grid({"....", "....", "....", "...."}), kRing), {});
  expect_safe_arrival(open);
  EXPECT_EQ(open.summary.rerouted.size(), 1U);
  EXPECT_EQ(open.counts.rotations, 1U);

  auto paths = kRing;
  paths.push_back({{1, 0}});
  const Outcome tight = run(plan_on(grid({"...", "#..", "#.."}), paths), {});
  expect_safe_arrival(tight);
  EXPECT_THAT(tight.summary.rerouted, ElementsAre(0U, 4U));
}

TEST(Rotation, IsRepairedByOrderAloneWhereThatIsEnough) {
  const Plan plan = plan_on(grid({"....", "....", "....", "...."}), {{{1, 0}, {1, 1}, {2, 1}, {3, 1}},
                                                                     {{2, 0}, {2, 1}, {2, 2}, {3, 2}},
                                                                     {{2, 3}, {2, 2}, {1, 2}, {0, 2}},
                                                                     {{1, 3}, {1, 2}, {1, 1}, {0, 1}}});
  const Outcome outcome = run(plan, {});
  expect_safe_arrival(outcome);
  EXPECT_THAT(outcome.summary.rerouted, IsEmpty());
}

TEST(Rotation, DenseRandomPlansRun) {
  std::uint64_t rotations = 0;
  for_seeds(40, [&](Random& random) {
    const Plan plan = random_plan(random, random_grid(random, 9, 8, 0), 52, 40, true);
    const Outcome outcome = run(plan, kQuick);
    expect_safe_arrival(outcome);
    EXPECT_EQ(find_motion_fault(plan, outcome.trace), "");
    rotations += outcome.counts.rotations;
  });
  EXPECT_GT(rotations, 40U);
}

TEST(FreeRoutes, StraightenAZigzag) {
  const Plan plan =
      plan_on(grid({"....", "....", "....", "...."}), {{{0, 0}, {1, 0}, {1, 1}, {2, 1}, {2, 2}, {3, 2}, {3, 3}}});
  EXPECT_NEAR(run(plan, {.routes = Freedom::kOptimize}).summary.cost_s, 2 * 2 * std::sqrt(3.0) + 0.5, 1e-3);
}

TEST(FreeRoutes, LeadAQueueBackOutOfACorridorThatADeadRobotBlocks) {
  const auto layout = grid({"..............", ".############.", ".............."});
  const Plan plan = plan_on(layout, {row(0, 3, 12), row(0, 2, 11), row(0, 1, 10), row(0, 0, 5)});
  const Outcome outcome = run(plan, {.routes = Freedom::kOptimize}, {.stalls = {{0, 1.5, kInfinity}}});
  EXPECT_THAT(outcome.summary.unfinished, ElementsAre(0U, 3U));
  EXPECT_EQ(outcome.summary.conflicts, 0U);
}

TEST(FreeRoutes, EveryRobotArrivesAfterAStallThatSeemedToBeForGood) {
  for_seeds(30, [](Random& random) {
    const Plan plan = random_plan(random, random_grid(random, 14, 10, 0.2), 20, 30);
    expect_safe_arrival(
        run(plan, {.routes = Freedom::kOptimize, .effort = 0.01}, {.stalls = {{0, 1.5, 500}, {1, 2.5, 200}}}));
  });
}

TEST(Solve, GivesAValidPlanThatReachesEveryGoal) {
  for_seeds(15, [](Random& random) {
    const auto layout = random_grid(random, 16, 16, 0.1);
    const Plan starts = random_plan(random, layout, 40, 0);
    const Plan goals = random_plan(random, layout, 40, 0);
    std::vector<Errand> errands;
    for (std::size_t i = 0; i < 40; ++i)
      errands.push_back({starts.robots[i].visits[0].place, goals.robots[i].visits[0].place});
    const Plan plan = solve(layout, errands, random());
    EXPECT_TRUE(validate(plan).empty());
    for (std::size_t i = 0; i < 40; ++i) EXPECT_EQ(plan.robots[i].visits.back().place, errands[i].goal);
  });
}

TEST(Solve, NamesTheCauseWhenThereIsNoWay) {
  EXPECT_THAT(refusal([] {
                (void)solve(grid({".#."}), std::vector<Errand>{{0, 1}});
              }),
              HasSubstr("no lanes lead there"));
  EXPECT_THAT(refusal([] { (void)solve(grid({"..."}), std::vector<Errand>{{0, 2}, {2, 0}}); }), HasSubstr("no room"));
  EXPECT_THAT(refusal([] {
                (void)solve(grid({"..."}), std::vector<Errand>{{0, 1}, {2, 1}});
              }),
              HasSubstr("cannot both end"));
}
}  // namespace
}  // namespace ktpg::test
