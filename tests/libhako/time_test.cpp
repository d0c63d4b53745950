#include <deque>

#include "libhako/support.hpp"

namespace hako::test {
namespace {
using Time = RegionTest;

TEST_F(Time, VirtualTimeJumpsToTheNextDueTime) {
  Master master(master_options());
  Asset asset(named("a"));
  master.command(Command::kStart);
  for (const Micros due : {Micros{0}, Micros{7}, Micros{86'400'000'000}}) {
    ASSERT_EQ(next_work(asset, due), Wake::kDue);
    EXPECT_EQ(asset.now(), due);
  }
}

TEST_F(Time, LateAssetSeesEveryReportOfAnInstantAndItsAnswersArriveInThatInstant) {
  constexpr std::uint32_t kRobots = 70;
  constexpr Micros kEnd = 300;
  Master master(master_options());
  AssetOptions late = named("planner");
  late.phase = Phase::kLate;
  Asset planner(late);
  constexpr std::uint32_t kActive = 24;
  std::deque<Asset> robots;
  std::vector<Channel> reports;
  std::vector<Channel> answers;
  // The active robots straddle two of the clock's groups of 64.
  for (std::uint32_t robot = 0; robot < kRobots; ++robot) robots.emplace_back(named(std::to_string(robot)));
  while (robots.size() > kActive) robots.pop_front();
  for (std::uint32_t robot = 0; robot < kActive; ++robot) {
    reports.push_back(planner.create_channel({.robot = std::to_string(robot), .logical_id = 0, .size = 8}));
    answers.push_back(planner.create_channel({.robot = std::to_string(robot), .logical_id = 1, .size = 8}));
    ASSERT_EQ(planner.watch(reports.back()), robot);
  }
  const auto period = [](std::uint32_t robot) { return Micros{3} + robot; };
  std::vector<std::jthread> threads;
  for (std::uint32_t robot = 0; robot < kActive; ++robot) {
    threads.emplace_back([&, robot] {
      Asset& asset = robots[robot];
      Channel report = *asset.find_channel(std::to_string(robot), 0);
      Channel answer = *asset.find_channel(std::to_string(robot), 1);
      asset.watch(answer);
      for (Micros due = period(robot); due <= kEnd; due += period(robot)) {
        ASSERT_EQ(next_work(asset, due), Wake::kDue);
        ASSERT_EQ(asset.now(), due);
        put(report, due);
        ASSERT_EQ(next_work(asset, kNever), Wake::kChanged);
        ASSERT_EQ(asset.now(), due);
        ASSERT_EQ(get(answer), -due);
      }
      EXPECT_EQ(next_work(asset, kNever), Wake::kInterrupted);
    });
  }
  master.command(Command::kStart);

  for (Micros now = 1; now <= kEnd; ++now) {
    std::vector<std::uint32_t> expected;
    for (std::uint32_t robot = 0; robot < kActive; ++robot) {
      if (now % period(robot) == 0) expected.push_back(robot);
    }
    if (expected.empty()) continue;
    ASSERT_EQ(next_work(planner, kEnd + 1), Wake::kChanged);
    ASSERT_EQ(planner.now(), now);
    ASSERT_THAT(std::vector(planner.changed().begin(), planner.changed().end()), testing::ContainerEq(expected));
    for (const std::uint32_t robot : expected) put(answers[robot], -get(reports[robot]));
  }
  EXPECT_EQ(next_work(planner, kEnd + 1), Wake::kDue);
  for (Asset& robot : robots) robot.interrupt();
}

TEST_F(Time, HeldTimeDoesNotAdvanceUntilItIsReleased) {
  Master master(master_options());
  Asset asset(named("a"));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 10), Wake::kDue);
  master.hold_time(true);
  EXPECT_EQ(asset.wait_until(20, 5ms), Wake::kTimeout);
  EXPECT_EQ(master.now(), 10);
  master.hold_time(false);
  EXPECT_EQ(next_work(asset, 20), Wake::kDue);
}

TEST_F(Time, RunningAssetHoldsVirtualTimeAndIsNamed) {
  Master master(master_options());
  Asset patient(named("patient"));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(patient, 5), Wake::kDue);
  {
    const Asset busy(named("busy"));
    EXPECT_EQ(patient.wait_until(9, 5ms), Wake::kTimeout);
    EXPECT_TRUE(asset_info("busy").holds_time);
    EXPECT_EQ(master.now(), 5);
  }
  EXPECT_EQ(next_work(patient, 9), Wake::kDue);
}

TEST_F(Time, WriteFromOutsideWakesAnAssetWhenNothingIsDue) {
  Master master(master_options());
  Asset asset(named("a"));
  asset.watch(asset.create_channel({.robot = "r", .size = 8}));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 5), Wake::kDue);
  const std::jthread outsider([&] {
    ASSERT_TRUE(eventually([&] { return !asset_info("a").holds_time; }));
    Channel channel = *Client(dir).find_channel("r", 0);
    put(channel, 1);
  });
  EXPECT_EQ(next_work(asset, kNever), Wake::kChanged);
  EXPECT_EQ(asset.now(), 5);
}

TEST_F(Time, WorldTimeRunsUpToMaxDelayAheadOfASteppedAsset) {
  MasterOptions options = master_options();
  options.delta_us = 10;
  options.max_delay_us = 95;
  Master master(options);
  Asset asset(named("a", Timing::kStepped));
  master.command(Command::kStart);
  for (Micros own = 0; own < 100; own += 20) {
    ASSERT_EQ(next_work(asset, own + 20), Wake::kDue);
    // The first multiple of delta that is max_delay ahead of the time published by that wait.
    ASSERT_TRUE(eventually([&] { return asset.now() >= own + 100; }));
    EXPECT_EQ(asset.now(), own + 100);
    EXPECT_EQ(asset.min_asset_time(), own);
    EXPECT_EQ(asset.own_time(), own + 20);
  }
  EXPECT_EQ(next_work(asset, 5000), Wake::kDue) << "a step longer than max_delay";
}

TEST_F(Time, AssetDrivenModeHoldsTimeUntilEveryAssetIsSynced) {
  Master master(master_options());
  Asset slow(named("slow", Timing::kStepped));
  Asset eager(named("eager", Timing::kStepped));
  master.command(Command::kStart);
  ASSERT_EQ(slow.wait_for_state(State::kRunning), Wake::kStart);
  ASSERT_EQ(eager.wait_until(1000), Wake::kStart);
  eager.wait_until(1000, 0us);
  ASSERT_EQ(slow.wait_for_state(State::kRunning), Wake::kDue);

  EXPECT_EQ(eager.wait_until(1000, 5ms), Wake::kTimeout);
  EXPECT_TRUE(Inspector(dir).master().asset_driven);
  EXPECT_TRUE(asset_info("slow").holds_time);
  slow.mark_synced();
  EXPECT_EQ(next_work(eager, 1000), Wake::kDue);
  EXPECT_FALSE(Inspector(dir).master().asset_driven);
}

TEST_F(Time, WallClockWaitsForNobodyAndStandsStillWhenStopped) {
  MasterOptions options = master_options(Clock::kWall);
  options.start_time_us = 5'000'000;
  Master master(options);
  Asset asset(named("a"));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 0), Wake::kDue);
  {
    const Asset never_waits(named("b"));
    const Micros due = asset.now() + 3000;
    EXPECT_GT(due, 5'000'000);
    ASSERT_EQ(next_work(asset, due), Wake::kDue);
    EXPECT_GE(asset.now(), due);
  }
  master.command(Command::kStop);
  ASSERT_EQ(asset.wait_until(kNever), Wake::kStop);
  ASSERT_EQ(asset.wait_for_state(State::kStopped), Wake::kDue);
  const Micros stopped_at = asset.now();
  EXPECT_EQ(asset.wait_until(stopped_at + 1, 3ms), Wake::kTimeout);
  EXPECT_EQ(asset.now(), stopped_at);
}

}  // namespace
}  // namespace hako::test
