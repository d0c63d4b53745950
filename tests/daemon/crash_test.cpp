// SIGKILL at random moments, in fleets of 100 robots. HAKOFLEET_KILLS sets how many in each test; the long form is 200.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "agents/simulated.hpp"
#include "daemon/harness.hpp"
#include "ktpg/model/random.hpp"
#include "ktpg/readers/read.hpp"
#include "libktpg/support/judge.hpp"

namespace hakofleet::test {
namespace {
constexpr int kBlocks = 5;
constexpr int kLanes = 10;
constexpr std::uint32_t kRobots = 2 * kBlocks * kLanes;

int kills_wanted() {
  const char* const given = std::getenv("HAKOFLEET_KILLS");
  return given != nullptr ? std::max(6, std::atoi(given)) : 12;
}

class CrashTest : public testing::TestWithParam<std::string>, public Workspace {
 protected:
  [[nodiscard]] std::unique_ptr<Process> start_run(const Words& more = {}) {
    return start("hako-fleet",
                 Words{"run", plan_, "--map", map_, "--config", config_, "--clock", GetParam(), "--json"} +
                     directories() + more);
  }

  /// Under the virtual clock a whole run takes a fraction of a second.
  void pause() {
    std::this_thread::sleep_for(std::chrono::microseconds(random_.below(GetParam() == "wall" ? 150'000 : 15'000)));
  }

  [[nodiscard]] bool has_started() const {
    try {
      return hako::Inspector(run_dir).master().state == hako::State::kRunning;
    } catch (const hako::Error&) {
      return false;
    }
  }

  /// Whether the process that it chose was there to be killed.
  bool kill_one() {
    const std::uint32_t kind = random_.below(3);
    const std::string agent = agent_asset(std::to_string(random_.below(kRobots)));
    return signal(kind == 0 ? "master" : kind == 1 ? std::string(kPlannerAsset) : agent, SIGKILL);
  }

  /// Every child dies with the run.
  void kill_everything(std::unique_ptr<Process>& process) {
    process.reset();
    ASSERT_TRUE(eventually([&] {
      try {
        const hako::Inspector region(run_dir);
        return !region.master().alive && std::ranges::none_of(region.assets(), &hako::AssetInfo::alive);
      } catch (const hako::Error&) {
        return true;
      }
    }));
    fs::remove_all(run_dir);
  }

  /// The robots' own account, checked by code that the planner does not share.
  /// A removed robot gets a last row that takes it off the floor.
  [[nodiscard]] ktpg::Trace read_checked_trace(const std::map<ktpg::RobotId, double>& removal_times_s = {}) const {
    ktpg::Trace trace;
    for (ktpg::RobotId robot = 0; robot < kRobots; ++robot) {
      const auto& rows = trace.emplace_back(read_simulated_trace(state_dir, robot));
      for (std::size_t index = 1; index < rows.size(); ++index) {
        const ktpg::Point step = rows[index].position - rows[index - 1].position;
        EXPECT_EQ(std::abs(step.x) + std::abs(step.y), 1) << "robot " << robot << " jumps in row " << index;
      }
    }
    for (const auto& [robot, time_s] : removal_times_s) {
      trace[robot].back().depart_s = time_s;
      trace[robot].push_back({.arrive_s = time_s, .place = ktpg::kNone - robot});
    }
    EXPECT_EQ(ktpg::test::find_overlap(trace), "");
    return trace;
  }

  void expect_success(Process& process) {
    ASSERT_EQ(process.wait(), 0) << process.out() << process.err();
    const ktpg::Trace trace = read_checked_trace();
    for (ktpg::RobotId robot = 0; robot < kRobots; ++robot) {
      EXPECT_TRUE(std::ranges::equal(trace[robot], parsed_plan_.robots[robot].visits, {}, &ktpg::TraceRow::place,
                                     &ktpg::Visit::place))
          << "robot " << robot << " did not drive its route";
    }
    fs::remove_all(state_dir);
  }

  std::string plan_ = write("plan.txt", crossing_plan(kBlocks, kLanes));
  std::string map_ = write("floor.map", open_floor(kBlocks* crossing_size(kLanes), crossing_size(kLanes)));
  ktpg::Plan parsed_plan_ = ktpg::read_plan({plan_}, {.layout = ktpg::read_layout({map_})});
  std::string config_ = write("quick.toml", kQuickRobots);
  int seed_ = testing::UnitTest::GetInstance()->random_seed();
  testing::ScopedTrace seed_trace_{__FILE__, __LINE__, fmt::format("--gtest_random_seed={}", seed_)};
  ktpg::Random random_{static_cast<std::uint64_t>(seed_), 0};
};

TEST_P(CrashTest, EveryRobotArrivesWithoutConflictWhateverIsKilled) {
  for (int kills = 0; kills < kills_wanted() && !HasFailure();) {
    const auto process = start_run();
    ASSERT_TRUE(eventually([&] { return has_started() || !process->is_running(); }));
    for (; process->is_running() && kills < kills_wanted(); pause()) kills += kill_one() ? 1 : 0;
    expect_success(*process);
  }
}

TEST_P(CrashTest, ARunResumesAfterEverythingIsKilledAndItsRunDirectoryWiped) {
  for (int kills = 0; kills < kills_wanted() / 6 && !HasFailure();) {
    auto process = start_run();
    while (kills < kills_wanted() / 6) {
      ASSERT_TRUE(eventually([&] { return has_started() || !process->is_running(); }));
      for (int count = 0; count < 4; ++count) pause();
      if (!process->is_running()) break;
      kill_everything(process);
      ++kills;
      process = start_run();
    }
    expect_success(*process);
  }
}

TEST_P(CrashTest, NoAcknowledgedGoalIsLostOrDoneTwice) {
  auto process = start_run({"--stay"});
  std::vector<std::pair<ktpg::RobotId, ktpg::PlaceId>> goals;
  std::vector<std::uint64_t> tasks;
  for (int kills = 0; kills < kills_wanted(); ++kills) {
    // The kill races with the request.
    const ktpg::RobotId robot = random_.below(kRobots);
    const ktpg::PlaceId block = robot / (2 * kLanes) * crossing_size(kLanes);
    const std::string place =
        fmt::format("{},{}", block + random_.below(crossing_size(kLanes)), random_.below(crossing_size(kLanes)));
    std::jthread killer([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(random_.below(2000)));
      eventually([&] { return kill_one(); });
    });
    tasks.push_back(call({{"request", "goto"}, {"robot", std::to_string(robot)}, {"place", place}})["task"]);
    goals.emplace_back(robot, *parsed_plan_.layout->find_place(place));
    killer.join();
    pause();
    if (kills % 25 != 6) continue;
    kill_everything(process);
    process = start_run({"--stay"});
  }
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; }, 20ms)) << run("hako-fleet", {"status"}).out;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    EXPECT_EQ(tasks[index], index + 2);
    EXPECT_EQ(call({{"request", "task"}, {"task", tasks[index]}})["state"], "done");
  }
  process->signal(SIGINT);
  process->wait();

  const ktpg::Trace trace = read_checked_trace();
  for (const auto& [robot, place] : goals) {
    EXPECT_NE(std::ranges::count(trace[robot], place, &ktpg::TraceRow::place), 0) << "robot " << robot;
  }
}

TEST_P(CrashTest, ARobotRemovedJustBeforeAKillKeepsItsHistoryAndCausesNoConflict) {
  auto process = start_run({"--stay"});
  ASSERT_TRUE(hears_from(kRobots));
  std::map<ktpg::RobotId, double> removal_times_s;
  for (int kills = 0; kills < std::min<int>(kills_wanted() / 2, kRobots / 2); ++kills) {
    const ktpg::RobotId robot = 7 * static_cast<ktpg::RobotId>(kills) % kRobots;
    const std::string name = std::to_string(robot);
    call({{"request", "hold"}, {"robot", name}});
    ASSERT_TRUE(eventually([&] {
      const json state = status(name);
      return state["activity"] == "held" && state["authority"] == state["waypoint"];
    }));
    removal_times_s[robot] = summary()["time_s"];
    call({{"request", "remove"}, {"robot", name}});
    ASSERT_TRUE(eventually([&] { return signal(kPlannerAsset, SIGKILL); }));
    pause();
  }
  ASSERT_TRUE(eventually([&] { return summary()["finished"] == true; }, 20ms)) << run("hako-fleet", {"status"}).out;
  std::map<ktpg::RobotId, std::set<ktpg::PlaceId>> recorded_places;
  for (json page = 0U; !page.is_null();) {
    const json reply = call({{"request", "history"}, {"page", page}});
    for (const json& arrival : reply["arrivals"]) recorded_places[arrival[0]].insert(arrival[1].get<ktpg::PlaceId>());
    page = reply["next_page"];
  }
  process->signal(SIGINT);
  process->wait();

  const ktpg::Trace trace = read_checked_trace(removal_times_s);
  for (const auto& [robot, time_s] : removal_times_s) {
    EXPECT_THAT(recorded_places[robot], testing::Contains(trace[robot].end()[-2].place)) << "robot " << robot;
  }
}

INSTANTIATE_TEST_SUITE_P(Clock, CrashTest, testing::Values("virtual", "wall"),
                         [](const auto& clock) { return clock.param; });
}  // namespace
}  // namespace hakofleet::test
