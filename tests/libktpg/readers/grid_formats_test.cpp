#include <numbers>

#include "ktpg/readers/write.hpp"
#include "samples.hpp"

namespace ktpg::samples {
namespace {
using testing::HasSubstr;
using testing::StartsWith;

TEST(AgentPaths, WithoutAMapTheLayoutIsThePlansOwnCells) {
  const Plan plan = plan_of(text_of("arrows.txt"), {.frame = {.cell_size_m = 0.5, .origin = {10, -1}}});
  EXPECT_EQ(spell(plan), kPlan);
  EXPECT_EQ(plan.layout->place_count(), 5U);
  EXPECT_EQ(plan.layout->position(plan.robots[1].visits[0].place), (Point{11.5, 0}));
}

TEST(AgentPaths, APlanIsPutOnTheVeryLayoutGiven) {
  const auto layout = read_layout({"in", text_of("floor.map")}, {.cell_size_m = 0.3, .origin = {-7.1, 2.2}});
  const Plan plan = plan_of(text_of("arrows.txt"), {.layout = layout});
  EXPECT_EQ(plan.layout, layout);
  EXPECT_EQ(spell(plan), kPlan);
}

TEST(AgentPaths, CellsFarApartNeedNoTableOfTheSpaceBetween) {
  const Plan plan = plan_of("Agent 0: (65535,65535)->(65534,65535)->\nAgent 1: (0,1)->(0,0)->\n");
  EXPECT_EQ(spell(plan), "0: 65535,65535@0 65535,65534@1; 1: 1,0@0 0,0@1; ");
  EXPECT_THAT(validate(plan), testing::IsEmpty());
}

TEST(AgentPaths, LinesLongerThanTheBufferSurviveWritingAndReading) {
  std::string text;
  for (int robot = 0; robot < 3; ++robot) {
    text += "Agent " + std::to_string(robot) + ": ";
    for (int step = 0; step <= 30'000; ++step)
      text += "(" + std::to_string(robot) + "," + std::to_string(step / 3) + ")->";
    text += '\n';
  }
  std::ostringstream written;
  write_agent_paths(plan_of(text), written);
  EXPECT_TRUE(written.str() == text);
}

TEST(AgentPaths, AnObstacleIsRefusedWithRobotStepAndPlace) {
  EXPECT_EQ(plan_refusal("Agent 7: (0,1)->(0,1)->(1,1)->", {.layout = floor()}),
            "in: robot 7 is on cell (x,y) = (1,1) at step 2, which is an obstacle or outside the map");
}

TEST(AgentPaths, SwappedAxesAreSuggestedAndNeverAssumed) {
  constexpr std::string_view kSwapped = "Agent 0: (3,0)->(3,1)->\n";
  EXPECT_THAT(plan_refusal(kSwapped, {.layout = floor()}), HasSubstr("give --axes xy"));
  EXPECT_EQ(spell(plan_of(kSwapped, {.layout = floor(), .axes = Axes::kColumnFirst})), "0: 3,0@0 3,1@1; ");
}

TEST(AgentPaths, DamageIsRefusedWithItsLine) {
  const std::string first = "Agent 0: (0,0)->\n";
  for (const auto& [second, cause] : std::vector<std::pair<std::string, std::string>>{
           {"Agent 1: (2,3)->(2,", "cut short"},
           {"Agent 1: (2,3)->(2,2)", "cut short"},
           {"Agent 1: (2,3)-", "cut short"},
           {"Age", "cut short"},
           {"Agent 1:\n", "robot 1 has no path"},
           {"Agnet 1: (2,3)->\n", "expected \"Agent\""},
           {"(0,1)->(0,2)->\n", "expected \"Agent\""},
           {"Agent 1: (2,3)(2,2)\n", "expected \"->\""},
           {"Agent 1: (2,-3)->\n", "expected a row or column number at \"-3)->\""},
           {"Agent 1: (2,3.5)->\n", "expected ')'"},
           {"Agent 1: (2,3,0)->\n", "after two numbers"},
           {"Agent 1: (2,65536)->\n", "limit of 65535"},
       }) {
    EXPECT_THAT(plan_refusal(first + second), AllOf(StartsWith("in:2: "), HasSubstr(cause))) << second;
  }
  EXPECT_THAT(plan_refusal("gent 1: (2,3)->\n" + first), StartsWith("in:1: expected \"Agent\""));
}

TEST(TimedAgentPaths, TheMapOrAnOptionSettlesTheAxes) {
  const std::string row_first = "Agent 0:(0,0,0)->(0,1,1)->(0,2,3)->\nAgent 1:(2,3,0)->(2,2,1)->\n";
  EXPECT_EQ(spell(plan_of(row_first, {.layout = floor()})), kPlan);
  EXPECT_EQ(spell(plan_of(row_first, {.axes = Axes::kRowFirst})), kPlan);
  EXPECT_THAT(plan_refusal(row_first), HasSubstr("there is no --map to tell; give --axes"));
  EXPECT_THAT(plan_refusal("Agent 0:(0,0,0)->(0,1,1)->", {.layout = floor()}), HasSubstr("the map fits both"));
  EXPECT_THAT(plan_refusal("Agent 0:(1,1,0)->", {.layout = floor()}), HasSubstr("does not fit the map"));
}

TEST(TimedAgentPaths, TimesAreRealAndMustRise) {
  const ReadOptions options{.axes = Axes::kColumnFirst};
  EXPECT_EQ(spell(plan_of("Agent 0:(0,0,1)->(1,0,2.5)->", options)), "0: 0,0@0 1,0@2.5; ");
  EXPECT_EQ(plan_refusal("Agent 0:(0,0,2)->(1,0,2)->", options), "in:1: the time does not rise from 2 to 2");
  EXPECT_THAT(plan_refusal("Agent 0:(0,0,1e999)->", options), HasSubstr("limit"));
}

TEST(Lacam, TheFirstHeadingIsTheRobots) {
  const Plan plan = plan_of("0:(0,0,Y_PLUS),(1,0,X_MINUS),\n1:(0,0,X_PLUS),(1,0,X_MINUS),\n");
  EXPECT_EQ(plan.robots[0].heading_rad, std::numbers::pi / 2);
  EXPECT_EQ(plan.robots[1].heading_rad, std::numbers::pi);
  EXPECT_EQ(plan_of(text_of("lacam.txt")).robots[0].heading_rad, std::nullopt);
}

TEST(Lacam, ResultsWithoutAWholePlanAreRefused) {
  const std::string whole = text_of("lacam.txt");
  EXPECT_EQ(plan_refusal("agents=2\nsolved=0\nsolution=\n"), "in:2: the solver found no plan (solved=0)");
  EXPECT_THAT(plan_refusal("agents=2\nsolved=1\n"), HasSubstr("short log"));
  EXPECT_THAT(plan_refusal(replaced(whole, "agents=2", "agents=3")), StartsWith("in:9: step 0 has 2 positions for 3"));
  EXPECT_EQ(plan_refusal(replaced(whole, "\n2:", "\n5:")), "in:11: expected step 2 and found step 5");
  EXPECT_THAT(plan_refusal(replaced(whole, "goals=(2,0)", "goals=(3,0)")), HasSubstr("robot 0 not on its goal"));
  EXPECT_THAT(plan_refusal(whole + whole), HasSubstr("a second result"));
  EXPECT_THAT(plan_refusal("0:(1,2)->(3,4):-1,\n"), HasSubstr("pickup-and-delivery"));
}

TEST(YamlSchedule, NamesAreKeptAndStatisticsMayComeLast) {
  EXPECT_EQ(spell(plan_of("schedule:\n  \"tug <1>\": [{x: 3, y: 1, t: 0}]\nstatistics:\n  cost: 0\n")),
            "tug <1>: 3,1@0; ");
}

TEST(YamlSchedule, FailuresAndRoadmapsAreRefused) {
  EXPECT_THAT(plan_refusal("schedule:\n  agent0:\n    []\n"), StartsWith("in:3: robot agent0 has no path"));
  EXPECT_THAT(plan_refusal("statistics:\n  success: 0\n"), StartsWith("in:2: the solver found no plan"));
  EXPECT_THAT(plan_refusal("schedule:\n  a:\n    - v: dock\n      t: 0\n"), HasSubstr("on a roadmap"));
  EXPECT_THAT(plan_refusal("schedule:\n  a:\n    - x: 1\n      y: 2\n"), StartsWith("in:3: the state lacks"));
  EXPECT_THAT(plan_refusal("schedule:\n  a: [{x: 1.5, y: 0, t: 0}]\n"), HasSubstr("whole number"));
  EXPECT_THAT(plan_refusal("cost: 9\nschedule:\n  a: [{x: 1, y: 0, t: 0}]\n"), HasSubstr("cut short"));
  EXPECT_THAT(plan_refusal("schedule:\n  a: &p [{x: 1, y: 0, t: 0}]\n  b: *p\n"), HasSubstr("aliases"));
  EXPECT_THAT(plan_refusal("schedule:\n  \"a\\e[2J\": []\n"), HasSubstr("control characters"));
}

TEST(MovingAiMap, StationsAreFreeAndTreesAreNot) {
  const auto layout = floor();
  EXPECT_EQ(layout->place_count(), 10U);
  EXPECT_TRUE(layout->find_place("2,0"));
  EXPECT_FALSE(layout->find_place("2,1"));
  EXPECT_EQ(layout_of("2,3\n..@\n.@@")->place_count(), 3U);
  EXPECT_EQ(layout_of("height 1\nwidth 2\nmap\n..")->place_count(), 2U);
}

TEST(MovingAiMap, RowsMustMatchTheHeader) {
  const std::string map = text_of("floor.map");
  EXPECT_THAT(layout_refusal(replaced(map, "height 3", "height 4")), HasSubstr("ends after 3 of its 4 rows"));
  EXPECT_THAT(layout_refusal(replaced(map, "height 3", "height 2")), StartsWith("in:7: the map has more rows"));
  EXPECT_EQ(layout_refusal(replaced(map, ".@T.", ".@T")), "in:6: the row has 3 cells and the width is 4");
  EXPECT_THAT(layout_refusal(replaced(map, ".@T.", ".@x.")), StartsWith("in:6: unknown terrain \"x\" in column 2"));
  EXPECT_THAT(layout_refusal("height 60000\nwidth 60000\nmap\n"), HasSubstr("limit"));
}

TEST(MovingAiScenario, TheColumnComesFirstAndMustBeOnTheMap) {
  const auto layout = floor();
  const auto errands = read_scenario({"in", "version 1\n0\tmy 2nd floor.map\t4\t3\t3\t0\t0\t2\t5\n"}, *layout);
  ASSERT_EQ(errands.size(), 1U);
  EXPECT_EQ(layout->place_name(errands[0].start), "3,0");
  EXPECT_EQ(layout->place_name(errands[0].goal), "0,2");
  const auto refused = [&](std::string_view text) {
    return refusal([&] { (void)read_scenario({"in", text}, *layout); });
  };
  EXPECT_THAT(refused("version 1\n0 m 4 3 0 0 1 1 2\n"), StartsWith("in:2: the goal (x,y) = (1,1) is an obstacle"));
  EXPECT_THAT(refused("version 1\n0 m 4 3 0 0 1 0"), HasSubstr("cut short"));
}
}  // namespace
}  // namespace ktpg::samples
