#include <gmock/gmock.h>

#include "agents/log_line.hpp"
#include "agents/pdu.hpp"
#include "agents/simulated.hpp"
#include "agents/src/directories.hpp"
#include "ktpg/model/error.hpp"
#include "support/files.hpp"

namespace hakofleet {
namespace {
TEST(Pdu, AnyFlippedBitFailsTheChecksum) {
  ReportPdu pdu{.report = {.waypoint = 7, .place = 3}};
  pdu.seal.checksum = checksum_of(pdu);
  std::vector<std::byte> bytes(sizeof pdu);
  std::memcpy(bytes.data(), &pdu, sizeof pdu);
  ReportPdu read;
  ASSERT_TRUE(unseal(bytes, read));
  EXPECT_EQ(read.report.waypoint, 7);
  for (std::byte& byte : bytes) {
    byte ^= std::byte{0x10};
    EXPECT_FALSE(unseal(bytes, read));
    byte ^= std::byte{0x10};
  }
  EXPECT_FALSE(unseal(std::span(bytes).first(bytes.size() - 1), read));
}

TEST(Pdu, OneFromAnotherReleaseIsNotSound) {
  CommandPdu pdu{.seal = {.format = Seal::kFormat + 1}};
  pdu.seal.checksum = checksum_of(pdu);
  EXPECT_FALSE(is_sound(pdu));
}

TEST(Pdu, ASetupCarriesOnlyItsRobotsStalls) {
  const Assignment given{.robot = 2, .enrolment = 9, .disturbances = {.stalls = {{1, 5, 5}, {2, 3, 4}}, .seed = 11}};
  const Assignment taken = assignment_in(make_setup(given, "simulated"), "two");
  ASSERT_EQ(taken.disturbances.stalls.size(), 1);
  EXPECT_EQ(taken.disturbances.stalls[0].start_s, 3);
  EXPECT_EQ(taken.disturbances.seed, 11);
  EXPECT_FALSE(taken.heading_rad);
}

TEST(Pdu, ADriversNameCannotBeAPath) { EXPECT_THROW(check_driver_name("../sh"), ktpg::InputError); }

TEST(LogLine, ANameCannotStartANewLine) { EXPECT_EQ(printable("a\n<3>b\x1b[2J"), "a?<3>b?[2J"); }

class DirectoriesTest : public testing::Test {
 protected:
  [[nodiscard]] Directories resolve_with_config(std::string_view text, const Directories& options = {}) const {
    return resolve_directories(options, support::write_file(root_ / "fleet.toml", text), defaults_);
  }

  static constexpr std::string_view kConfig = "[service]\nrun_directory = '/srv/run'\nstate_directory = 'state'\n";
  ScratchDirectory scratch_;
  std::filesystem::path root_ = scratch_.path();
  Directories defaults_{root_ / "default-run", root_ / "default-state"};
};

TEST_F(DirectoriesTest, OptionOverridesFileAndFileOverridesDefault) {
  using testing::FieldsAre;
  EXPECT_THAT(resolve_with_config(kConfig), FieldsAre("/srv/run", root_ / "state"));
  EXPECT_THAT(resolve_with_config(kConfig, {.run_dir = "given"}), FieldsAre("given", root_ / "state"));
  EXPECT_THAT(resolve_with_config(kConfig, {.state_dir = "given"}), FieldsAre("/srv/run", "given"));
  EXPECT_THAT(resolve_with_config("[planner]\nseed = 1"), FieldsAre(defaults_.run_dir, defaults_.state_dir));
  EXPECT_THAT(resolve_directories({}, {}, defaults_), FieldsAre(defaults_.run_dir, defaults_.state_dir));
}

TEST_F(DirectoriesTest, AgentFilesInTheDefaultDirectoryAreStillFound) {
  std::filesystem::create_directory(defaults_.state_dir);
  support::write_file(defaults_.state_dir / "cart.dat", "");
  EXPECT_EQ(resolve_with_config(kConfig).state_dir, defaults_.state_dir);
  support::write_file(defaults_.state_dir / "master.lock", "");
  EXPECT_EQ(resolve_with_config(kConfig).state_dir, root_ / "state");
  std::filesystem::create_directory(defaults_.state_dir / "robots");
  EXPECT_EQ(resolve_with_config(kConfig).state_dir, defaults_.state_dir);
  std::filesystem::create_directories(root_ / "state/robots");
  EXPECT_EQ(resolve_with_config(kConfig).state_dir, root_ / "state");
}

TEST_F(DirectoriesTest, InvalidFileIsNamedWithTheCause) {
  const auto expect_input_error = [&](const std::filesystem::path& file, const char* cause) {
    EXPECT_THAT([&] { return resolve_directories({}, file, defaults_); },
                testing::ThrowsMessage<ktpg::InputError>(testing::HasSubstr(cause)));
  };
  const std::filesystem::path file = root_ / "fleet.toml";
  expect_input_error(file, "fleet.toml': No such file");
  expect_input_error(root_, "is not a regular file");
  expect_input_error(support::write_file(file, "\n[service"), "fleet.toml:2: not valid TOML");
  expect_input_error(support::write_file(file, "service = 1"), "fleet.toml:1: service: expected a table");
  expect_input_error(support::write_file(file, "[service]\nrun_directory = 7"), "fleet.toml:2: service.run_directory");
}

class SimulatedDriverTest : public testing::Test, public Host {
 protected:
  SimulatedDriverTest() { state_dir = scratch_.path(); }
  void wake() noexcept override {}
  void watch(int /*descriptor*/) override {}
  void warn(std::string_view /*text*/) const override {}

  static ktpg::Command straight_ahead() {
    ktpg::Command command{.generation = 1, .sequence = 1, .course = 1, .authority = 4, .count = 5};
    for (std::uint32_t index = 0; index < command.count; ++index) {
      command.waypoints[index] = {.place = index, .lane_speed_mps = 2, .position = {static_cast<double>(index), 0}};
    }
    return command;
  }

  /// As the agent loop would. Returns the time of the report.
  static ktpg::Micros drive_to(Driver& driver, ktpg::WaypointNumber waypoint) {
    for (std::vector<Arrival> arrivals;;) {
      const ktpg::Micros now = driver.next_due();
      if (now == ktpg::kNever) throw std::runtime_error("the robot stopped short");
      driver.advance(now);
      const auto report = driver.take_report();
      driver.take_arrivals(arrivals);
      if (report && report->waypoint == waypoint) return now;
    }
  }

  ktpg::Micros drive_halfway_and_die() {
    const auto driver = make_simulated_driver(assignment_, *this, 0);
    driver->advance(0);
    driver->apply(straight_ahead());
    return drive_to(*driver, 2);
  }

  ScratchDirectory scratch_;
  Assignment assignment_{.name = "a", .enrolment = 5, .keep_trace = true};
};

TEST_F(SimulatedDriverTest, ARestartedRobotIsWhereItStoppedAndKeepsItsTrace) {
  const ktpg::Micros death = drive_halfway_and_die();
  const auto driver = make_simulated_driver(assignment_, *this, death + 10'000'000);
  EXPECT_EQ(driver->take_report()->waypoint, 2);
  drive_to(*driver, 4);

  const std::vector<ktpg::TraceRow> rows = read_simulated_trace(state_dir, 0);
  ASSERT_EQ(rows.size(), 5);
  EXPECT_GT(rows[3].arrive_s, rows[2].arrive_s + 10);
}

TEST_F(SimulatedDriverTest, ARestartedRobotWaitsForAClockThatIsBehindIt) {
  const ktpg::Micros death = drive_halfway_and_die();
  EXPECT_EQ(make_simulated_driver(assignment_, *this, 0)->resumes_at(), death);
}

TEST_F(SimulatedDriverTest, ARobotThatIsAddedAgainStartsWhereItWasPut) {
  drive_halfway_and_die();
  assignment_.enrolment = 6;
  assignment_.place = 9;
  EXPECT_EQ(make_simulated_driver(assignment_, *this, 0)->take_report()->place, 9);
  EXPECT_EQ(read_simulated_trace(state_dir, 0).size(), 1);
}
}  // namespace
}  // namespace hakofleet
