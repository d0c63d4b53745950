// The real programs, a real broker, and robots that we did not write.
#include <gmock/gmock.h>

#include <map>

#include "ktpg/readers/read.hpp"
#include "site.hpp"

namespace hakofleet::test {
namespace {
using testing::HasSubstr;

constexpr std::array kColumnsM{0.0, 1.3, 3.1, 4.4, 6.0, 7.3, 9.2, 10.5};
constexpr std::array kRowsM{0.0, 1.5, 2.8, 4.5, 5.8, 7.2};
constexpr double kRadiusM = 0.6;
constexpr double kSpeedMps = 2;

/// Uneven rows and columns with two-way edges, and a diagonal across some of the squares. Those pass so close to the
/// other two corners that robots there would touch.
std::string hall_layout() {
  const auto name = [](std::size_t column, std::size_t row) { return fmt::format("n{}.{}", column, row); };
  const json any = json::array({{{"vehicleTypeId", "cart"}}});
  json hall{{"layoutId", "hall"}};
  const auto join = [&](const std::string& one, const std::string& other) {
    for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
      hall["edges"].push_back({{"edgeId", fmt::format("{}_{}", from, to)},
                               {"startNodeId", from},
                               {"endNodeId", to},
                               {"vehicleTypeEdgeProperties", any}});
    }
  };
  for (std::size_t row = 0; row < kRowsM.size(); ++row) {
    for (std::size_t column = 0; column < kColumnsM.size(); ++column) {
      hall["nodes"].push_back({{"nodeId", name(column, row)},
                               {"mapId", "hall"},
                               {"nodePosition", {{"x", kColumnsM[column]}, {"y", kRowsM[row]}}},
                               {"vehicleTypeNodeProperties", any}});
      if (column > 0) join(name(column - 1, row), name(column, row));
      if (row > 0) join(name(column, row - 1), name(column, row));
      if (column % 4 == 2 && row % 2 == 1) join(name(column - 1, row - 1), name(column, row));
    }
  }
  return json{{"metaInformation", {{"lifVersion", "1.0.0"}}}, {"layouts", json::array({hall})}}.dump();
}

class BrokerTest : public testing::Test, public Workspace {
 protected:
  BrokerTest() : layout_(ktpg::read_layout({write("hall.json", hall_layout())})) {}

  /// Robot i is named i and stands on starts[i]. The odd ones are spoken to in version 2.1.
  void add_robots(const Mosquitto& broker, const std::vector<ktpg::PlaceId>& starts) {
    for (std::size_t robot = 0; robot < starts.size(); ++robot) {
      const std::string version = robot % 2 == 0 ? "2.0.0" : "2.1.0";
      const std::string node = layout_->place_name(starts[robot]);
      const auto [x, y] = layout_->position(starts[robot]);
      const json start{{"mapId", "hall"}, {"x", x}, {"y", y}, {"theta", 0}, {"lastNodeId", node}};
      robots_.call("add", {{"setup",
                            {{"brokerUrl", broker.url()},
                             {"manufacturer", "acme"},
                             {"version", version},
                             {"serialNumber", std::to_string(robot)},
                             {"start", start},
                             {"speed", kSpeedMps}}}});
      listed_ += fmt::format("[[robots]]\nname = {}\nstart = '{}'\nvda5050.version = '{}'\n", robot, node, version);
    }
  }

  /// The library's robots start, stop and turn at once.
  std::string configure(std::string_view mqtt, const std::string& file = "fleet.toml") const {
    return write(file, fmt::format("layout.file = 'hall.json'\n[mqtt]\n{}\n[robot_defaults]\ntype = 'cart'\n"
                                   "[types.cart]\ndriver = 'vda5050'\ndrive = 'omnidirectional'\nmax_speed_mps = {}\n"
                                   "accel_mps2 = 10\nbrake_mps2 = 10\nradius_m = {}\n"
                                   "vda5050 = {{manufacturer = 'acme', deviation_m = 0.02}}\n{}",
                                   mqtt, kSpeedMps, kRadiusM, listed_));
  }

  [[nodiscard]] Words arguments(const std::string& file = "fleet.toml") const {
    return directories() + Words{"--config", path(file)};
  }
  void start_agent(const std::string& robot, const std::string& file = "fleet.toml") {
    agents_[robot] = start("hako-agent", arguments(file) + Words{robot});
  }

  std::string write_plan(const std::vector<ktpg::Errand>& errands) const {
    json file{{"format", "hakofleet-plan"}, {"version", 1}};
    for (const ktpg::RobotPlan& robot : ktpg::solve(layout_, errands).robots) {
      json& path = file["robots"].emplace_back(json{{"name", robot.name}})["path"];
      for (const ktpg::Visit& visit : robot.visits) {
        path.push_back({{"place", layout_->place_name(visit.place)}, {"step", std::lround(visit.step)}});
      }
    }
    return write("plan.json", file.dump());
  }

  void expect_at(const std::string& robot, ktpg::PlaceId place) {
    const json at = robots_.call("verdict")["at"][robot];
    EXPECT_LE(distance({at["x"], at["y"]}, layout_->position(place)), 0.02) << "robot " << robot;
  }

  void TearDown() override {
    if (!HasFailure()) return;
    for (const auto& [robot, agent] : agents_) fmt::print(stderr, "{}", agent->err());
  }

  std::shared_ptr<const ktpg::Layout> layout_;
  VirtualRobots robots_;
  std::string listed_;
  std::map<std::string, std::unique_ptr<Process>> agents_;
};

TEST_F(BrokerTest, TwentyRobotsFinishAPlanWithoutTouchingWhileEverythingFails) {
  constexpr ktpg::PlaceId kRobots = 20;
  const auto places = static_cast<ktpg::PlaceId>(layout_->place_count());
  std::vector<ktpg::PlaceId> starts;
  std::vector<ktpg::Errand> errands;
  for (ktpg::PlaceId robot = 0; robot < kRobots; ++robot) {
    starts.push_back(robot * 7 % places);
    errands.push_back({starts.back(), (robot * 11 + 29) % places, {.radius_m = kRadiusM}});
  }
  Mosquitto broker(*this);
  add_robots(broker, starts);
  configure(fmt::format("broker = '{}'", broker.url()));
  const auto master = start("hako-master", arguments());
  for (ktpg::PlaceId robot = 0; robot < kRobots; ++robot) start_agent(std::to_string(robot));
  ASSERT_TRUE(hears_from(kRobots)) << master->err();
  const auto submit = [&] {
    const Result result = run("hako-fleet", {"submit", write_plan(errands)});
    if (result.code != 0) throw std::runtime_error(result.err);
  };
  submit();

  // Each fault strikes a robot on the move. If the plan ends first, as it may on a slow machine, they all drive back.
  const auto victim = [&]() -> std::string {
    json robot;
    const auto found = [&] {
      if (summary()["finished"]) {
        for (ktpg::Errand& errand : errands) std::swap(errand.start, errand.goal);
        submit();
      }
      return !(robot = robots_.call("busy")).is_null();
    };
    if (!eventually(found, 50ms)) throw std::runtime_error("no robot drives: " + run("hako-fleet", {"status"}).out);
    return robot;
  };
  const auto suffer = [&](const std::string& robot, const std::string& alarm) {
    if (!becomes(robot, alarm)) throw std::runtime_error(fmt::format("robot {} does not become {}", robot, alarm));
    std::this_thread::sleep_for(1s);  // For the others to drive up to it.
  };

  std::string robot = victim();
  robots_.call("disconnect", {{"robot", robot}});
  suffer(robot, "silent");
  robots_.call("reconnect", {{"robot", robot}});

  robot = victim();
  agents_[robot]->signal(SIGKILL);
  suffer(robot, "silent");
  start_agent(robot);

  robot = victim();
  broker.kill();
  suffer(robot, "silent");
  broker.start();

  robots_.call("reboot", {{"robot", victim()}});

  robot = victim();
  // The library ends a pause when an order is cancelled, which may still be happening after the faults above.
  const auto is_paused = [&] {
    robots_.call("pause", {{"robot", robot}});
    return status(robot)["activity"] == "manual";
  };
  ASSERT_TRUE(eventually(is_paused, 200ms));
  std::this_thread::sleep_for(1s);
  robots_.call("unpause", {{"robot", robot}});

  robot = victim();
  call({{"request", "hold"}, {"robot", robot}});
  suffer(robot, "held");
  call({{"request", "resume"}, {"robot", robot}});

  victim();
  ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));

  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; }, 100ms)) << run("hako-fleet", {"status"}).out;
  for (ktpg::PlaceId index = 0; index < kRobots; ++index) expect_at(std::to_string(index), errands[index].goal);
  json verdict = robots_.call("verdict");
  verdict.erase("at");
  fmt::print("{}\n", verdict.dump());
  EXPECT_GE(verdict["least_distance_m"], 2 * kRadiusM);
  EXPECT_LT(verdict["least_driving_distance_m"], 2.5 * kRadiusM) << "the robots never met";
  EXPECT_EQ(verdict["invalid"], json::array());
  EXPECT_GT(verdict["updates"], kRobots);
  EXPECT_GT(verdict["cancels"], 0);
}

TEST_F(BrokerTest, OneCommandRunsAPlanOnTheWallClockAndRefusesTheVirtualOne) {
  const Mosquitto broker(*this);
  add_robots(broker, {1, 0});
  const Words command{"run", write_plan({{1, 3}, {0, 2}}), "--config", configure("broker = '" + broker.url() + "'")};
  const Result refused = run("hako-fleet", command);
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.err, HasSubstr("needs the wall clock"));

  const Result result = run("hako-fleet", command + Words{"--clock", "wall", "--json"});
  ASSERT_EQ(result.code, 0) << result.err << result.out;
  EXPECT_EQ(json::parse(result.out)["arrived"], 2);
  expect_at("0", 3);
  expect_at("1", 2);
}

TEST_F(BrokerTest, ConstraintsThatAreAddedToTheLayoutReachARunningAgentsRobot) {
  const Mosquitto broker(*this);
  add_robots(broker, {0});
  configure("broker = '" + broker.url() + "'");
  auto master = start("hako-master", arguments());
  start_agent("0");
  ASSERT_TRUE(hears_from(1)) << master->err();
  master->signal(SIGTERM);
  ASSERT_EQ(master->wait(), 0);

  json layout = json::parse(hall_layout());
  layout["layouts"][0]["nodes"][1]["vehicleTypeNodeProperties"][0]["theta"] = 1.5;
  layout["layouts"][0]["edges"][0]["vehicleTypeEdgeProperties"][0].update(
      json{{"vehicleOrientation", 0}, {"rotationAllowed", false}, {"maxRotationSpeed", 2}});
  write("hall.json", layout.dump());
  master = start("hako-master", arguments());
  ASSERT_TRUE(hears_from(1)) << master->err();
  call({{"request", "goto"}, {"robot", "0"}, {"place", layout_->place_name(1)}});
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; }, 50ms));

  const json order = robots_.call("last_order", {{"robot", "0"}});
  EXPECT_EQ(order.at("nodes").at(1).at("nodePosition").at("theta"), 1.5);
  const json& edge = order.at("edges").at(0);
  EXPECT_EQ(json::array({edge.at("orientation"), edge.at("rotationAllowed"), edge.at("maxRotationSpeed")}),
            json::array({0, false, 2}));
  EXPECT_EQ(robots_.call("verdict")["invalid"], json::array());
}

TEST_F(BrokerTest, TlsAndCredentialsAreUsedAndChecked) {
  for (const std::string name : {"broker", "agent", "stranger"}) {
    run_installed({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-days", "2", "-subj", "/CN=" + name,
                   "-addext", name == "broker" ? "subjectAltName=IP:127.0.0.1" : "subjectAltName=DNS:elsewhere.invalid",
                   "-keyout", path(name + ".key"), "-out", path(name + ".pem")});
  }
  run_installed({"mosquitto_passwd", "-b", "-c", path("passwords"), "fleet", "open sesame"});
  write("right.txt", "open sesame\r\n");
  write("wrong.txt", "sesame\n");
  const Port secure;
  const Port misnamed;
  const auto listener = [&](const Port& port, const std::string& name) {
    return fmt::format(
        "listener {} 127.0.0.1\ncertfile {}\nkeyfile {}\ncafile {}\nrequire_certificate true\n"
        "password_file {}\n",
        port.number(), path(name + ".pem"), path(name + ".key"), path("agent.pem"), path("passwords"));
  };
  const Mosquitto broker(*this, listener(secure, "broker") + listener(misnamed, "stranger"));
  add_robots(broker, {0});
  const auto start_with = [&](const Port& port, std::string_view trust, std::string_view password) {
    configure(fmt::format("broker = 'mqtts://127.0.0.1:{}'\n{}\ncertificate_file = 'agent.pem'\n"
                          "key_file = 'agent.key'\nusername = 'fleet'\npassword_file = '{}'",
                          port.number(), trust, password),
              "agent.toml");
    agents_.clear();
    start_agent("0", "agent.toml");
  };
  const auto logs = [&](std::string_view text) {
    return eventually([&] { return agents_["0"]->err().find(text) != std::string::npos; }, 20ms);
  };
  configure("broker = '" + broker.url() + "'");
  const auto master = start("hako-master", arguments());
  call({{"request", "goto"}, {"robot", "0"}, {"place", layout_->place_name(1)}});

  start_with(secure, "ca_file = 'broker.pem'", "absent.txt");
  EXPECT_EQ(agents_["0"]->wait(), 2);
  EXPECT_THAT(agents_["0"]->err(), HasSubstr("absent.txt"));
  start_with(secure, "ca_file = 'broker.pem'", "wrong.txt");
  ASSERT_TRUE(logs("not authorised"));
  start_with(secure, "", "right.txt");
  ASSERT_TRUE(logs("certificate verify failed"));
  start_with(misnamed, "ca_file = 'stranger.pem'", "right.txt");
  ASSERT_TRUE(logs("host name verification failed"));
  expect_at("0", 0);

  start_with(secure, "ca_file = 'broker.pem'", "right.txt");
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; }, 50ms));
  expect_at("0", 1);
}
}  // namespace
}  // namespace hakofleet::test
