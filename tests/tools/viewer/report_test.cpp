#include "tools/viewer/report/report.hpp"

#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "daemon/config/config.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"
#include "ktpg/sim/simulation.hpp"
#include "ktpg/sim/waiting.hpp"

namespace hakofleet::viewer {
namespace {
using testing::HasSubstr;
using testing::Not;

const std::string kHeader = "robot,x,y,arrive,depart,speed\n";
const std::string kAnnotatedHeader = "robot,x,y,arrive,depart,speed,rest,state,end\n";

std::string trace_of(const ktpg::Plan& plan) {
  ktpg::Simulation simulation(plan, {.order = ktpg::Freedom::kKeep}, {.stalls = {{0, 3, 20}}});
  simulation.run();
  std::ostringstream out;
  ktpg::write_csv(simulation.take_trace(), out);
  return out.str();
}

std::map<std::string_view, Figure::Value> figures_of(const Recording& recording) {
  std::map<std::string_view, Figure::Value> figures;
  for (const Figure& figure : report_figures(recording)) figures[figure.key] = figure.value;
  return figures;
}

void expect_waiting_to_be_the_delay(const ktpg::Plan& plan) {
  const auto figures = figures_of(read_recording({"run.csv", trace_of(plan)}, plan));
  const double delay_s = std::get<double>(figures.at("delay_s"));
  EXPECT_GT(delay_s, 1);
  EXPECT_NEAR(std::get<double>(figures.at("waiting_s")), delay_s, 0.001 * delay_s);
  EXPECT_EQ(std::get<std::uint64_t>(figures.at("arrived")), plan.robots.size());
}

TEST(Report, WaitingAddsUpToTheDelayOnAGrid) {
  ktpg::Plan plan = ktpg::read_plan({HAKOFLEET_SOURCE_DIR "/examples/warehouse/plan.txt"});
  for (ktpg::RobotPlan& robot : plan.robots) robot.heading_rad = 0;
  expect_waiting_to_be_the_delay(plan);
}

TEST(Report, WaitingAddsUpToTheDelayOfAMixedFleet) {
  const Config config = read_config({HAKOFLEET_SOURCE_DIR "/examples/yard/fleet.toml"});
  ktpg::Plan plan = ktpg::read_plan({HAKOFLEET_SOURCE_DIR "/examples/yard/plan.json"}, {read_layout(config.layout)});
  config.fleet.apply_to(plan);
  expect_waiting_to_be_the_delay(plan);
}

std::vector<double> time_lost_in(const std::string& rows, const ktpg::Layout* floor = nullptr) {
  const Recording recording = read_recording({"run.csv", kHeader + rows}, floor, {});
  std::vector<double> lost_s;
  for (const auto& step : waiting_along(recording.trace[0], recording.plan.robots[0], *recording.plan.layout)) {
    lost_s.push_back(step.lost_s);
  }
  return lost_s;
}

TEST(Report, WaitingIsPutWhereTheRobotStoodAndATurnIsNone) {
  EXPECT_THAT(time_lost_in("0,0,0,0,0,0\n0,1,0,2,2.5,0\n0,1,1,4.5,12,0\n0,2,1,14,,0\n"),
              testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 0.0, 7.0, 0.0}));
}

TEST(Report, APeriodMayBeginAndEndAtFullSpeed) {
  EXPECT_THAT(time_lost_in("0,0,0,50,50,2\n0,1,0,50.5,50.5,2\n0,2,0,51.25,51.25,2\n"),
              testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 0.25, 0.0}));
}

TEST(Report, ARobotThatWasCarriedLosesNoTimeByIt) {
  const auto floor = ktpg::read_layout({"floor", "1,5\n.....\n"});
  EXPECT_THAT(time_lost_in("0,0,0,0,9,0\n0,3,0,60,63,0\n0,4,0,65,,0\n", floor.get()),
              testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 3.0, 0.0}));
}

double get_waiting(const Recording& recording) { return std::get<double>(figures_of(recording).at("waiting_s")); }

Figure::Names get_waiting_names(const Recording& recording) {
  return std::get<Figure::Names>(figures_of(recording).at("still_waiting"));
}

Recording read_annotated_rows(const std::string& rows) {
  return read_recording({"run.csv", kAnnotatedHeader + rows}, nullptr, {});
}

/// Robot 0 stalls for ever within its first lane, robot 1 queues behind it, and robot 2 arrives at 4.5 s.
class EndlessStall : public testing::Test {
 protected:
  EndlessStall() {
    ktpg::Simulation simulation(plan_, {.order = ktpg::Freedom::kKeep}, {.stalls = {{0, 0.5, ktpg::kInfinity}}});
    simulation.run();
    trace_ = simulation.take_trace();
  }

  [[nodiscard]] std::string write_trace(const ktpg::Annotations& annotations) const {
    std::ostringstream out;
    ktpg::write_csv(trace_, out, annotations);
    return out.str();
  }

  void expect_both_stalls(const Recording& recording) const {
    EXPECT_THAT(get_waiting_names(recording), testing::ElementsAre("0", "1"));
    EXPECT_NEAR(get_waiting(recording), 4.5 + (4.5 - 2), 1e-4);  // Alone, robot 1 takes 2 s for its one move.
  }

  ktpg::Plan plan_ = ktpg::read_plan({"plan",
                                      "Agent 0: (0,2)->(0,3)->(0,4)->\nAgent 1: (0,0)->(0,1)->(0,2)->\n"
                                      "Agent 2: (2,0)->(2,1)->(2,2)->(2,3)->(2,4)->(2,5)->\n"});
  ktpg::Trace trace_;
};

TEST_F(EndlessStall, ThePlanRevealsIt) { expect_both_stalls(read_recording({"run.csv", write_trace({})}, plan_)); }

TEST_F(EndlessStall, AnnotationsRevealItWithoutThePlan) {
  const std::string text = write_trace(annotate_unfinished_run(trace_, summarize(plan_, trace_)));
  expect_both_stalls(read_recording({"run.csv", text}, nullptr, {}));
  expect_both_stalls(read_recording({"run.csv", text}, plan_));
}

TEST_F(EndlessStall, SixColumnsAloneRevealOnlyTheRobotThatStoppedWithinALane) {
  const Recording recording = read_recording({"run.csv", write_trace({})}, nullptr, {});
  EXPECT_THAT(get_waiting_names(recording), testing::ElementsAre("0"));
  EXPECT_NEAR(get_waiting(recording), 4.5 + (trace_[1].back().arrive_s - 2), 1e-4);
}

TEST(Report, AFinishedRunHasNoAnnotations) {
  EXPECT_THAT(ktpg::annotate_unfinished_run({{ktpg::TraceRow{}}}, {.robots = 1, .arrived = 1}), testing::IsEmpty());
}

TEST(Report, NeitherRestNorBrakingForAGoalIsWaiting) {
  // Each move takes 2 s from rest to rest. The robot dwells 30 s and then waits 3 s, and passes one goal without a
  // dwell.
  const Recording recording =
      read_annotated_rows("0,0,0,0,0,0,,,\n0,1,0,2,35,0,30,,\n0,2,0,37,37,0,0,,\n0,3,0,39,,0,61,resting,100\n");
  EXPECT_NEAR(get_waiting(recording), 3, 1e-6);
  EXPECT_THAT(get_waiting_names(recording), testing::IsEmpty());
  EXPECT_FALSE(figures_of(recording).contains("cost_s"));
}

TEST(Report, ATurnAfterARestIsNoWaiting) {
  EXPECT_NEAR(get_waiting(read_annotated_rows("0,0,0,0,0,0,,,\n0,1,0,2,12.9,0,10,,\n0,0,0,14.9,,0,0,resting,14.9\n")),
              0, 1e-6);
}

TEST(Report, AtTheEndOfAPeriodAStuckRobotWaitsAndADrivingOneDoesNot) {
  const Recording recording = read_annotated_rows(
      "0,0,0,50,50,0,,,\n0,1,0,52,,0,8,working,100\n1,0,5,50,98,0,48,,\n1,1,5,99.414214,99.414214,1.414214,,working,"
      "100\n");
  // Less the 2.9 s that a half turn and a move can take.
  EXPECT_NEAR(get_waiting(recording), 100 - 52 - 8 - 2.9, 1e-4);
  EXPECT_THAT(get_waiting_names(recording), testing::ElementsAre("0"));
}

TEST(Report, ARobotOccupiesItsPlaceOnlyFromItsAdditionToItsRemoval) {
  const auto count_conflicts = [](const std::string& other_rows) {
    const std::string passing_rows = "0,0,0,0,10,0,10,,\n0,1,0,12,12,0,0,,\n0,2,0,14,,0,6,resting,20\n";
    return std::get<std::uint64_t>(figures_of(read_annotated_rows(passing_rows + other_rows)).at("conflicts"));
  };
  EXPECT_EQ(count_conflicts("1,1,0,0,10,0,10,removed,10\n"), 0U);
  EXPECT_EQ(count_conflicts("1,1,0,0,11,0,11,removed,11\n"), 1U);
  EXPECT_EQ(count_conflicts("1,1,0,14,,0,6,resting,20\n"), 0U);
  EXPECT_EQ(count_conflicts("1,1,0,13,,0,7,resting,20\n"), 1U);
}

TEST(Report, ARobotThatIsAddedElsewhereDoesNotDriveThere) {
  const Recording recording = read_annotated_rows(
      "0,0,0,0,5,0,5,removed,5\n0,7,0,9,9,0,0,removed,9\n0,3,0,9,10,0,1,,\n0,4,0,12,,0,8,resting,20\n");
  const auto figures = figures_of(recording);
  EXPECT_EQ(std::get<std::uint64_t>(figures.at("robots")), 1U);
  EXPECT_EQ(std::get<double>(figures.at("driven_m")), 1);
  EXPECT_NEAR(get_waiting(recording), 0, 1e-6);
  EXPECT_THAT(recording.plan.robots, testing::Each(testing::Field(&ktpg::RobotPlan::name, "0")));
}

TEST(Report, WithoutAMapTheFloorIsWhatWasDriven) {
  const Recording cells = read_recording({"run.csv", kHeader + "0,1,1,0,0,0\n0,1,0,2,,0\n"}, nullptr, {});
  ASSERT_TRUE(cells.plan.layout->data().grid);
  EXPECT_EQ(cells.plan.layout->place_name(cells.trace[0][0].place), "1,1");
  const Recording graph = read_recording({"run.csv", kHeader + "0,0,0,0,0,0\n0,3,4,5,,0\n"}, nullptr, {});
  EXPECT_FALSE(graph.plan.layout->data().grid);
  EXPECT_EQ(graph.plan.layout->lanes().size(), 1U);
}

TEST(Report, CountsAConflictInTheTrace) {
  const std::string text = kHeader + "0,0,0,0,0,0\n0,1,0,2,,0\n1,2,0,0,0,0\n1,1,0,2,,0\n";
  EXPECT_EQ(std::get<std::uint64_t>(figures_of(read_recording({"run.csv", text}, nullptr, {})).at("conflicts")), 1U);
}

TEST(Report, DoesNotJudgeAPeriodOrARobotThatWasCarried) {
  const auto floor = ktpg::read_layout({"floor", "1,4\n....\n"});
  for (const char* rows : {"1,0,0,50,50,0\n1,1,0,52,,0\n", "0,0,0,0,9,0\n0,3,0,9,,0\n"}) {
    const Recording recording = read_recording({"run.csv", kHeader + rows}, floor.get(), {});
    const auto figures = figures_of(recording);
    EXPECT_FALSE(figures.contains("conflicts"));
    EXPECT_EQ(std::get<std::uint64_t>(figures.at("robots")), 1U);
    std::ostringstream page;
    write_report(recording, {}, "", page);
    EXPECT_THAT(page.str(), HasSubstr(R"("isWhole":false)"));
  }
}

TEST(Report, RefusesTheTraceOfAnotherPlan) {
  const ktpg::Plan plan = ktpg::read_plan({"plan", "Agent 0: (0,0)->(0,1)->\n"});
  const auto read = [&] { return read_recording({"run.csv", kHeader + "0,1,0,0,,0\n"}, plan); };
  EXPECT_THAT(read,
              testing::ThrowsMessage<ktpg::InputError>(HasSubstr("robot 0 starts on 1,0, and in the plan on 0,0")));
}

TEST(Report, NamesCannotLeaveTheData) {
  ktpg::Plan plan = ktpg::read_plan({"plan", "Agent 0: (0,0)->(0,1)->\n"});
  plan.robots[0].name = "</script><b>\"\xFF";
  const Recording recording = read_recording({"run.csv", kHeader + "0,0,0,0,,0\n"}, plan);
  std::ostringstream page;
  write_report(recording, report_figures(recording), "<!--<b>", page);
  EXPECT_THAT(page.str(), HasSubstr(R"(\u003c/script>\u003cb>\")"));
  EXPECT_THAT(page.str(), Not(HasSubstr("<b>")));
  EXPECT_THAT(page.str(), HasSubstr(R"("unfinished":true)"));
}
}  // namespace
}  // namespace hakofleet::viewer
