// What a process that is killed or stopped between two particular stores leaves behind, set up by hand because random
// blows seldom land there.
#include "channel/directory.hpp"
#include "libhako/support.hpp"
#include "time/world_clock.hpp"

namespace hako::test {
namespace {

constexpr detail::Token kDeadToken = 1'000'000;

class Leftover : public RegionTest {
 protected:
  [[nodiscard]] std::shared_ptr<detail::Region> open_region() const {
    return detail::Region::open(dir, detail::Region::Access::kReadWrite);
  }
};

TEST_F(Leftover, RemovedAssetThatLivesOnGetsNoMoreTurnsFromItsWatches) {
  Master master(master_options());
  Asset writer(named("writer"));
  Channel channel = writer.create_channel({.robot = "r", .size = 8});
  master.command(Command::kStart);
  ASSERT_EQ(next_work(writer, 1), Wake::kDue);
  Asset stuck(named("stuck"));
  stuck.watch(*stuck.find_channel("r", 0));
  ASSERT_TRUE(master.remove_asset("stuck"));
  put(channel, 1);
  ASSERT_EQ(next_work(writer, 2), Wake::kDue);

  // Each turn that it got would hold time until the master's next round.
  put(channel, 2);
  EXPECT_EQ(open_region()->groups[0].ready.load(), 0U);
}

TEST_F(Leftover, TurnMeantForASlotsEarlierOwnerDoesNotHoldTime) {
  Master master(master_options());
  Asset asset(named("a"));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 1), Wake::kDue);
  const Asset observer(named("observer", Timing::kObserver));

  // A writer goes on that was stopped just after it found the earlier owner's watch.
  detail::WorldClock(*open_region()).set_ready(asset_info("observer").id, true);
  EXPECT_EQ(next_work(asset, 2), Wake::kDue);
}

TEST_F(Leftover, AssetThatHoldsTimeAndDiedWhileJoiningCanBeRemoved) {
  Master master(master_options());
  Asset asset(named("a"));
  master.command(Command::kStart);
  ASSERT_EQ(next_work(asset, 1), Wake::kDue);
  AssetOptions holding = named("holder");
  holding.hold_when_dead = true;
  const Asset holder(holding);

  // Its replacement claims the slot, and dies.
  const auto region = open_region();
  detail::Word64& owner = region->owners[asset_info("holder").id];
  owner.store(detail::with_token(kDeadToken, detail::detail_of(owner.load())));
  ASSERT_TRUE(master.remove_asset("holder"));
  EXPECT_EQ(next_work(asset, 2), Wake::kDue);
}

TEST_F(Leftover, DeadWritersLastValueIsAnnouncedThoughTheNextWriterDropsItsLoan) {
  Child master(serve(master_options()));
  Asset watcher(named("watcher", Timing::kObserver));
  Channel channel = watcher.create_channel({.robot = "r", .size = 8});
  watcher.watch(channel);
  master.stop();

  const auto region = open_region();
  const detail::Buffers buffers = *detail::channel_buffers(*region, channel.id());
  buffers.control().writer.store(kDeadToken);
  buffers.publish(buffers.begin_write(), 8);
  ASSERT_TRUE(channel.loan().has_value());
  EXPECT_EQ(watcher.wait_until(kNever, 0us), Wake::kChanged);
}

}  // namespace
}  // namespace hako::test
