#include "libhako/support.hpp"

namespace hako::test {
namespace {
using LifeCycle = RegionTest;

TEST_F(LifeCycle, EachCommandCompletesWhenEveryAssetHasAcknowledged) {
  Master master(master_options());
  Asset first(named("first"));
  Asset second(named("second"));
  const Asset observer(named("observer", Timing::kObserver));
  struct Step {
    Command command;
    Wake event;
    State during, after;
  };
  for (const Step& step : {Step{Command::kStart, Wake::kStart, State::kRunnable, State::kRunning},
                           Step{Command::kStop, Wake::kStop, State::kStopping, State::kStopped},
                           Step{Command::kReset, Wake::kReset, State::kResetting, State::kStopped}}) {
    master.command(step.command);
    ASSERT_EQ(first.wait_until(kNever), step.event);
    ASSERT_EQ(second.wait_until(kNever), step.event);
    EXPECT_EQ(first.wait_until(kNever, 2ms), Wake::kTimeout);
    EXPECT_EQ(master.state(), step.during);
    EXPECT_EQ(asset_info("first").event, std::nullopt);
    EXPECT_EQ(asset_info("second").event, step.command);
    ASSERT_EQ(second.wait_for_state(step.after, kPatience), Wake::kDue);
  }
}

TEST_F(LifeCycle, CommandInTheWrongStateIsRefused) {
  Master master(master_options());
  EXPECT_THAT([&] { master.command(Command::kStop); }, Refuses(Errc::kRefused, "the state is stopped"));
  master.command(Command::kStart);
  ASSERT_TRUE(master.wait_for_state(State::kRunning, kPatience));
  EXPECT_THAT([&] { master.command(Command::kStart); }, Refuses(Errc::kRefused, "the state is running"));
  EXPECT_THAT([&] { master.command(Command::kReset); }, Refuses(Errc::kRefused, "must be stopped"));
  EXPECT_EQ(master.state(), State::kRunning);
}

TEST_F(LifeCycle, ResetZeroesTimeValuesAndVersionsAndDropsEvents) {
  Master master(master_options());
  Asset asset(named("a"));
  Channel channel = asset.create_channel({.robot = "r", .size = 8});
  ReceiveEvent event(channel);
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 500), Wake::kDue);
  put(channel, 1);
  get(channel);
  for (const Command command : {Command::kStop, Command::kReset}) {
    master.command(command);
    asset.wait_until(kNever);
    ASSERT_EQ(asset.wait_for_state(State::kStopped, kPatience), Wake::kDue);
  }
  EXPECT_EQ(asset.now(), 0);
  EXPECT_EQ(asset.own_time(), 0);
  EXPECT_FALSE(channel.dirty());
  EXPECT_EQ(Inspector(dir).channel(0)->version, 0);
  EXPECT_TRUE(event.dropped());
  put(channel, 2);
  EXPECT_TRUE(channel.dirty()) << "the same version as before the reset, but a new value";
  EXPECT_FALSE(event.take());
  EXPECT_EQ(ReceiveEvent(channel).id(), 0);

  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 30), Wake::kDue);
  EXPECT_EQ(asset.now(), 30);
}

TEST_F(LifeCycle, SilentAssetIsRemovedAndTheOthersAreToldOfTheError) {
  MasterOptions options = master_options();
  options.asset_timeout = 1ms;
  Master master(options);
  Asset silent(named("silent"));
  Asset other(named("other"));
  master.command(Command::kStart);
  ASSERT_TRUE(master.wait_for_state(State::kError, kPatience));
  EXPECT_EQ(other.wait_until(kNever), Wake::kError);
  EXPECT_EQ(silent.wait_until(kNever), Wake::kClosed);
  EXPECT_EQ(master.asset_count(), 1);
  EXPECT_THAT(Inspector(dir).log().back().text, HasSubstr("'silent' did not acknowledge start"));
  master.command(Command::kReset);
  EXPECT_EQ(master.state(), State::kStopped);
}

TEST_F(LifeCycle, NameIsTakenOnlyWhileItsAssetIsAttached) {
  const Master master(master_options());
  {
    const Asset first(named("a"));
    EXPECT_THAT([&] { Asset(named("a")); }, Refuses(Errc::kNameTaken, "'a'", "another name"));
  }
  EXPECT_FALSE(Asset(named("a")).replaces_dead_asset());
}

TEST_F(LifeCycle, LogRingKeepsTheLatestRecordsInOrder) {
  const Master master(master_options());
  Asset asset(named("a"));
  for (int number = 0; number < 40; ++number) asset.log(LogLevel::kWarning, std::to_string(number));
  asset.log(LogLevel::kInfo, std::string(300, 'x'));
  const Inspector inspector(dir);
  const std::vector<LogRecord> records = inspector.log();
  ASSERT_EQ(records.size(), kSmall.log_entries);
  EXPECT_EQ(records.front().text, "25");
  EXPECT_EQ(records.front().source, "a");
  EXPECT_EQ(records.front().level, LogLevel::kWarning);
  EXPECT_EQ(records.back().text, std::string(200, 'x'));
  EXPECT_EQ(inspector.log(records.back().sequence).size(), 1);
}

}  // namespace
}  // namespace hako::test
