// Restored copies of the state directory, while the robots stay where they have driven since.
#include "agents/simulated.hpp"
#include "daemon/service_fixture.hpp"
#include "ktpg/model/random.hpp"

namespace hakofleet::test {
namespace {
class RestoreTest : public ServiceTest {
 protected:
  RestoreTest() {
    agent_state_dir_ = path("agents");
    configure("clock = 'wall'", kQuickRobots);
  }

  void back_up(const std::string& name = "backup") const { fs::copy(state_dir, path(name)); }
  void restore(const std::string& name = "backup") const {
    fs::remove_all(state_dir);
    fs::copy(path(name), state_dir);
  }
  /// Drives b to 4,0, and leaves the service and b's agent stopped.
  void move_b_and_stop() {
    start_master();
    fleet({"goto", "b", "4,0", "--wait"});
    agents_.erase("b");
    stop_master();
  }
  /// From the robot's own file.
  [[nodiscard]] std::string get_true_place(ktpg::RobotId robot) const {
    const ktpg::Point position = read_simulated_trace(agent_state_dir_, robot).back().position;
    return fmt::format("{},{}", position.x, position.y);
  }

  void expect_a_waits_for_b() {
    start_master();
    fleet({"goto", "a", "4,0"});
    ASSERT_TRUE(
        eventually([&] { return status("a")["destination"] == "4,0" && status("a")["activity"] != "unconfirmed"; }));
    EXPECT_EQ(status("a")["waits_for"], "b");
    EXPECT_EQ(status("a")["authority"], 0);
    EXPECT_THAT(fleet({"status"}),
                testing::ContainsRegex("^HALTED \\(alarm 'unverified'\\).*robot b is not confirmed"));
  }
};

TEST_F(RestoreTest, NothingIsGrantedUntilAnAbsentRobotIsConfirmed) {
  start_service();
  stop_master();
  back_up();
  move_b_and_stop();
  restore();
  expect_a_waits_for_b();

  ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));
  EXPECT_EQ(summary()["fleet_alarms"][0]["kind"], "unverified") << "a restart is no confirmation";
  start_agent("b");
  ASSERT_TRUE(becomes("b", "misplaced"));
  EXPECT_EQ(status("b")["place"], "4,0");
  EXPECT_EQ(get_true_place(0), "0,0");
  fleet({"add", "b", "4,0"});
  fleet({"wait"});
  EXPECT_EQ(get_true_place(0), "4,0");
  EXPECT_NE(get_true_place(1), "4,0");
}

TEST_F(RestoreTest, ASnapshotWithTheOriginalFilesIsNoticed) {
  start_service();
  stop_master();
  fs::rename(state_dir, path("original"));
  restore("original");
  move_b_and_stop();
  fs::remove_all(state_dir);
  fs::rename(path("original"), state_dir);
  expect_a_waits_for_b();
}

TEST_F(RestoreTest, ABackupThatIncludesTheRunDirectoryIsNoticed) {
  start_service();
  stop_master();
  back_up();
  fs::copy(run_dir, path("run-backup"));
  move_b_and_stop();
  fs::copy(path("backup"), state_dir, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
  fs::copy(path("run-backup"), run_dir, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
  expect_a_waits_for_b();
}

TEST_F(RestoreTest, AfterARebootRemovingTheAbsentRobotReleasesTheFleet) {
  start_service();
  stop_master();
  back_up();
  move_b_and_stop();
  restore();
  fs::remove_all(run_dir);
  expect_a_waits_for_b();
  fleet({"remove", "b"});
  fleet({"wait"});
}

TEST_F(RestoreTest, AnEmptyStateDirectoryDoesNotPutAnAbsentRobotBackOnItsStart) {
  start_service();
  stop_master();
  move_b_and_stop();
  fs::remove_all(state_dir);
  expect_a_waits_for_b();
}

TEST_F(RestoreTest, AConfiguredRobotThatTheBackupLacksMustBeConfirmedToo) {
  const std::string both = read_file(path("fleet.toml"));
  write("fleet.toml", both.substr(0, both.rfind("[[robots]]")));
  start_master();
  start_agent("a");
  ASSERT_TRUE(hears_from(1));
  stop_master();
  back_up();
  write("fleet.toml", both);
  start_agent("b");
  move_b_and_stop();
  restore();
  expect_a_waits_for_b();
}

TEST_F(RestoreTest, VirtualTimeStartsOnceTheAbsentRobotIsRemoved) {
  configure("clock = 'virtual'");
  start_service();
  stop_master();
  agents_.erase("b");
  fs::remove_all(run_dir);
  start_master();
  fleet({"remove", "b"});
  fleet({"goto", "a", "0,2", "--wait"});
}

TEST_F(RestoreTest, AnOrdinaryRestartDoesNotWaitForAnAbsentRobot) {
  start_service();
  agents_.erase("b");
  stop_master();
  start_master();
  fleet({"goto", "a", "4,0", "--wait"});
  ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));
  fleet({"goto", "a", "5,0", "--wait"});
  EXPECT_THAT(master_->err(), testing::Not(HasSubstr("may be older")));
}

TEST_F(RestoreTest, ARobotAddedAfterTheBackupKeepsTheFleetUnverified) {
  start_service();
  stop_master();
  back_up();
  agents_.clear();  // So that no robot has seen a generation that the backup lacks.
  start_master();
  start_agent("c");
  fleet({"add", "c", "4,0"});
  stop_master();
  restore();
  fs::remove_all(run_dir);
  start_service();
  fleet({"goto", "a", "4,0"});
  ASSERT_TRUE(
      eventually([&] { return summary()["fleet_alarms"].dump().find("the journal lacks c") != std::string::npos; }));
  EXPECT_EQ(get_true_place(0), "0,0");
  fleet({"add", "c", "4,0"});
  fleet({"wait"});
  EXPECT_NE(get_true_place(2), "4,0");
}

TEST_F(RestoreTest, ARobotThatTheBackupListsAsRemovedKeepsTheFleetUnverifiedWhileItsAgentRuns) {
  start_service();
  fleet({"remove", "b"});
  stop_master();
  fs::remove_all(run_dir);
  start_master();
  ASSERT_TRUE(
      eventually([&] { return summary()["fleet_alarms"].dump().find("the journal lacks b") != std::string::npos; }));
  agents_.erase("b");
  fleet({"goto", "a", "0,2", "--wait"});
}

TEST_F(RestoreTest, AnyOldCopyEndsWithThePlannerKnowingWhereEveryRobotIs) {
  configure("clock = 'wall'", std::string(kQuickRobots) + "[[robots]]\nname = 'c'\nstart = '7,3'\nradius_m = 0.55\n");
  const std::array<std::string, 3> names{"c", "a", "b"};  // In the configuration's order, which is that of their ids.
  start_agent("c");
  start_service();
  ktpg::Random random(1, 0);
  for (std::uint32_t round = 0; round < 3; ++round) {
    SCOPED_TRACE(fmt::format("round {}", round));
    for (const std::string& name : names) {
      stop_master();
      back_up(fmt::format("backup-{}-{}", round, name));
      start_master();
      fleet({"goto", name, fmt::format("{},{}", random.below(8), random.below(4)), "--wait"});
    }
    fleet({"wait"});
    const std::uint32_t absent = random.below(names.size());
    const std::string& sent = names[(absent + 1) % names.size()];
    const std::array places{get_true_place(0), get_true_place(1), get_true_place(2)};
    agents_.erase(names[absent]);
    stop_master();
    restore(fmt::format("backup-{}-{}", round, names[random.below(names.size())]));
    start_master();
    fleet({"goto", sent, places[absent]});
    ASSERT_TRUE(becomes(names[absent], "silent"));
    EXPECT_EQ((std::array{get_true_place(0), get_true_place(1), get_true_place(2)}), places);

    for (const std::string& name : names) fleet({"remove", name});
    start_agent(names[absent]);
    for (std::size_t robot = 0; robot < names.size(); ++robot) fleet({"add", names[robot], places[robot]});
    fleet({"goto", sent, places[absent], "--wait"});
    fleet({"wait"});
    for (ktpg::RobotId robot = 0; robot < names.size(); ++robot)
      EXPECT_EQ(status(names[robot])["place"], get_true_place(robot));
  }
}

TEST_F(RestoreTest, ThePlannerAdvancesPastAGenerationThatARobotHasSeen) {
  start_service();
  stop_master();
  back_up();
  for (int restart = 0; restart < 2; ++restart) {
    start_master();
    ASSERT_TRUE(hears_from(2));
    stop_master();
  }
  restore();
  start_master();
  fleet({"goto", "b", "5,2", "--wait"});
  EXPECT_EQ(summary()["generation"], 4);
}
}  // namespace
}  // namespace hakofleet::test
