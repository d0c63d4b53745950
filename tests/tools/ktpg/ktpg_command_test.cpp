// Runs the real program from a shell, in a scratch folder.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace {
namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Robot 1 crosses the line of robot 0, behind it.
constexpr std::string_view kCrossing = "Agent 0: (1,0)->(1,1)->(1,2)->\nAgent 1: (0,1)->(0,1)->(1,1)->(2,1)->\n";
constexpr std::string_view kRotation =
    "Agent 0: (0,0)->(0,1)->\nAgent 1: (0,1)->(1,1)->\nAgent 2: (1,1)->(1,0)->\nAgent 3: (1,0)->(0,0)->\n";
constexpr std::string_view kFloor = "type octile\nheight 3\nwidth 4\nmap\n....\n....\n...@\n";

struct Result {
  int code;
  std::string out;
  std::string error;
};

class Ktpg : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory_symlink(HAKOFLEET_SOURCE_DIR "/examples", folder_ / "examples");
    write("plan", kCrossing);
    write("map", kFloor);
  }

  void write(const std::string& name, std::string_view text) const { support::write_file(folder_ / name, text); }
  [[nodiscard]] std::string read(const std::string& name) const { return support::read_file(folder_ / name); }
  [[nodiscard]] Result shell(const std::string& line) const {
    const std::string script = "cd '" + folder_.string() + "' && PATH='" HAKOFLEET_BIN_DIR "':$PATH && { " + line +
                               "; } </dev/null >out 2>error";
    const int status = std::system(script.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("out"), read("error")};
  }
  [[nodiscard]] json summary(const std::string& line, int code = 0) const {
    const Result result = shell(line + " --json");
    EXPECT_EQ(result.code, code) << line << '\n' << result.error;
    return json::parse(result.out);
  }
  /// The message of a command that must be refused as bad input.
  [[nodiscard]] std::string refusal(const std::string& line) const {
    const Result result = shell(line);
    EXPECT_EQ(result.code, 2) << line;
    EXPECT_EQ(result.out, "") << line;
    return result.error;
  }

  support::ScratchDirectory scratch_;
  fs::path folder_ = scratch_.path();
};

TEST_F(Ktpg, EveryCommandHasAVersionAndAnExampleThatRuns) {
  for (const std::string command :
       {"ktpg", "ktpg simulate", "ktpg check", "ktpg route", "ktpg compare", "ktpg report"}) {
    EXPECT_THAT(shell(command + " --version").out, testing::MatchesRegex("ktpg [0-9.]+\n"));
    const Result help = shell(command + " --help");
    EXPECT_EQ(help.code, 0);
    const auto example = help.out.find("Example:\n");
    ASSERT_NE(example, std::string::npos) << command;
    std::istringstream lines(help.out.substr(help.out.find("ktpg", example)));
    for (std::string line; std::getline(lines >> std::ws, line);) {
      const bool plans = line.starts_with("ktpg simulate") || line.starts_with("ktpg compare");
      const Result run = shell(line + (plans ? " --effort 0.01" : ""));  // To keep the test quick.
      EXPECT_EQ(run.code, 0) << line << '\n' << run.error;
    }
  }
}

TEST_F(Ktpg, ALoneRobotTakesTheTimeThatItsLimitsAllow) {
  write("plan", "Agent 0: (2,4)->(2,5)->(2,6)->\n");
  const json run = summary("ktpg simulate plan --start-heading 180 --trace trace");
  for (const char* key : {"cost_s", "free_run_s", "makespan_s"}) EXPECT_NEAR(run.at(key), 3.728427, 1e-4) << key;
  for (const char* key : {"robots", "arrived"}) EXPECT_EQ(run.at(key), 1) << key;
  for (const char* key : {"stops", "conflicts", "hard_brakes", "rotations_repaired"}) EXPECT_EQ(run.at(key), 0) << key;
  for (const char* key : {"replans", "replan_ms_max", "delay_s", "mean_speed_mps"})
    EXPECT_TRUE(run.at(key).is_number());
  EXPECT_THAT(read("trace"), testing::MatchesRegex("robot,x,y,arrive,depart,speed\n0,4.*\n0,5.*\n0,6[^\n]*,,0[.0]*\n"));
  EXPECT_THAT(shell("ktpg simulate plan --start-heading -180").out, testing::ContainsRegex("\ncost +3.73 s\n"));
}

TEST_F(Ktpg, EachKindOfBadPlanIsRefusedWithRobotsStepAndPlace) {
  for (const auto& [plan, facts] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"Agent 4: (0,0)->(0,1)->(0,0)->\nAgent 5: (0,2)->(0,1)->(1,1)->\n", {"robots 4 and 5", "step 1", "(1,0)"}},
           {"Agent 4: (0,0)->(0,1)->\nAgent 5: (0,1)->(0,0)->\n", {"robots 4 and 5 swap", "step 1", "(0,0)", "(1,0)"}},
           {"Agent 4: (0,0)->(0,0)->(0,2)->\n", {"robot 4 jumps", "step 2", "(0,0)", "(2,0)"}},
           {"Agent 4: (1,3)->(2,3)->\n", {"robot 4", "obstacle", "step 1", "(3,2)"}},
           {"Agent 4: (0,2)->\nAgent 5: (0,0)->(0,1)->(0,2)->(0,3)->\n",
            {"robot 5", "robot 4 is parked", "step 2", "(2,0)"}},
       }) {
    write("plan", plan);
    for (const char* line : {"ktpg check plan --map map", "ktpg simulate plan --map map --trace trace --json"}) {
      const std::string message = refusal(line);
      for (const std::string& fact : facts) EXPECT_THAT(message, HasSubstr(fact));
    }
    EXPECT_FALSE(fs::exists(folder_ / "trace"));
  }
}

TEST_F(Ktpg, ARotationIsDescribedRefusedUnderItsOrderAndOtherwiseRepaired) {
  write("plan", kRotation);
  const json described = summary("ktpg check plan");
  EXPECT_EQ(described.at("rotations"), 1);
  EXPECT_TRUE(described.at("order_bound_s").is_null());
  EXPECT_THAT(refusal("ktpg simulate plan --map map --order keep"),
              AllOf(HasSubstr("robots 0, 1, 2, 3 form a rotation"), HasSubstr("(1,1)"), HasSubstr("step 1")));
  const json run = summary("ktpg simulate plan --map map");
  EXPECT_EQ(run.at("rotations_repaired"), 1);
  EXPECT_FALSE(run.at("rerouted").empty());
  EXPECT_THAT(shell("ktpg compare plan --map map").out, AllOf(HasSubstr("\ndefault "), HasSubstr("form a rotation")));
}

TEST_F(Ktpg, ARotationIsRefusedIfItsRepairWouldSkipWaypoints) {
  // The robots fill their four cells and end on their starts, so standing still would reach every goal.
  write("plan",
        "Agent 0: (0,0)->(0,1)->(1,1)->(1,0)->(0,0)\n"
        "Agent 1: (0,1)->(1,1)->(1,0)->(0,0)->(0,1)\n"
        "Agent 2: (1,1)->(1,0)->(0,0)->(0,1)->(1,1)\n"
        "Agent 3: (1,0)->(0,0)->(0,1)->(1,1)->(1,0)\n");
  EXPECT_THAT(refusal("ktpg simulate plan"),
              AllOf(HasSubstr("robots 0, 1, 2, 3 form a rotation"), HasSubstr("99 % of the plan's waypoints")));
}

TEST_F(Ktpg, CheckDescribesAPlanFromStandardInput) {
  const json plan = summary("cat plan | ktpg check - --map map");
  EXPECT_EQ(plan.at("robots"), 2);
  EXPECT_EQ(plan.at("places"), 11);
  EXPECT_EQ(plan.at("moves"), 4);
  EXPECT_EQ(plan.at("steps"), 3);
  EXPECT_GT(plan.at("order_bound_s"), plan.at("free_run_s"));
  EXPECT_THAT(refusal("head -c 20 plan | ktpg check -"), StartsWith("ktpg: standard input:1: "));
}

TEST_F(Ktpg, ABadOptionIsNamed) {
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--method fast", "--method: expected one of wink, ktpg, adg, adg-continuous"},
           {"--noise gaussian:-1", "--noise: "},
           {"--window 0", "--window: "},
           {"--seed -1", "--seed: "},
           {"--start-heading nan", "--start-heading: "},
           {"--cell-size 0,5", "--cell-size: "},
           {"--map ''", "--map: the value is empty"},
           {"--stall 2@1+1", "cannot stall robot 2"},
           {"--stall 1", "ROBOT@START+SECONDS"},
           {"--routes optimize", "needs --map"},
           {"--routes optimize --order keep --map map", "order is kept"},
           {"--config absent", "absent: cannot open it"},
           {"--speed 3", "see 'ktpg simulate --help'"},
       }) {
    EXPECT_THAT(refusal("ktpg simulate plan " + options), HasSubstr(message));
  }
  EXPECT_THAT(refusal("ktpg"), HasSubstr("simulate"));
}

TEST_F(Ktpg, ARobotThatStopsForGoodFailsTheRunAndIsNamedWithThoseBehindIt) {
  const json run = summary("ktpg simulate plan --order keep --stall 0@0+inf --trace trace", 1);
  EXPECT_EQ(run.at("conflicts"), 0);
  EXPECT_THAT(run.at("unfinished"), ElementsAre("0", "1"));
  EXPECT_TRUE(run.at("delay_s").is_null());
  EXPECT_THAT(read("trace"), StartsWith("robot,"));
}

TEST_F(Ktpg, StallsAddUpAndTheGuardCanBeSwitchedOff) {
  EXPECT_GT(summary("ktpg simulate plan --stall 0@0+50 --stall 1@0+70").at("cost_s"), 120);
  EXPECT_EQ(summary("ktpg simulate plan --order keep --stall 0@2+50").at("conflicts"), 0);
  EXPECT_GT(summary("ktpg simulate plan --order keep --stall 0@2+50 --guard off", 1).at("conflicts"), 0);
}

TEST_F(Ktpg, TheSeedDecidesTheNoiseAndTheNoiseSetsTheMargins) {
  const auto cost = [&](const std::string& options) -> double {
    return summary("ktpg simulate plan --order keep --noise uniform:0.3 " + options).at("cost_s");
  };
  EXPECT_EQ(cost("--seed 1"), cost("--seed 1"));
  EXPECT_NE(cost("--seed 1"), cost("--seed 2"));
  EXPECT_EQ(cost("--guard off"), cost("--guard off --margins uniform:0.3"));
  EXPECT_LT(cost("--guard off"), cost("--guard off --margins uniform:3"));
}

TEST_F(Ktpg, OptionsOverrideTheConfigurationWhichGivesEachRobotItsLimits) {
  write("plan", "Agent 0: (0,0)->(0,1)->\nAgent 1: (2,0)->(2,1)->\n");
  write("config", "[layout]\ncell_size_m = 4\n[[robots]]\nname = 1\nmax_speed_mps = 0.5\n[[robots]]\nname = 'typo'\n");
  EXPECT_NEAR(summary("ktpg simulate plan --config config").at("cost_s"), 4 + 8.5, 1e-3);
  EXPECT_NEAR(summary("ktpg simulate plan --cell-size 1 --config config").at("cost_s"), 2 + 2.5, 1e-3);
  EXPECT_THAT(read("error"), HasSubstr("config:6: the plan has no robot named 'typo'"));
}

TEST_F(Ktpg, AMixedFleetRunsOnALifLayout) {
  EXPECT_EQ(summary("ktpg simulate examples/yard/plan.json --config examples/yard/fleet.toml").at("arrived"), 4);
}

TEST_F(Ktpg, NamesStayTextInJson) {
  write("plan", R"({"format": "hakofleet-plan", "robots": [{"name": "a\"},\\é", "path": ["0,0", "1,0"]}]})");
  EXPECT_THAT(summary("ktpg simulate plan --map map --stall 0@0+inf", 1).at("unfinished"), ElementsAre("a\"},\\é"));
}

TEST_F(Ktpg, ATraceNeverReplacesAnInputNorAnOldTraceUnlessTheRunHappens) {
  fs::create_symlink("map", folder_ / "link");
  for (const char* line : {"plan --trace ./plan", "plan --map map --trace link", "- --trace plan <plan"}) {
    EXPECT_THAT(refusal(std::string("ktpg simulate ") + line), HasSubstr("it is one of the inputs"));
  }
  EXPECT_EQ(read("plan"), kCrossing);
  EXPECT_EQ(read("map"), kFloor);
  EXPECT_THAT(refusal("ktpg simulate plan --trace absent/trace"), HasSubstr("No such file or directory"));
  EXPECT_THAT(refusal("ktpg simulate plan --trace ."), HasSubstr("it is a directory"));
  EXPECT_THAT(refusal("ktpg simulate plan --trace out"), HasSubstr("standard output already goes there"));

  write("trace", "old");
  EXPECT_THAT(refusal("ktpg simulate map --trace trace"), HasSubstr("where a plan is expected"));
  const Result full =
      shell("trap '' XFSZ; (ulimit -f 1; ktpg simulate examples/warehouse/plan.txt --order keep --trace trace)");
  EXPECT_EQ(full.code, 1);
  EXPECT_THAT(full.error, HasSubstr("cannot write"));
  EXPECT_EQ(read("trace"), "old");
  EXPECT_EQ(shell("ls -A").out, "error\nexamples\nlink\nmap\nout\nplan\ntrace\n");
}

TEST_F(Ktpg, ASummaryThatCannotBeWrittenIsAFailure) { EXPECT_EQ(shell("ktpg check plan >/dev/full").code, 1); }

TEST_F(Ktpg, SlowWorkShowsProgressOnATerminalAndThenWipesIt) {
  // The plan is held back until the line has appeared.
  const Result result = shell(
      "mkfifo slow; script -qfec 'ktpg check slow' /dev/null >screen & "
      "timeout 60 sh -c 'until grep -qs checking screen; do sleep 0.05; done'; cat plan >slow; wait $!");
  EXPECT_EQ(result.code, 0);
  EXPECT_THAT(read("screen"), AllOf(HasSubstr("\rchecking ("), HasSubstr("\r\033[Kformat")));
}

TEST_F(Ktpg, RouteTakesTheFirstEntriesOfAScenario) {
  write("scen", "version 1\n0 map 4 3 0 0 3 1 4\n0 map 4 3 3 1 0 0 4\n0 map 4 3 0 2 2 2 2\n");
  const Result route = shell("ktpg route map scen -n 2");
  EXPECT_THAT(route.out, testing::MatchesRegex("Agent 0: \\(0,0\\).*\\(1,3\\)->\nAgent 1: \\(1,3\\).*\\(0,0\\)->\n"));
  EXPECT_EQ(summary("ktpg route map scen | ktpg simulate - --map map --order keep").at("arrived"), 3);
  EXPECT_THAT(refusal("ktpg route map scen -n 4"), HasSubstr("from 1 to 3"));
  EXPECT_THAT(refusal("ktpg route map scen -o scen"), HasSubstr("one of the inputs"));
}

TEST_F(Ktpg, RouteRefusesAnInstanceThatHasNoSolution) {
  write("map", "height 1\nwidth 3\nmap\n...\n");
  write("scen", "version 1\n0 map 3 1 0 0 2 0 2\n0 map 3 1 2 0 0 0 2\n");
  EXPECT_THAT(refusal("ktpg route map scen -o made"), HasSubstr("robot"));
  EXPECT_FALSE(fs::exists(folder_ / "made"));
}

TEST_F(Ktpg, EachRowOfAComparisonIsTheRunThatSimulateGives) {
  const std::string input = " examples/warehouse/plan.txt --effort 0.05";
  const std::map<std::string, std::string> options{{"adg", " --method adg --order keep"},
                                                   {"adg-continuous", " --method adg-continuous --order keep"},
                                                   {"paper", " --guard off --order keep"},
                                                   {"default", ""}};
  const json runs = summary("ktpg compare" + input).at("runs");
  ASSERT_EQ(runs.size(), options.size());
  for (const json& run : runs) {
    EXPECT_EQ(run.at("cost_s"), summary("ktpg simulate" + input + options.at(run.at("name"))).at("cost_s"));
  }
}
}  // namespace
