#include "daemon/config/config.hpp"

#include "libktpg/readers/samples.hpp"

namespace hakofleet {
namespace {
using ktpg::samples::refusal;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Config config_of(std::string_view text) { return read_config({"/site/fleet.toml", text}); }

TEST(Config, AnEmptyFileGivesTheSafeDefaultsAndTheReferenceRobot) {
  const Config config = config_of("");
  EXPECT_TRUE(config.planner.guard);
  EXPECT_EQ(config.planner.order, ktpg::Freedom::kOptimize);
  EXPECT_EQ(config.fleet.spec_of("any").spec.limits, ktpg::Limits{});
  EXPECT_THAT(config.fleet.spec_of("any").assumed, testing::SizeIs(6));
  EXPECT_EQ(read_layout(config.layout), nullptr);
}

TEST(Config, EveryTableIsRead) {
  const Config config = config_of(R"(
    [planner]
    method = "adg-continuous"
    guard = false
    routes = "optimize"
    window_waypoints = 12
    replan_period_s = 5
    [disturbances]
    noise = "delay:0.1,2,30"
    stalls = ["3@10+inf"]
    report_loss = 0.25
    [layout]
    file = "maps/floor.map"
    cell_size_m = 0.8
    origin_m = [1, -2.5]
    [service]
    run_directory = "/run/site"
    clock = "virtual"
    max_robots = 7
  )");
  EXPECT_EQ(config.planner.method, ktpg::Method::kContinuousAdg);
  EXPECT_FALSE(config.planner.guard);
  EXPECT_EQ(config.planner.routes, ktpg::Freedom::kOptimize);
  EXPECT_EQ(config.planner.window_waypoints, 12U);
  EXPECT_EQ(config.planner.replan_period_s, 5);
  EXPECT_THAT(config.disturbances.noise, testing::FieldsAre(ktpg::Noise::Kind::kDelay, 2, 0.1, 30));
  EXPECT_THAT(config.disturbances.stalls, ElementsAre(testing::FieldsAre(3U, 10, ktpg::kInfinity)));
  EXPECT_EQ(config.disturbances.report_loss, 0.25);
  EXPECT_EQ(config.layout.file, "/site/maps/floor.map");
  EXPECT_EQ(config.layout.frame.cell_size_m, 0.8);
  EXPECT_EQ(config.layout.frame.origin, (ktpg::Point{1, -2.5}));
  EXPECT_EQ(config.service.run_directory, "/run/site");
  EXPECT_EQ(config.service.clock, Clock::kVirtual);
  EXPECT_EQ(config.service.max_robots, 7U);
}

TEST(Config, MarginsFollowTheNoiseUnlessGiven) {
  const std::string noisy = "[disturbances]\nnoise = 'uniform:0.3'\n";
  EXPECT_EQ(config_of(noisy).planner.margins.seconds, 0.3);
  EXPECT_EQ(config_of("[planner]\nmargins = 'none'\n" + noisy).planner.margins.kind, ktpg::Noise::Kind::kQuiet);
}

TEST(Config, ARobotsOwnTableBeatsItsTypeWhichBeatsTheDefaults) {
  const FleetConfig fleet = config_of(R"(
    [robot_defaults]
    type = "cart"
    max_speed_mps = 1
    accel_mps2 = 0.1
    brake_mps2 = 0.2
    [types.cart]
    [types.omni]
    drive = "omnidirectional"
    max_speed_mps = 3
    accel_mps2 = 0.3
    [[robots]]
    name = 7
    type = "omni"
    max_speed_mps = 4
    radius_m = 0.5
  )")
                                .fleet;
  const ConfiguredSpec seven = fleet.spec_of("7", "cart");
  EXPECT_THAT(seven.spec.limits, testing::FieldsAre(4, 0.3, 0.2, 0.5, 0.9, ktpg::Drive::kOmnidirectional));
  EXPECT_EQ(seven.spec.vehicle_type, "omni");
  EXPECT_THAT(seven.assumed, IsEmpty());
  EXPECT_EQ(fleet.spec_of("8").spec.vehicle_type, "cart");
  EXPECT_THAT(fleet.spec_of("8").assumed, ElementsAre("quarter_turn_s", "half_turn_s", "radius_m"));
  EXPECT_EQ(fleet.spec_of("8", "omni").spec.limits.max_speed_mps, 3);
}

TEST(Config, TurnTimesMayComeFromDifferentTables) {
  EXPECT_EQ(config_of("[robot_defaults]\nhalf_turn_s = 5\n[types.slow]\nquarter_turn_s = 3\n")
                .fleet.spec_of("0", "slow")
                .spec.limits.quarter_turn_s,
            3);
}

TEST(Config, AMistakeIsRefusedWithItsLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n[planer]\n", "2: unknown key \"planer\"; the keys at the top are: "},
           {"[planner]\n\nwindow = 3\n", "3: unknown key \"window\"; the keys of [planner] are: method, "},
           {"[[robots]]\nname = 'a'\nspeed = 1\n", "3: unknown key \"speed\""},
           {"[planner]\nmethod = 'fast'\n", "2: planner.method: expected one of wink, ktpg, adg, adg-continuous"},
           {"[planner]\nguard = 'off'\n", "2: planner.guard: expected true or false"},
           {"[planner]\neffort = 1\nwindow_waypoints = 0\n", "3: planner.window_waypoints: the window is 0"},
           {"[planner]\nseed = -1\n", "2: planner.seed: expected a whole number from 0"},
           {"[planner]\neffort = nan\n", "2: planner.effort: the number must be finite"},
           {"[planner]\neffort = 1,5\n", "2: not valid TOML"},
           {"[planner]\norder = 'keep'\nroutes = 'optimize'\n", "3: planner.routes: routes cannot be optimised"},
           {"planner = 3\n", "1: planner: expected a table"},
           {"[disturbances]\nnoise = 'gaussian'\n", "2: disturbances.noise: expected none, gaussian:SIGMA"},
           {"[layout]\ncell_size_m = 0\n", "2: layout.cell_size_m: the cell size is 0"},
           {"[service]\nmax_robots = 0\n", "2: service.max_robots: it is 0; it must be from 1"},
           {"[types.tug]\nradius_m = 1\nbrake_mps2 = -1\n", "3: types.tug.brake_mps2: robot type tug: its braking"},
           {"\n[types.tug]\nquarter_turn_s = 2\n", "2: robot type tug: its half turn time"},
           {"[[robots]]\nname = 'a'\ntype = 'tgu'\n", "3: robots.type: there is no [types.tgu]"},
           {"[[robots]]\nname = 'a'\n[[robots]]\nname = 'a'\n", "4: robots.name: the robot at /site/fleet.toml:1"},
           {"\n[[robots]]\nstart = 'a'\n", "2: robots.name: this key is required"},
           {"[robots]\nname = 'a'\n", "1: robots: expected a list of tables"},
       }) {
    EXPECT_THAT(refusal([&text = text] { config_of(text); }), StartsWith("/site/fleet.toml:" + message));
  }
}

TEST(Config, TheExampleFleetStandsOnItsLayout) {
  Config config = read_config({HAKOFLEET_SOURCE_DIR "/examples/yard/fleet.toml"});
  const ktpg::Plan plan = config.fleet.starting_plan(read_layout(config.layout));
  EXPECT_EQ(ktpg::samples::spell(plan), "tug-1: dock-a@0; tug-2: rack-b@0; lift-1: bay@0; lift-2: dock-b@0; ");
  EXPECT_EQ(plan.robots[0].heading_rad, std::numbers::pi / 2);
  EXPECT_EQ(plan.robots[2].spec.radius_m, 1.1);

  config.fleet.robots[1].start = "moon";
  EXPECT_THAT(refusal([&] { (void)config.fleet.starting_plan(plan.layout); }),
              HasSubstr("robot tug-2 starts on 'moon'"));
}

TEST(Values, AStallNamesItsRobotByIndexOrElseByName) {
  const std::vector<ktpg::RobotPlan> robots{{.name = "1"}, {.name = "tug@dock"}, {.name = "40"}};
  EXPECT_THAT(parse_stall("1@2.5+60", robots), testing::FieldsAre(1U, 2.5, 60));
  EXPECT_EQ(parse_stall("tug@dock@0+1", robots).robot, 1U);
  EXPECT_EQ(parse_stall("40@0+1", robots).robot, 2U);
  for (const char* text : {"", "1", "1@2", "1@2+", "@2+3", "x@2+3", "1@2+3s", "-1@2+3"}) {
    EXPECT_THAT(refusal([&] { (void)parse_stall(text, robots); }), StartsWith("expected")) << text;
  }
}
}  // namespace
}  // namespace hakofleet
