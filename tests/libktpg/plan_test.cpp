#include <sstream>

#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

std::string fault_of(const std::vector<std::vector<Cell>>& paths) {
  return refusal([&] { validate(plan_on(grid({"....", "...."}), paths)); });
}

TEST(Plan, FaultsNameTheRobotsTheStepAndThePlace) {
  EXPECT_EQ(fault_of({{{0, 0}, {1, 0}, {1, 1}}, {{2, 0}, {1, 0}, {0, 0}}}),
            "robots 0 and 1 are both on cell (x,y) = (1,0) at step 1");
  EXPECT_EQ(fault_of({{{0, 0}}, {{0, 0}}}), "robots 0 and 1 are both on cell (x,y) = (0,0) at step 0");
  EXPECT_EQ(fault_of({{{0, 0}, {1, 0}}, {{1, 0}, {0, 0}}}),
            "robots 0 and 1 swap cell (x,y) = (0,0) and cell (x,y) = (1,0) at step 1");
  EXPECT_EQ(fault_of({{{1, 0}}, {{3, 0}, {2, 0}, {1, 0}, {0, 0}}}),
            "robot 1 drives into cell (x,y) = (1,0) at step 2, where robot 0 is parked");
  EXPECT_THAT(fault_of({{{0, 0}, {2, 0}}}),
              HasSubstr("robot 0 jumps from cell (x,y) = (0,0) to cell (x,y) = (2,0) at step 1"));
}

TEST(Plan, FollowingIsValidAndARingIsARotation) {
  const auto layout = grid({"...", "..."});
  EXPECT_TRUE(validate(plan_on(layout, {{{1, 0}, {2, 0}}, {{0, 0}, {1, 0}}})).empty());
  const Plan ring = plan_on(layout, {{{0, 0}, {1, 0}}, {{1, 0}, {1, 1}}, {{1, 1}, {0, 1}}, {{0, 1}, {0, 0}}});
  const auto rotations = validate(ring);
  ASSERT_EQ(rotations.size(), 1U);
  EXPECT_EQ(describe(ring, rotations[0]),
            "robots 0, 1, 2, 3 form a rotation through the cells (x,y) = (0,0) (1,0) (1,1) (0,1) at step 1");
  EXPECT_FALSE(order_bound_s(ring));
}

TEST(Plan, BoundsMatchAWorkedExample) {
  // Two cells from rest to rest take 2√2 s. The second robot may set out when the first has reached its goal.
  const Plan plan = plan_on(grid({"...", "...", "..."}), {{{0, 1}, {1, 1}, {2, 1}}, {{1, 0}, {1, 0}, {1, 1}, {1, 2}}});
  EXPECT_NEAR(free_run_s(plan), 4 * std::sqrt(2.0), 1e-6);
  EXPECT_NEAR(order_bound_s(plan).value(), 6 * std::sqrt(2.0), 1e-6);
}

TEST(Layout, FindsPlacesByCellNameAndStation) {
  const Layout cells = make_grid_layout(std::vector<Cell>{{3, 0}, {4, 0}}, {.cell_size_m = 0.5, .origin = {10, 20}});
  EXPECT_EQ(cells.find_place("(4, 0)"), 1U);
  EXPECT_EQ(cells.position(1), (Point{12, 20}));
  for (const char* name : {"5,0", "0 4,0", "4,", ",0", "(4,0", "4,0,0", "4.5,0", "4294967300,0"})
    EXPECT_FALSE(cells.find_place(name)) << name;
  const Layout graph(
      {.positions = {{0, 0}, {2, 0}}, .lanes = {{1, 0}}, .place_names = {"a", "b"}, .stations = {{"dock", 1}}});
  EXPECT_EQ(graph.find_place("dock"), graph.find_place("b"));
  EXPECT_TRUE(graph.leads(1, 0, kAnyVehicle));
  EXPECT_FALSE(graph.leads(0, 1, kAnyVehicle));
}

TEST(Options, ValuesOutOfRangeAreRefusedByName) {
  const Plan plan = plan_on(grid({".."}), {{{0, 0}, {1, 0}}});
  EXPECT_THAT(refusal([&] { run(plan, {.replan_period_s = 0}); }), HasSubstr("replan period"));
  EXPECT_THAT(refusal([&] { run(plan, {.order = Freedom::kKeep, .routes = Freedom::kOptimize}); }),
              HasSubstr("order is kept"));
  EXPECT_THAT(refusal([&] { run(plan, {}, {.stalls = {{.robot = 1}}}); }), HasSubstr("cannot stall robot 1"));
}

TEST(Trace, IsWrittenAsTheRobotDrove) {
  Plan plan = plan_on(grid({"..."}), {{{0, 0}, {1, 0}, {2, 0}}});
  plan.robots[0].heading_rad = 3.141592653589793;
  std::ostringstream text;
  write_csv(run(plan, {}).trace, text);
  EXPECT_EQ(text.str(),
            "robot,x,y,arrive,depart,speed\n0,0,0,0,0.900000,0\n0,1,0,2.314214,2.314214,1.414214\n0,2,0,3.728427,,0\n");
}

TEST(Trace, TheMonitorSeesAnOverlapAStopAndAnUnfinishedRobot) {
  const Plan plan = plan_on(grid({"...", "...", "..."}), {{{0, 1}, {1, 1}, {2, 1}}, {{1, 0}, {1, 0}, {1, 1}, {1, 2}}});
  Trace trace = run(plan, kKeepOrder).trace;
  trace[1][0].depart_s = 0;
  trace[0][1].speed_mps = 0;
  EXPECT_EQ(summarize(plan, trace).conflicts, 1U);
  EXPECT_EQ(summarize(plan, trace).stops, 1U);
  EXPECT_EQ(count_violated_edges(plan, trace).violated, 1U);
  EXPECT_NE(find_overlap(trace), "");
  trace[1].pop_back();
  EXPECT_THAT(summarize(plan, trace).unfinished, ElementsAre(1U));
}
}  // namespace
}  // namespace ktpg::test
