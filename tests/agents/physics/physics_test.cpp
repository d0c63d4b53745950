#include <gmock/gmock.h>

#include "agents/physics/link.hpp"
#include "agents/physics/world.hpp"
#include "daemon/harness.hpp"
#include "hako/client.hpp"

namespace hakofleet::test {
namespace {
using physics::World;
using testing::Contains;
using testing::HasSubstr;

constexpr const char* kCrowd = HAKOFLEET_SOURCE_DIR "/examples/crowd/plan.txt";

void run_for(World& world, double seconds) {
  for (long tick = std::lround(seconds / physics::kTickSeconds); tick > 0; --tick) world.step();
}

/// How fast a body at rest gains speed when it is asked for all that it has.
double acceleration_mps2(const PhysicsConfig& config) {
  World world(config, std::array{World::Body{.radius_m = 0.3}});
  run_for(world, 0.2);
  world.drive(0, {.speed_mps = config.wheel_speed_mps});
  run_for(world, 1);
  return world.pose(0).speed_mps;
}

TEST(PhysicsWorld, TorqueAndMassLimitAcceleration) {
  // Two motors of 1.2 Nm at 8 cm give 30 N, and their rotors add a third to the mass.
  EXPECT_NEAR(acceleration_mps2({.motor_torque_nm = 1.2}), 30.0 / 40, 0.03);
  EXPECT_NEAR(acceleration_mps2({.mass_kg = 60, .motor_torque_nm = 1.2}), 30.0 / 80, 0.03);
}

TEST(PhysicsWorld, FrictionLimitsAcceleration) {
  EXPECT_NEAR(acceleration_mps2({.wheel_friction = 0.05}), 0.05 * 9.81, 0.05);
}

TEST(PhysicsWorld, WheelsGoNoFasterThanTheirLimit) {
  World world({.wheel_speed_mps = 1}, std::array{World::Body{.radius_m = 0.3}});
  world.drive(0, {.speed_mps = 5});
  run_for(world, 2);
  EXPECT_NEAR(world.pose(0).speed_mps, 1, 0.02);
}

TEST(PhysicsWorld, ABodyCarriesOnInAWorldWithOneMore) {
  World first({}, std::array{World::Body{.radius_m = 0.3}});
  first.drive(0, {.speed_mps = 1});
  run_for(first, 1);
  const World second({},
                     std::array{World::Body{.radius_m = 0.2, .start = {.position = {5, 0}}},
                                World::Body{.radius_m = 0.3, .former = 0}},
                     &first);
  EXPECT_EQ(second.pose(1).position, first.pose(0).position);
  EXPECT_NEAR(second.pose(1).speed_mps, 1, 0.02);
  EXPECT_NEAR(second.least_clearance_m(), 4.5 - first.pose(0).position.x, 1e-6);
}

class PhysicsRun : public testing::Test, public Workspace {
 protected:
  /// One robot that drives 6 m, turns, and drives 2 m.
  std::string corner() const {
    return write("corner.txt", "Agent 0: (0,0)->(0,1)->(0,2)->(0,3)->(0,4)->(0,5)->(0,6)->(1,6)->(2,6)->\n");
  }
  Words with_physics(std::string_view keys) const {
    return {"--config", write("fleet.toml", fmt::format("[physics]\n{}\n", keys))};
  }

  Result try_plan(const std::string& plan, const Words& options) {
    return run("hako-fleet", Words{"run", plan, "--driver", "physics", "--json"} + options);
  }
  json run_plan(const std::string& plan, const Words& options, int expected_code = 0) {
    const Result result = try_plan(plan, options);
    EXPECT_EQ(result.code, expected_code) << result.out << result.err;
    return json::parse(result.out);
  }

  static void expect_all_arrive_untouched(const json& summary) {
    EXPECT_EQ(summary["arrived"], 30);
    EXPECT_EQ(summary["conflicts"], 0);
    EXPECT_EQ(summary["contacts"], 0);
    EXPECT_GT(summary["least_clearance_mm"], 250);
  }

  const Words stall_{"--stall", "4@1.2+10"};  // At 1.2 m/s, in the middle of its first move.
};

TEST_F(PhysicsRun, ThirtyRobotsFinishWithNoContactAndSoonerThanUnderAdg) {
  const json wink = run_plan(kCrowd, {});
  expect_all_arrive_untouched(wink);
  EXPECT_GT(wink["tracking_error_rms_mm"], 0.1);
  EXPECT_LT(wink["tracking_error_max_mm"], 1e3 * PhysicsConfig{}.tracking_allowance_m);
  const json adg = run_plan(kCrowd, {"--method", "adg"});
  expect_all_arrive_untouched(adg);
  EXPECT_LT(wink["cost_s"], adg["cost_s"]);
}

TEST_F(PhysicsRun, NobodyTouchesARobotThatStopsDead) {
  expect_all_arrive_untouched(run_plan(kCrowd, stall_ + Words{"--trace", path("run.csv")}));
  EXPECT_THAT(read_file(path("run.csv")), HasSubstr("\n4,2,0,0,0,0\n4,2,1,11.")) << "it set out at once, and stalled";
}

TEST_F(PhysicsRun, WithoutTheGuardTheSameStallCausesAContact) {
  const Words unguarded{"--guard", "off"};
  EXPECT_EQ(json::parse(try_plan(kCrowd, unguarded).out)["contacts"], 0) << "without the stall";
  const json summary = run_plan(kCrowd, stall_ + unguarded, 1);
  EXPECT_GT(summary["contacts"], 0);
  EXPECT_LT(summary["least_clearance_mm"], 0);
}

TEST_F(PhysicsRun, TheSameRunGivesTheSameTrace) {
  const std::string plan = write("crossing.txt", crossing_plan(1, 2));
  for (const char* name : {"one.csv", "two.csv"}) run_plan(plan, {"--trace", path(name)});
  EXPECT_THAT(read_file(path("one.csv")), HasSubstr("\n3,4,6,"));
  EXPECT_EQ(read_file(path("one.csv")), read_file(path("two.csv")));
}

TEST_F(PhysicsRun, ArrivalsComeFromTheBodyAndNotFromTheProfile) {
  const json able = run_plan(corner(), {});
  EXPECT_NEAR(able["cost_s"], able["free_run_s"], 0.25);
  // These wheels cannot quite reach the top speed, so the body falls behind on the straight.
  const json slow = run_plan(corner(), with_physics("wheel_speed_mps = 1.85") + Words{"--trace", path("slow.csv")});
  EXPECT_GT(slow["tracking_error_max_mm"], 100);
  const std::string trace = read_file(path("slow.csv"));
  constexpr std::string_view kRow = "\n0,4,0,";
  // The profile is there at 3 s. By then the body has lost 0.15 m/s for a second, which takes it 0.08 s to drive.
  EXPECT_NEAR(std::stod(trace.substr(trace.find(kRow) + kRow.size())), 3.08, 0.025);
}

TEST_F(PhysicsRun, ABodyThatCannotFollowStopsAndFailsTheRun) {
  const json summary = run_plan(corner(), with_physics("wheel_friction = 0.02"), 1);
  EXPECT_THAT(summary["unfinished"], Contains("0"));
}

TEST_F(PhysicsRun, ARobotThatNeverMovesAgainEndsTheRun) {
  const json summary = run_plan(write("crossing.txt", crossing_plan(1, 2)), {"--stall", "0@1.5+inf"}, 1);
  EXPECT_THAT(summary["unfinished"], Contains("0"));
  EXPECT_EQ(summary["contacts"], 0);
}

TEST_F(PhysicsRun, ABodyOutlastsEveryProcessButThePlant) {
  const auto fleet = start("hako-fleet", Words{"run", corner(), "--driver", "physics", "--stay"} + directories());
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; })) << fleet->err();
  for (const char* process : {"robot-0", "master"}) ASSERT_TRUE(signal(process, SIGKILL));
  EXPECT_EQ(run("hako-fleet", {"goto", "0", "0,0"}).code, 0);
  ASSERT_TRUE(eventually([&] { return status("0")["place"] == "0,0"; })) << fleet->err();
  ASSERT_TRUE(becomes("0", "idle"));

  ASSERT_TRUE(signal("plant", SIGKILL));
  EXPECT_TRUE(becomes("0", "fault"));
  EXPECT_TRUE(eventually([&] { return fleet->err().find("remove it and add it again") != std::string::npos; }));
  fleet->signal(SIGTERM);
  fleet->wait();
}

/// A service of robot a on 0,0, whose programs find their directories in the configuration.
class PhysicsService : public PhysicsRun {
 protected:
  void start_service(std::string_view clock) {
    write("floor.map", open_floor(4, 2));
    write("fleet.toml", fmt::format("[layout]\nfile = 'floor.map'\n[service]\nclock = '{}'\nrun_directory = '{}'\n"
                                    "[robot_defaults]\ndriver = 'physics'\n[[robots]]\nname = 'a'\nstart = '0,0'\n",
                                    clock, run_dir.string()));
    master_ = start_program("hako-master", {"--state-dir", state_dir});
    plant_ = start_program("hako-plant", {});
    ASSERT_TRUE(eventually([&] { return pid_of("plant") != 0; })) << plant_->err();
    start_agent("a");
  }
  void start_agent(const std::string& robot) {
    agents_.push_back(start_program("hako-agent-physics", {"--state-dir", state_dir, robot}));
  }
  std::unique_ptr<Process> start_program(const std::string& program, const Words& arguments) {
    return start(program, Words{"--config", path("fleet.toml")} + arguments, {"HAKO_RUN_DIR=" + path("unused")});
  }

  std::unique_ptr<Process> master_;
  std::unique_ptr<Process> plant_;
  std::vector<std::unique_ptr<Process>> agents_;
};

TEST_F(PhysicsService, BodyThatIsLostInARebootIsNotPutBackOnItsStart) {
  ASSERT_NO_FATAL_FAILURE(start_service("virtual"));
  ASSERT_EQ(run("hako-fleet", {"goto", "a", "2,0", "--wait"}).code, 0);
  for (Process* process : {agents_.front().get(), plant_.get(), master_.get()}) {
    process->signal(SIGTERM);
    ASSERT_EQ(process->wait(), 0);
  }
  ASSERT_NO_FATAL_FAILURE(start_service("virtual"));
  ASSERT_TRUE(hears_from(1));
  EXPECT_EQ(status("a")["activity"], "fault");
  EXPECT_EQ(status("a")["place"], "2,0");
}

TEST_F(PhysicsService, BodyOfARobotThatIsRemovedJustBeforeTheRegionIsReplacedIsGone) {
  ASSERT_NO_FATAL_FAILURE(start_service("wall"));
  ASSERT_TRUE(hears_from(1));
  plant_->signal(SIGSTOP);
  hako::Client old_region(run_dir);
  hako::Channel setups = old_region.create_channel(channel_of<SetupPdu>("a"));
  ASSERT_EQ(run("hako-fleet", {"remove", "a"}).code, 0);
  ASSERT_TRUE(eventually([&] {
    SetupPdu setup;
    return receive(setups, setup) && setup.seal.enrolment == 0;
  }));
  agents_.clear();
  fs::remove(run_dir / "hako-pdu.shm");
  ASSERT_TRUE(eventually([&] { return old_region.state() == hako::State::kTerminated; }));
  plant_->signal(SIGCONT);

  ASSERT_EQ(run("hako-fleet", {"add", "b", "1,0"}).code, 0);
  start_agent("b");
  ASSERT_TRUE(becomes("b", "idle"));
  ASSERT_EQ(run("hako-fleet", {"goto", "b", "0,0"}).code, 0);
  EXPECT_TRUE(eventually([&] { return status("b")["place"] == "0,0" || status("b")["alarm"] == true; }, 20ms));
  hako::Channel channel = hako::Client(run_dir).create_channel(physics::FiguresPdu::channel());
  physics::FiguresPdu figures;
  ASSERT_TRUE(receive(channel, figures));
  EXPECT_EQ(figures.contacts, 0);
}

TEST_F(PhysicsRun, RefusesWhatABodyCannotBe) {
  const auto expect_refusal = [&](const Words& options, const char* cause) {
    const Result result = try_plan(corner(), options);
    EXPECT_EQ(result.code, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
  };
  expect_refusal({"--noise", "gaussian:0.1"}, "noise makes a robot jump");
  expect_refusal(with_physics("mass_kg = 0"), "fleet.toml:2");
  expect_refusal(with_physics("tracking_allowance_m = 0.35"), "leaves no body");
  expect_refusal(with_physics("[robot_defaults]\ndrive = 'omnidirectional'"), "only differential drives");
  ASSERT_EQ(try_plan(corner(), directories()).code, 0);
  expect_refusal(directories(), "cannot be resumed");
}
}  // namespace
}  // namespace hakofleet::test
