// What the daemons do with their options and with signals.
#include "daemon/service_fixture.hpp"
#include "hako/client.hpp"

namespace hakofleet::test {
namespace {
using ProcessTest = ServiceTest;

TEST_F(ProcessTest, AgentsTakeTheirDirectoriesFromTheConfiguration) {
  configure(fmt::format("run_directory = '{}'", run_dir.string()),
            "[[robots]]\nname = 'c'\nstart = '0,3'\ndriver = 'example'\nmax_speed_mps = 2\naccel_mps2 = 1\n"
            "brake_mps2 = 1\nquarter_turn_s = 0.5\nhalf_turn_s = 0.9\nradius_m = 0.35\ndrive = 'differential'");
  start_master();
  for (const char* robot : {"a", "b", "c"}) {
    agents_[robot] = start("hako-agent", {"--config", path("fleet.toml"), "--state-dir", state_dir, robot},
                           {"HAKO_RUN_DIR=" + path("unused")});
  }
  EXPECT_TRUE(hears_from(3)) << agents_["a"]->err() << agents_["c"]->err();
}

TEST_F(ProcessTest, AgentRefusesAMissingConfiguration) {
  const Result result = run("hako-agent", {"--config", path("missing.toml"), "a"});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("missing.toml': No such file"));
}

TEST_F(ProcessTest, AgentAsksToBeRestartedIfItsDriverIsTemporarilyUnavailable) {
  configure("",
            "[robot_defaults]\ndriver = 'busy'\nmax_speed_mps = 2\naccel_mps2 = 1\nbrake_mps2 = 1\n"
            "quarter_turn_s = 0.5\nhalf_turn_s = 0.9\nradius_m = 0.35\ndrive = 'differential'");
  start_master();
  // exec fails with ETXTBSY while a program is open for writing, as during its installation.
  const FileDescriptor writer(::open(path("hako-agent-busy").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0700));
  const Result result = start("hako-agent", directories() + Words{"a"}, {"PATH=" + path("")})->finish();
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.err, HasSubstr("cannot start hako-agent-busy: Text file busy"));
}

TEST_F(ProcessTest, AgentDestroysTheDriverOfARobotThatIsRemovedJustBeforeTheRegionCloses) {
  configure("clock = 'wall'");
  start_service();
  const std::string maps_file = fmt::format("/proc/{}/maps", pid_of(agent_asset("b")));
  ASSERT_THAT(read_file(maps_file), HasSubstr("1.body"));
  hako::Channel setups = hako::Client(run_dir).create_channel(channel_of<SetupPdu>("b"));
  agents_["b"]->signal(SIGSTOP);
  fleet({"remove", "b"});
  ASSERT_TRUE(eventually([&] {
    SetupPdu setup;
    return receive(setups, setup) && setup.seal.enrolment == 0;
  }));
  stop_master();
  agents_["b"]->signal(SIGCONT);
  ASSERT_TRUE(eventually([&] { return read_file(maps_file).find("hako-master.shm") == std::string::npos; }));
  EXPECT_THAT(read_file(maps_file), testing::Not(HasSubstr("1.body")));
}

TEST_F(ProcessTest, DaemonsLogSighupAndKeepRunning) {
  start_service();
  ASSERT_TRUE(signal(kPlannerAsset, SIGHUP));
  master_->signal(SIGHUP);
  agents_["a"]->signal(SIGHUP);
  for (const auto& [program, process] :
       {std::pair("hako-master", master_.get()), std::pair("hako-planner", master_.get()),
        std::pair("hako-agent", agents_["a"].get())}) {
    const std::string expected_line = fmt::format("{}: warning: SIGHUP is ignored", program);
    Process& logger = *process;
    eventually([&] { return !logger.is_running() || logger.err().find(expected_line) != std::string::npos; });
    ASSERT_THAT(logger.err(), HasSubstr(expected_line));
  }
  fleet({"goto", "a", "3,0", "--wait"});
  EXPECT_EQ(summary()["generation"], 1);
}

TEST_F(ProcessTest, RunCleansUpWhenItsTerminalCloses) {
  // The run would inherit an ignored SIGHUP from a test runner under nohup.
  std::signal(SIGHUP, SIG_DFL);
  const std::string plan = write("plan.txt", "Agent 0: (0,0)->(0,1)->\n");
  const auto process = start("hako-fleet", {"run", plan, "--stay", "--run-dir", run_dir});
  ASSERT_TRUE(hears_from(1));
  const std::array pids{pid_of("master"), pid_of(kPlannerAsset), pid_of(agent_asset("0"))};
  process->signal(SIGHUP);
  EXPECT_EQ(process->wait(), -SIGHUP);
  for (const pid_t pid : pids) EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", pid)));
  EXPECT_FALSE(fs::exists(run_dir));
  EXPECT_TRUE(fs::is_empty(temp_dir));
}
}  // namespace
}  // namespace hakofleet::test
