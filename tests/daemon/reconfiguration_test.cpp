// A configuration that differs from the journal, or lacks the values of a real robot.
#include "daemon/service_fixture.hpp"

namespace hakofleet::test {
namespace {
class ReconfigurationTest : public ServiceTest {
 protected:
  void restart_with(std::string_view tables) {
    stop_master();
    configure("clock = 'virtual'", tables);
    start_master();
  }
  void expect_start_refused(const std::string& cause) {
    for (const Words& mode : {Words{"--check"}, Words{}}) {
      const Result result = run("hako-master", master_arguments() + mode);
      EXPECT_EQ(result.code, 2);
      EXPECT_THAT(result.err, HasSubstr(cause));
    }
  }
};

TEST_F(ReconfigurationTest, ALargerRadiusIsAppliedAndKeptWithoutTheKey) {
  start_service();
  restart_with("[robot_defaults]\nradius_m = 0.6");
  fleet({"goto", "a", "0,1", "--wait"});
  EXPECT_EQ(status("a")["radius_m"], 0.6);
  EXPECT_NE(status("b")["place"], "0,2") << "1 m is too close for these radii";
  restart_with("");
  fleet({"goto", "a", "0,0", "--wait"});
  EXPECT_EQ(status("a")["radius_m"], 0.6);
}

TEST_F(ReconfigurationTest, NewLimitsReachThePlannerAndTheRunningAgent) {
  start_service();
  restart_with("[robot_defaults]\nbrake_mps2 = 0.1\naccel_mps2 = 50");
  fleet({"goto", "a", "7,0", "--wait"});
  // From 1 m before the goal, braking at 0.1 m/s² takes √20 s.
  const json arrivals = call({{"request", "history"}})["arrivals"];
  EXPECT_NEAR(arrivals.back()[5].get<double>() - arrivals.back()[4].get<double>(), std::sqrt(20), 0.01);
  const json& first_move = arrivals[arrivals.size() - 7];
  EXPECT_LT(first_move[5].get<double>() - first_move[4].get<double>(), 1) << "1 m/s² needs √2 s for the first metre";
}

TEST_F(ReconfigurationTest, ARadiusThatThePositionsDoNotAllowIsAnAlarmAndNothingMoves) {
  start_service();
  restart_with("[robot_defaults]\nradius_m = 1.1");
  fleet({"goto", "a", "7,0"});
  ASSERT_TRUE(eventually([&] { return summary()["at_rest"] == true; }));
  EXPECT_THAT(fleet({"status"}), testing::ContainsRegex("\na +misconfigured \\(alarm\\) +0,0 "));
  EXPECT_THAT(master_->err(), HasSubstr("robot a: alarm 'misconfigured' raised"));
}

TEST_F(ReconfigurationTest, ARealDriverNeedsExplicitValuesAtEveryWayIntoTheFleet) {
  configure("clock = 'virtual'", "[robot_defaults]\ndriver = 'example'\nmax_speed_mps = 1");
  expect_start_refused("robot a: driver \"example\" requires the missing keys accel_mps2, brake_mps2");

  configure("clock = 'virtual'",
            "[types.cart]\ndriver = 'example'\n[types.tug]\n[[robots]]\nname = '0'\ntype = 'cart'");
  start_service();
  expect_failure({"add", "c", "5,3", "--type", "cart"}, 2, "radius_m");
  expect_failure({"add", "0", "5,3", "--type", "tug"}, 2, "the type 'cart', not 'tug'");
  const std::string plan = write("plan.txt", "Agent 0: (3,5)->(3,6)->\n");
  expect_failure({"submit", plan}, 2, "robot 0: driver \"example\"");
  expect_failure({"run", plan, "--driver", "example", "--clock", "wall"}, 2, "robot 0: driver \"example\"");

  fleet({"add", "d", "5,3", "--type", "tug"});
  stop_master();
  configure("clock = 'virtual'", "[types.tug]\ndriver = 'example'");
  expect_start_refused("robot d: driver \"example\"");
}

TEST_F(ReconfigurationTest, CheckComparesWithTheJournalOfARunningService) {
  start_service();
  EXPECT_EQ(run("hako-master", master_arguments() + Words{"--check"}).code, 0);
  write("floor.map", open_floor(9, 4));
  const Result result = run("hako-master", master_arguments() + Words{"--check"});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("is for another layout"));
  fleet({"goto", "a", "3,0", "--wait"});
  EXPECT_EQ(summary()["generation"], 1);
}

TEST_F(ReconfigurationTest, CheckRefusesStartsOnWhichRobotsWouldTouch) {
  configure("clock = 'virtual'", "[robot_defaults]\nradius_m = 1.1");
  expect_start_refused("they would touch");
}
}  // namespace
}  // namespace hakofleet::test
