// The master's response to a planner that exits with kExitRegionExhausted.
#include "daemon/service_fixture.hpp"
#include "hako/client.hpp"
#include "tools/common/command_line.hpp"

namespace hakofleet::test {
namespace {
/// The parameter is the clock. The master finds a wrapper script as its planner, which exits with
/// kExitRegionExhausted whenever the real planner ends.
class RegionReplacementTest : public ServiceTest, public testing::WithParamInterface<std::string> {
 protected:
  RegionReplacementTest() {
    fs::create_directory(path("bin"));
    for (const std::string program : {"hako-master", "hako-fleet", "hako-agent"}) {
      fs::copy_file(HAKOFLEET_BIN_DIR "/" + program, path("bin/" + program));
    }
    write("bin/hako-planner", fmt::format("#!/bin/sh\nsetpriv --pdeathsig KILL '{}/hako-planner' \"$@\"\nexit {}\n",
                                          HAKOFLEET_BIN_DIR, kExitRegionExhausted));
    fs::permissions(path("bin/hako-planner"), fs::perms::owner_all);
    configure(fmt::format("clock = '{}'", GetParam()), kQuickRobots);
  }

  [[nodiscard]] std::unique_ptr<Process> start_copy(const std::string& program, const Words& arguments) {
    return start(fs::relative(path("bin/" + program), HAKOFLEET_BIN_DIR), arguments);
  }

  /// Returns once the next planner answers.
  void replace_region() {
    hako::Client old_region(run_dir);
    old_region.create_channel({.robot = "removed", .size = 8});
    ASSERT_TRUE(signal(kPlannerAsset, SIGTERM));
    ASSERT_TRUE(eventually([&] { return old_region.state() == hako::State::kTerminated; }));
    EXPECT_GE(ktpg::to_micros(summary()["time_s"]), old_region.now());
    EXPECT_FALSE(hako::Client(run_dir).find_channel("removed", 0).has_value());
  }
};

TEST_P(RegionReplacementTest, AgentsRejoinAndNoFailureIsCounted) {
  master_ = start_copy("hako-master", master_arguments());
  for (const char* robot : {"a", "b"}) start_agent(robot);
  ASSERT_TRUE(hears_from(2)) << master_->err();
  // One more than the number of failures after which the master exits.
  for (int column = 1; column <= 6; ++column) {
    const std::string goal = fmt::format("{},0", column);
    fleet({"goto", "a", goal});
    ASSERT_NO_FATAL_FAILURE(replace_region());
    fleet({"wait"});
    EXPECT_EQ(status("a")["place"], goal);
  }
  EXPECT_THAT(master_->err(), HasSubstr("replaced the region"));
  EXPECT_THAT(master_->err(), testing::Not(HasSubstr("restarting")));
  stop_master();
}

TEST_P(RegionReplacementTest, AgentsOfARunThatStaysRejoinWithoutARestart) {
  const std::string plan = write("plan.txt", "Agent 0: (0,0)->(0,1)->\n");
  const auto process = start_copy("hako-fleet", Words{"run", plan, "--stay", "--map", path("floor.map"), "--clock",
                                                      GetParam(), "--config", write("quick.toml", kQuickRobots)} +
                                                    directories());
  ASSERT_TRUE(hears_from(1)) << process->err();
  const pid_t agent_pid = pid_of(agent_asset("0"));
  ASSERT_NO_FATAL_FAILURE(replace_region());
  fleet({"add", "new", "0,3"});
  ASSERT_TRUE(hears_from(2)) << process->err();
  fleet({"goto", "new", "3,3", "--wait"});
  fleet({"goto", "0", "3,0", "--wait"});
  EXPECT_EQ(pid_of(agent_asset("0")), agent_pid);
}

INSTANTIATE_TEST_SUITE_P(Clock, RegionReplacementTest, testing::Values("virtual", "wall"),
                         [](const auto& clock) { return clock.param; });

using VirtualRegionReplacementTest = RegionReplacementTest;

TEST_P(VirtualRegionReplacementTest, TimeWaitsForAnAgentThatIsSlowToRejoin) {
  master_ = start_copy("hako-master", master_arguments());
  for (const char* robot : {"a", "b"}) start_agent(robot);
  ASSERT_TRUE(hears_from(2)) << master_->err();
  agents_["b"]->signal(SIGSTOP);
  ASSERT_NO_FATAL_FAILURE(replace_region());
  const double replacement_s = summary()["time_s"];
  ASSERT_TRUE(becomes("a", "idle"));
  fleet({"goto", "a", "7,0"});
  ASSERT_TRUE(becomes("b", "silent"));  // The planner reports this after 2 s of real time.
  EXPECT_EQ(summary()["time_s"], replacement_s);

  agents_["b"]->signal(SIGCONT);
  ASSERT_TRUE(becomes("b", "idle"));
  fleet({"wait"});
  EXPECT_EQ(status("a")["place"], "7,0");
}

INSTANTIATE_TEST_SUITE_P(Clock, VirtualRegionReplacementTest, testing::Values("virtual"),
                         [](const auto& clock) { return clock.param; });
}  // namespace
}  // namespace hakofleet::test
