// What an operator does all day.
#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/service_fixture.hpp"
#include "hako/asset.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet::test {
namespace {
TEST_F(ServiceTest, GoalsAreQueuedDrivenAndExported) {
  start_service();
  EXPECT_EQ(json::parse(fleet({"goto", "a", "5,0", "--dwell", "30", "--json"}))["accepted"], true);
  EXPECT_THAT(fleet({"goto", "a", "5,1", "--wait"}), HasSubstr("is done"));
  EXPECT_THAT(fleet({"status"}), testing::ContainsRegex("\na +idle +5,1 "));
  EXPECT_GT(status("a")["arrived_s"], 30);

  fleet({"export", path("all.csv")});
  const std::string trace = read_file(path("all.csv"));
  EXPECT_EQ(std::ranges::count(trace, '\n'), 1 + 7 + 1) << trace;
  EXPECT_EQ(json::parse(fleet({"export", path("late.csv"), "--from", "20", "--json"}))["rows"], 3);
  EXPECT_THAT(
      read_file(path("late.csv")),
      testing::ContainsRegex("\n0,5,0,20,[0-9.]+,0,[0-9.]+,,\n0,5,1,.*\n1,0,2,20,,0,[0-9.]+,resting,[0-9.]+\n$"));
}

TEST_F(ServiceTest, AnExportHasTheRobotsThatHaveStoodForHours) {
  start_service();
  fleet({"goto", "a", "1,0", "--dwell", "9000", "--wait"});
  fleet({"export", path("late.csv"), "--from", "8000"});
  EXPECT_THAT(
      read_file(path("late.csv")),
      testing::ContainsRegex("end\n0,1,0,8000,,0,[0-9.]+,resting,[0-9.]+\n1,0,2,8000,,0,[0-9.]+,resting,[0-9.]+\n$"));
}

TEST_F(ServiceTest, AnExportLeavesOutARobotThatWasRemovedBefore) {
  start_service();
  fleet({"remove", "b"});
  fleet({"goto", "a", "1,0", "--dwell", "100", "--wait"});
  fleet({"export", path("late.csv"), "--from", "50"});
  EXPECT_THAT(read_file(path("late.csv")), testing::ContainsRegex("end\n0,1,0,50,,0,[0-9.]+,resting,[0-9.]+\n$"));
}

TEST_F(ServiceTest, AnExportHasALateRobotOnlyFromWhenItWasAdded) {
  start_service();
  fleet({"goto", "a", "1,0", "--dwell", "100", "--wait"});
  start_agent("c");
  fleet({"add", "c", "0,0"});
  ASSERT_TRUE(becomes("c", "idle"));
  fleet({"export", path("early.csv"), "--to", "50"});
  EXPECT_THAT(read_file(path("early.csv")), testing::EndsWith("\n1,0,2,0,,0,50,resting,50\n"));
  fleet({"export", path("all.csv")});
  EXPECT_THAT(read_file(path("all.csv")), testing::ContainsRegex("\n2,0,0,[1-9][0-9][0-9][0-9.]*,,0,[0-9.]+,resting,"));
}

TEST_F(ServiceTest, ACancelledPlanForManyRobotsDoesNotHideOtherCancellations) {
  constexpr int kRobots = 4200;
  configure("clock = 'wall'\nmax_robots = 5000");
  write("floor.map", open_floor(kRobots + 1, 4));
  start_master();
  std::string plan;
  for (int robot = 0; robot < kRobots; ++robot)
    plan += fmt::format("Agent {0}: (0,{1})->(1,{1})->\n", robot, robot + 1);
  const json submitted = json::parse(fleet({"submit", write("plan.txt", plan), "--json"}))["task"];
  const json goal = call({{"request", "goto"}, {"robot", "a"}, {"place", "0,1"}})["task"];
  fleet({"cancel", "--all"});
  for (const json& task : {submitted, goal})
    EXPECT_EQ(call({{"request", "task"}, {"task", task}})["state"], "cancelled");
}

TEST_F(ServiceTest, AnIdleRobotIsMovedAside) {
  start_service();
  fleet({"goto", "a", "0,2", "--wait"});
  EXPECT_EQ(status("a")["place"], "0,2");
  EXPECT_NE(status("b")["place"], "0,2");
}

TEST_F(ServiceTest, HoldResumeAndCancel) {
  start_service();
  fleet({"hold", "--all"});
  const std::string task = json::parse(fleet({"goto", "a", "7,0", "--json"}))["task"].dump();
  fleet({"goto", "b", "7,2"});
  EXPECT_THAT(fleet({"why", "a"}), HasSubstr("is held"));
  expect_failure({"wait", task, "--timeout", "0.1"}, 1, "gave up waiting");
  fleet({"cancel", "a"});
  fleet({"resume", "--all"});
  fleet({"wait"});
  const Result cancelled = run("hako-fleet", {"wait", task});
  EXPECT_EQ(cancelled.code, 1);
  EXPECT_THAT(cancelled.out, HasSubstr("is cancelled"));
  EXPECT_NE(status("a")["place"], "7,0");
  EXPECT_EQ(status("b")["place"], "7,2");
}

TEST_F(ServiceTest, WhyFollowsASubmittedPlanToABlockedPlace) {
  configure("clock = 'virtual'", "[planner]\norder = 'keep'");
  start_service();
  start_agent("0");
  start_agent("1");
  fleet({"hold", "--all"});
  fleet({"add", "0", "3,3"});
  fleet({"add", "1", "2,3"});
  ASSERT_TRUE(becomes("0", "idle") && becomes("1", "idle"));
  fleet({"hold", "0"});
  fleet({"submit", write("plan.txt", "Agent 0: (3,3)->(3,4)->(3,5)->\nAgent 1: (3,2)->(3,3)->(3,4)->\n")});
  fleet({"block", "4,3"});
  fleet({"resume", "0"});
  ASSERT_TRUE(becomes("0", "blocked") && becomes("1", "waiting"));
  EXPECT_THAT(fleet({"why", "1"}), testing::ContainsRegex("^1 .*waits for 0 to clear 3,3\n0 .*cannot enter 4,3"));
  EXPECT_THAT(fleet({"status"}), HasSubstr("blocked: 4,3"));
  fleet({"unblock", "4,3"});
  fleet({"wait"});
  EXPECT_EQ(status("1")["place"], "4,3");
}

TEST_F(ServiceTest, ARemovedRobotFreesItsPlaceAndMayReturnElsewhere) {
  configure("clock = 'virtual'\nmax_robots = 2");
  start_service();
  fleet({"remove", "b"});
  fleet({"goto", "a", "0,2", "--wait"});
  expect_failure({"add", "b", "0,2"}, 2, "0,2");
  fleet({"add", "b", "6,3", "--heading", "90"});
  fleet({"goto", "b", "6,0", "--wait"});
  EXPECT_EQ(status("b")["place"], "6,0");
}

TEST_F(ServiceTest, ARobotWhoseAgentDiesRaisesAnAlarmAndKeepsItsPlace) {
  configure("clock = 'wall'", kQuickRobots);
  start_service();
  agents_.erase("b");
  ASSERT_TRUE(becomes("b", "silent"));
  EXPECT_EQ(status("b")["alarm"], true);
  fleet({"goto", "a", "0,2"});
  expect_failure({"wait", "--timeout", "0.5"}, 1, "gave up waiting");
  EXPECT_NE(status("a")["place"], "0,2");
  start_agent("b");
  fleet({"wait"});
  EXPECT_THAT(master_->err(), HasSubstr("robot b: alarm 'silent' raised at 0,2"));
}

TEST_F(ServiceTest, AReportedFaultIsAnAlarmAndADamagedReportOrAFutureArrivalIsIgnored) {
  configure("clock = 'wall'");
  start_service();
  agents_["b"]->signal(SIGTERM);
  ASSERT_EQ(agents_["b"]->wait(), 0);
  hako::Asset agent({.name = agent_asset("b"), .run_dir = run_dir});
  hako::Channel reports = agent.create_channel(channel_of<ReportPdu>("b"));
  ReportPdu pdu;
  ASSERT_TRUE(receive(reports, pdu));
  ++pdu.reports;
  pdu.report.condition = ktpg::Condition::kFault;
  pdu.arrivals.at(pdu.arrival_count++) = {.place = 0, .arrived_s = 1.8e9};  // Unix time, by mistake.
  reports.write(std::as_bytes(std::span(&pdu, 1)));                         // Under its old checksum.
  ASSERT_TRUE(eventually([&] { return summary()["counters"]["bad_reports"] == 1; }));
  EXPECT_NE(status("b")["activity"], "fault");
  send(reports, pdu);
  ASSERT_TRUE(becomes("b", "fault"));
  EXPECT_THAT(fleet({"why", "b"}), HasSubstr("reports a fault"));
  EXPECT_EQ(call({{"request", "history"}, {"from_s", 1e9}})["arrivals"], json::array());
}

TEST_F(ServiceTest, MistakesAreRefusedByName) {
  configure("clock = 'virtual'\nmax_robots = 2");
  expect_failure({"status"}, 1, "no service listens");
  start_service();
  expect_failure({"goto", "c", "1,1"}, 2, "no robot named 'c'");
  expect_failure({"goto", "a", "9,9"}, 2, "'9,9' is not a free place");
  expect_failure({"hold"}, 2, "--all");
  expect_failure({"wait", "99"}, 2, "no task 99");
  expect_failure({"add", "c", "3,3"}, 2, "service.max_robots");
  expect_failure({"submit", write("plan.txt", "Agent 0: (0,0)->(0,\n")}, 2, "plan.txt:1");
}

TEST_F(ServiceTest, ARepeatedRequestTakesEffectOnceEvenAcrossARestart) {
  start_service();
  const json request{{"request", "goto"}, {"robot", "a"}, {"place", "3,0"}, {"id", "order-1"}};
  const json first = call(request);
  ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));
  EXPECT_EQ(call(request), first);
  EXPECT_NE(call({{"request", "goto"}, {"robot", "a"}, {"place", "3,0"}}), first);
}

TEST_F(ServiceTest, AnIdThatIsReusedWithOtherContentIsRefusedEvenAcrossARestart) {
  start_service();
  const json request{{"request", "goto"}, {"robot", "a"}, {"place", "3,0"}, {"dwell_s", 1}, {"id", "order-1"}};
  const json first = call(request);
  ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));
  const auto is_refused = testing::ThrowsMessage<ktpg::InputError>(HasSubstr("used by a request with other content"));
  json changed = request;
  changed["place"] = "4,0";
  EXPECT_THAT([&] { call(changed); }, is_refused);
  EXPECT_THAT([&] { call({{"request", "hold"}, {"robot", "a"}, {"id", "order-1"}}); }, is_refused);
  json renotated = request;
  renotated["dwell_s"] = 1.0;
  EXPECT_EQ(call(renotated), first);

  const control::Client client({.run_dir = run_dir});
  const json submit{{"request", "submit"}, {"id", "plan-1"}};
  client.call(submit, "Agent 0: (3,6)->(3,7)->\n");
  EXPECT_THAT([&] { client.call(submit, "Agent 0: (3,7)->(3,6)->\n"); }, is_refused);
}

TEST_F(ServiceTest, AStoppedRegionIsShownLoggedAndCountedAsAnAlarm) {
  configure("clock = 'wall'");
  start_service();
  fleet({"goto", "a", "7,0", "--dwell", "1000"});
  ASSERT_TRUE(becomes("a", "driving"));
  ASSERT_EQ(run("hako-cmd", {"stop", "--wait"}).code, 0);
  EXPECT_THAT(fleet({"status"}),
              testing::ContainsRegex("^HALTED \\(alarm 'stopped'\\).*\na +stopped \\(alarm\\) .* unknown "));
  EXPECT_THAT(fleet({"why", "a"}), HasSubstr("hako-cmd start"));
  EXPECT_EQ(summary()["fleet_alarms"][0]["kind"], "stopped");
  EXPECT_THAT(master_->err(), HasSubstr("alarm 'stopped' raised"));
  ASSERT_EQ(run("hako-cmd", {"start", "--wait"}).code, 0);
  EXPECT_EQ(summary()["fleet_alarms"], json::array());
  EXPECT_THAT(master_->err(), HasSubstr("alarm 'stopped' cleared"));
  EXPECT_TRUE(becomes("a", "dwelling"));
}

TEST_F(ServiceTest, RemovedNamesUseUpNeitherMaxRobotsNorTheRegion) {
  configure("clock = 'wall'\nmax_robots = 3", kQuickRobots);
  start_service();
  // The region of three robots has channels for 178 names.
  for (int index = 0; index < 200; ++index) {
    const std::string name = fmt::format("guest-{}", index);
    call({{"request", "add"}, {"robot", name}, {"place", "5,3"}});
    ASSERT_TRUE(eventually([&] {
      try {
        return hako::Inspector(run_dir).real_id(name, SetupPdu::kChannel).has_value();
      } catch (const hako::Error&) {
        return false;  // The region is being replaced.
      }
    }));
    call({{"request", "remove"}, {"robot", name}});
  }
  start_agent("c");
  fleet({"add", "c", "5,3"});
  fleet({"goto", "c", "5,0", "--wait"});
  fleet({"goto", "a", "3,0", "--wait"});
  expect_failure({"add", "guest-0", "7,3"}, 2, "service.max_robots");
}

TEST_F(ServiceTest, TheLastArrivalOfARemovedRobotOutlastsAKilledPlanner) {
  configure("clock = 'wall'", kQuickRobots);
  start_service();
  for (const std::string robot : {"a", "b"}) {
    const std::string place = robot == "a" ? "3,0" : "3,2";
    call({{"request", "goto"}, {"robot", robot}, {"place", place}});
    ASSERT_TRUE(eventually([&] { return status(robot)["place"] == place; }));
    const json last = status(robot);
    call({{"request", "remove"}, {"robot", robot}});
    ASSERT_TRUE(signal(kPlannerAsset, SIGKILL));
    const json arrivals = call({{"request", "history"}})["arrivals"];
    EXPECT_TRUE(std::ranges::any_of(arrivals, [&](const json& row) {
      return row[0] == last["id"] && row[1] == last["place_id"];
    })) << robot;
  }
}

TEST_F(ServiceTest, TheHistoryTellsWorkFromRestAndRemoval) {
  start_service();
  fleet({"goto", "a", "2,0", "--dwell", "50", "--wait"});
  const double arrived_s = status("a")["arrived_s"];
  fleet({"remove", "a"});
  std::vector<json> transitions;
  ASSERT_TRUE(eventually([&] {
    transitions = call({{"request", "history"}})["transitions"].get<std::vector<json>>();
    std::erase_if(transitions, [](const json& transition) { return transition[0] != 0; });
    return transitions.back()[2] == "removed";
  }));
  ASSERT_EQ(transitions.size(), 4);
  EXPECT_EQ(transitions[1][2], "working");
  EXPECT_EQ(transitions[2][2], "resting");
  EXPECT_NEAR(transitions[2][1], arrived_s, 1e-3);
  EXPECT_NEAR(transitions[3][1], arrived_s + 50, 2);
}

TEST_F(ServiceTest, WorkHoldsAndTimeSurviveARestartOfTheService) {
  start_service();
  fleet({"goto", "b", "7,3", "--wait"});
  fleet({"hold", "a"});
  fleet({"goto", "a", "7,0"});
  const double before_s = status("b")["arrived_s"];
  stop_master();
  EXPECT_EQ(std::vector(fs::directory_iterator(run_dir), {}),
            std::vector{fs::directory_entry(run_dir / "journal.marker")});

  start_master();
  ASSERT_TRUE(becomes("a", "held"));
  EXPECT_GE(summary()["time_s"], before_s);
  fleet({"resume", "a"});
  fleet({"wait"});
  EXPECT_EQ(status("a")["place"], "7,0");
}

TEST_F(ServiceTest, ARobotThatIsNotWhereItCanBeStaysPutAndIsNamed) {
  start_service();
  fleet({"goto", "a", "7,0", "--wait"});
  fleet({"goto", "b", "1,2", "--wait"});
  stop_master();
  agents_.clear();
  fs::remove(state_dir / "robots/0.body");  // As if somebody had carried it back to its start.
  start_service();
  ASSERT_TRUE(becomes("a", "misplaced"));
  EXPECT_THAT(fleet({"status"}), testing::ContainsRegex("\na +misplaced \\(alarm\\)"));
}

TEST_F(ServiceTest, CarriesOnWhenItsRunDirectoryIsWiped) {
  start_service();
  std::error_code recreated_meanwhile;
  fs::remove_all(run_dir, recreated_meanwhile);
  ASSERT_TRUE(eventually([&] { return summary()["generation"] > 1; }));
  fleet({"goto", "a", "7,0", "--wait"});
}

TEST_F(ServiceTest, RestartsAPlannerThatHangs) {
  configure("clock = 'virtual'\nplanner_timeout_s = 3");
  start_service();
  ASSERT_TRUE(signal(kPlannerAsset, SIGSTOP));
  fleet({"goto", "a", "7,0", "--wait"});
  EXPECT_THAT(master_->err(), HasSubstr("the planner has hung"));
}

TEST_F(ServiceTest, CheckOnlyModeNamesTheLineAndChangesNothing) {
  configure();
  EXPECT_EQ(run("hako-master", master_arguments() + Words{"--check"}).out,
            "the configuration is valid: 32 places, 2 robots with a start\n");
  configure("clokc = 'wall'");
  const Result result = run("hako-master", master_arguments() + Words{"--check"});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("fleet.toml:4"));
  EXPECT_FALSE(fs::exists(state_dir) || fs::exists(run_dir));
}

TEST_F(ServiceTest, TellsItsServiceManagerOfReadinessHealthAndShutdown) {
  const FileDescriptor manager(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path("notify").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(::bind(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const auto hears = [&](std::string_view wanted) {
    return eventually([&] {
      std::array<char, 512> message{};
      return ::recv(manager.get(), message.data(), message.size() - 1, MSG_DONTWAIT) > 0 &&
             std::string_view(message.data()).starts_with(wanted);
    });
  };
  configure();
  const Words managed{"NOTIFY_SOCKET=" + path("notify"), "WATCHDOG_USEC=300000"};
  start_master(managed);
  ASSERT_TRUE(hears("READY=1"));
  EXPECT_NE(pid_of(kPlannerAsset), 0);
  EXPECT_TRUE(hears("WATCHDOG=1") && hears("WATCHDOG=1"));
  master_->signal(SIGTERM);
  EXPECT_TRUE(hears("STOPPING=1"));
  EXPECT_EQ(master_->wait(), 0);

  const auto agent = start("hako-agent", directories() + Words{"a"}, managed);
  ASSERT_TRUE(hears("READY=1"));
  EXPECT_TRUE(hears("WATCHDOG=1") && hears("WATCHDOG=1")) << "with no master";
  start_master();
  ASSERT_TRUE(eventually([&] { return hears("WATCHDOG=1") && pid_of(agent_asset("a")) != 0; }));
  for (char stale = 0; ::recv(manager.get(), &stale, 1, MSG_DONTWAIT) > 0;) continue;
  EXPECT_TRUE(hears("WATCHDOG=1") && hears("WATCHDOG=1")) << "while idle";
  agent->signal(SIGTERM);
  EXPECT_TRUE(hears("STOPPING=1"));
  EXPECT_EQ(agent->wait(), 0);
}
}  // namespace
}  // namespace hakofleet::test
