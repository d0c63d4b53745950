#include <gmock/gmock.h>

#include "agents/simulated.hpp"
#include "daemon/harness.hpp"

namespace hakofleet::test {
namespace {
using testing::HasSubstr;

constexpr std::string_view kOneLane = "Agent 0: (0,0)->(0,1)->(0,2)->\n";

class RunTest : public testing::Test, public Workspace {
 protected:
  void TearDown() override { EXPECT_TRUE(fs::is_empty(temp_dir) && fs::is_empty(runtime_dir)); }

  /// Returns the summary.
  json expect_same_as_simulation(const Words& options, int code = 0) {
    const Result simulated = run("ktpg", Words{"simulate", plan_, "--json", "--trace", path("one.csv")} + options);
    const Result real = run("hako-fleet", Words{"run", plan_, "--json", "--trace", path("many.csv")} + options);
    EXPECT_EQ(simulated.code, code) << simulated.err;
    EXPECT_EQ(real.code, code) << real.err;
    EXPECT_EQ(read_file(path("many.csv")), read_file(path("one.csv")));
    return json::parse(real.out);
  }

  std::unique_ptr<Process> start_slow_run() {
    auto process = start("hako-fleet", {"run", plan_, "--clock", "wall", "--stay", "--run-dir", run_dir});
    EXPECT_TRUE(eventually([&] { return summary()["counters"]["commands"] > 0; }));
    return process;
  }

  [[nodiscard]] std::vector<pid_t> all_pids() const {
    std::vector<pid_t> pids{pid_of("master")};
    for (const hako::AssetInfo& asset : hako::Inspector(run_dir).assets()) pids.push_back(asset.pid);
    return pids;
  }

  std::string plan_ = write("plan.txt", crossing_plan(1, 6));
};

TEST_F(RunTest, WritesTheSameTraceAsTheSimulation) {
  const json summary = expect_same_as_simulation({"--start-heading", "180"});
  EXPECT_EQ(summary["arrived"], 12);
  EXPECT_EQ(summary["conflicts"], 0);
  EXPECT_GT(summary["replans"], 0);
}

TEST_F(RunTest, MatchesTheSimulationUnderEveryMethod) {
  for (const char* method : {"ktpg", "adg"}) expect_same_as_simulation({"--method", method, "--order", "keep"});
  expect_same_as_simulation({"--guard", "off", "--order", "keep"});
}

TEST_F(RunTest, MatchesTheSimulationUnderNoiseStallsAndLateReports) {
  const json summary = expect_same_as_simulation({"--noise", "gaussian:0.2", "--seed", "7", "--stall", "3@2+60",
                                                  "--report-latency", "0.05", "--report-loss", "0.1"});
  EXPECT_GT(summary["makespan_s"], 62);
}

TEST_F(RunTest, EndsAndFailsWhenARobotStopsForGood) {
  const json summary = expect_same_as_simulation({"--stall", "0@2+inf"}, 1);
  EXPECT_THAT(summary["unfinished"].get<Words>(), testing::Contains("0"));
}

TEST_F(RunTest, APlanInWhichNobodyMovesSucceeds) {
  write("plan.txt", "Agent 0: (0,0)->\nAgent 1: (0,1)->\n");
  EXPECT_EQ(expect_same_as_simulation({})["arrived"], 2);
}

TEST_F(RunTest, FollowsTheWallClock) {
  const Result result =
      run("hako-fleet", {"run", plan_, "--clock", "wall", "--json", "--config", write("quick.toml", kQuickRobots)});
  ASSERT_EQ(result.code, 0) << result.err;
  const json summary = json::parse(result.out);
  EXPECT_GE(summary["elapsed_s"], summary["makespan_s"]);
}

TEST_F(RunTest, MixesTheExampleDriverWithSimulatedRobots) {
  const std::string config =
      write("mixed.toml", std::string(kQuickRobots) + "[[robots]]\nname = 0\ndriver = 'example'\nradius_m = 0.35\n");
  const Result result = run("hako-fleet", {"run", write("small.txt", crossing_plan(1, 2)), "--clock", "wall",
                                           "--config", config, "--trace", path("trace.csv")});
  ASSERT_EQ(result.code, 0) << result.err << result.out;
  // Unlike a simulated robot, it stops on every waypoint.
  EXPECT_THAT(read_file(path("trace.csv")), testing::ContainsRegex("\n0,3[.0]*,2[.0]*,[0-9.]+,[0-9.]+,0[.0]*\n"));
}

TEST_F(RunTest, ADriverThatIsNotInstalledIsNamed) {
  const std::string config = write("c.toml", std::string(kQuickRobots) + "radius_m = 0.35\ndriver = 'absent'");
  const Result result = run("hako-fleet", {"run", plan_, "--config", config});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("needs the program hako-agent-absent"));
}

TEST_F(RunTest, ABadPlanIsRefusedBeforeAnythingMoves) {
  const std::string swap = write("swap.txt", "Agent 0: (0,0)->(0,1)->\nAgent 1: (0,1)->(0,0)->\n");
  const Result result = run("hako-fleet", {"run", swap, "--json", "--trace", path("trace.csv"), "--run-dir", run_dir});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("robots 0 and 1 swap"));
  EXPECT_EQ(result.out, "");
  EXPECT_FALSE(fs::exists(path("trace.csv")));
  EXPECT_FALSE(fs::exists(run_dir));
}

TEST_F(RunTest, CtrlCLeavesNoProcessAndNoFile) {
  const auto process = start_slow_run();
  const std::vector<pid_t> pids = all_pids();
  EXPECT_EQ(pids.size(), 14);
  process->signal(SIGINT);
  EXPECT_EQ(process->wait(), -SIGINT);
  for (const pid_t pid : pids) EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", pid)));
  EXPECT_FALSE(fs::exists(run_dir));
}

TEST_F(RunTest, APrivateRunThatStaysForgetsOldHistory) {
  const auto process = start("hako-fleet", {"run", write("lane.txt", kOneLane), "--stay", "--run-dir", run_dir,
                                            "--config", write("brief.toml", "[service]\nhistory_s = 50")});
  const auto early_arrivals = [&] {
    return call({{"request", "history"}, {"from_s", 0}, {"to_s", 20}, {"page", 0}}).at("arrivals");
  };
  ASSERT_TRUE(eventually([&] { return !early_arrivals().empty(); })) << process->err();
  EXPECT_EQ(run("hako-fleet", {"goto", "0", "0,0", "--dwell", "100"}).code, 0);
  EXPECT_EQ(run("hako-fleet", {"goto", "0", "2,0", "--wait"}).code, 0);
  EXPECT_THAT(early_arrivals(), testing::IsEmpty());
  EXPECT_THAT(read_simulated_trace(*fs::directory_iterator(temp_dir), 0), testing::SizeIs(1));
  process->signal(SIGTERM);
  process->wait();
}

TEST_F(RunTest, ARobotThatIsAddedAgainIsDatedFromThen) {
  const auto process = start("hako-fleet", Words{"run", write("lane.txt", kOneLane), "--stay"} + directories());
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; })) << process->err();
  EXPECT_EQ(run("hako-fleet", {"goto", "0", "1,0", "--dwell", "100", "--wait"}).code, 0);
  EXPECT_EQ(run("hako-fleet", {"remove", "0"}).code, 0);
  EXPECT_EQ(run("hako-fleet", {"add", "0", "0,0"}).code, 0);
  ASSERT_TRUE(becomes("0", "idle"));
  EXPECT_EQ(run("hako-fleet", {"export", path("all.csv")}).code, 0);
  EXPECT_THAT(read_file(path("all.csv")), testing::ContainsRegex("\n0,0,0,1[0-9][0-9][0-9.]*,,0,[0-9.]+,resting,"));
  process->signal(SIGTERM);
  process->wait();
}

TEST_F(RunTest, TwoRunsAtOnceDoNotDisturbEachOther) {
  const auto slow = start_slow_run();
  expect_same_as_simulation({});
  const Result intruder = run("hako-fleet", {"run", plan_, "--run-dir", run_dir});
  EXPECT_EQ(intruder.code, 2);
  EXPECT_THAT(intruder.err, HasSubstr("a master is running"));
  EXPECT_EQ(summary()["generation"], 1);
  slow->signal(SIGTERM);
  EXPECT_EQ(slow->wait(), -SIGTERM);
}

TEST_F(RunTest, AStateDirectoryOfAnotherRunIsNotOverwritten) {
  ASSERT_EQ(run("hako-fleet", {"run", plan_, "--state-dir", state_dir}).code, 0);
  const std::string journal = read_file(state_dir / "journal.db");
  const Result other = run("hako-fleet", {"run", plan_, "--state-dir", state_dir, "--seed", "5"});
  EXPECT_EQ(other.code, 2);
  EXPECT_THAT(other.err, HasSubstr("another plan, other options"));
  EXPECT_TRUE(read_file(state_dir / "journal.db") == journal);
}

TEST_F(RunTest, EveryCommandHasAnExampleAndAVersion) {
  std::vector<Words> commands{{"hako-master"}, {"hako-planner"}, {"hako-agent"}, {"hako-fleet"}};
  for (const char* name : {"run", "submit", "goto", "hold", "resume", "cancel", "block", "unblock", "add", "remove",
                           "wait", "status", "why", "export"}) {
    commands.push_back({"hako-fleet", name});
  }
  for (const Words& command : commands) {
    const Words words(command.begin() + 1, command.end());
    const std::string help = run(command[0], words + Words{"--help"}).out;
    EXPECT_THAT(help, HasSubstr("Example:"));
    EXPECT_TRUE(words.empty() || help.find("--json") != std::string::npos) << help;
    EXPECT_THAT(run(command[0], words + Words{"--version"}).out, testing::StartsWith(command[0] + " "));
  }
}
}  // namespace
}  // namespace hakofleet::test
