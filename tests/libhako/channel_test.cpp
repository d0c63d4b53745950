#include "libhako/support.hpp"

namespace hako::test {
namespace {
using testing::ElementsAre;

class Channels : public RegionTest {
 protected:
  Channel make(std::int32_t logical_id, std::uint32_t loans = 0) {
    return client.create_channel({.robot = "r", .logical_id = logical_id, .size = 8, .loans = loans});
  }
  Master master{master_options()};
  Client client{dir};
};

std::span<const std::byte> bytes(std::string_view text) { return std::as_bytes(std::span(text)); }
std::string_view text(std::span<const std::byte> value) {
  return {reinterpret_cast<const char*>(value.data()), value.size()};
}
std::string read_text(Channel& channel) {
  std::string value(channel.size(), 0);
  value.resize(channel.read(std::as_writable_bytes(std::span(value))).size);
  return value;
}

TEST_F(Channels, HoldTheLatestValueAndEachHandleKnowsWhetherItHasReadIt) {
  Channel writer = make(0);
  Channel reader = *Client(dir).find_channel("r", 0);
  EXPECT_FALSE(reader.dirty());
  EXPECT_EQ(read_text(reader), "");
  writer.write(bytes("first"));
  writer.write(bytes("two"));
  EXPECT_TRUE(reader.dirty());
  EXPECT_EQ(read_text(reader), "two");
  EXPECT_FALSE(reader.dirty());
  EXPECT_TRUE(writer.dirty());
  const Sample sample = reader.read({});
  EXPECT_EQ(sample.version, 2);
  EXPECT_EQ(sample.size, 3);
}

TEST_F(Channels, PrefixWriteKeepsTheRest) {
  Channel channel = make(0);
  channel.write(bytes("abcdef"));
  channel.write_prefix(bytes("XY"));
  channel.write_prefix(bytes("Z"));
  EXPECT_EQ(read_text(channel), "ZYcdef");
}

TEST_F(Channels, RealIdsCountInOrderOfCreationEvenWhenCreatorsRace) {
  {
    std::vector<std::jthread> creators(4);
    for (std::jthread& creator : creators) {
      creator = std::jthread([&] {
        Client own(dir);
        for (int id = 0; id < 40; ++id) own.create_channel({.robot = "r", .logical_id = 100 - id, .size = 8});
      });
    }
  }
  ASSERT_EQ(Inspector(dir).channels().size(), 40);
  for (int id = 1; id < 40; ++id)
    EXPECT_GT(client.find_channel("r", 100 - id)->id(), client.find_channel("r", 101 - id)->id());
  EXPECT_EQ(client.find_channel("r", 100)->id(), 0);
  EXPECT_FALSE(client.find_channel("s", 100));
  EXPECT_FALSE(client.find_channel(4'000'000));
}

TEST_F(Channels, BadDeclarationsAndValuesAreRefused) {
  Channel channel = make(0);
  put(channel, 7);
  EXPECT_THAT([&] { channel.write(bytes("nine bytes")); }, Refuses(Errc::kInvalidArgument, "holds 8 bytes"));
  EXPECT_THAT([&] { channel.loan()->publish(9); }, Refuses(Errc::kInvalidArgument, "holds 8 bytes"));
  EXPECT_THAT([&] { client.create_channel({.robot = "r", .size = 9}); },
              Refuses(Errc::kRefused, "exists with 8 bytes"));
  EXPECT_THAT([&] { client.create_channel({.robot = "s"}); }, Refuses(Errc::kInvalidArgument, "0 bytes"));
  EXPECT_THAT([&] { client.create_channel({.robot = std::string(257, 'x'), .size = 1}); },
              Refuses(Errc::kInvalidArgument, "256"));
  EXPECT_EQ(get(channel), 7);
  EXPECT_TRUE(put(channel, 8));
}

TEST_F(Channels, ExclusiveChannelRefusesOtherWritersAndReset) {
  const ChannelSpec spec{.robot = "r", .size = 8, .writer = "owner"};
  Channel outsiders = client.create_channel(spec);
  {
    Asset owner(named("owner"));
    Asset other(named("other"));
    Channel owners = owner.create_channel(spec);
    Channel others = other.create_channel(spec);
    EXPECT_TRUE(put(owners, 1));
    EXPECT_THAT([&] { put(others, 2); }, Refuses(Errc::kRefused, "exclusive"));
    EXPECT_THAT([&] { master.command(Command::kReset); }, Refuses(Errc::kRefused, "exclusive"));
  }
  EXPECT_THAT([&] { return outsiders.loan(); }, Refuses(Errc::kRefused, "exclusive"));
  EXPECT_EQ(get(outsiders), 1);
}

TEST_F(Channels, BorrowedValuesSurviveLaterWritesAndLoansAreCounted) {
  Channel channel = make(0, 2);
  channel.write(bytes("one"));
  const auto first = channel.borrow();
  channel.write(bytes("two"));
  auto second = channel.borrow();
  EXPECT_FALSE(channel.borrow());
  for (int write = 0; write < 20; ++write) ASSERT_TRUE(channel.write(bytes("later")));
  EXPECT_EQ(text(first->bytes()), "one");
  EXPECT_EQ(text(second->bytes()), "two");
  second.reset();
  EXPECT_EQ(channel.borrow()->version(), 22);
}

TEST_F(Channels, WriteLoanShowsNothingUntilPublishedAndKeepsOtherWritersOut) {
  Channel channel = make(0);
  channel.write(bytes("old"));
  std::memcpy(channel.loan()->bytes().data(), "bad", 3);
  auto loan = channel.loan();
  std::memcpy(loan->bytes().data(), "new", 3);
  EXPECT_FALSE(Client(dir).find_channel("r", 0)->write(bytes("rival")));
  EXPECT_EQ(read_text(channel), "old");
  loan->publish(3);
  EXPECT_EQ(read_text(channel), "new");
}

TEST_F(Channels, ReceiveEventIsRaisedByAWriteAndKeptWhilePending) {
  Channel channel = make(0);
  {
    ReceiveEvent event(channel);
    EXPECT_FALSE(event.take());
    put(channel, 1);
    EXPECT_TRUE(channel.has_unconsumed_event());
    event.set_pending(true);
    EXPECT_FALSE(channel.has_unconsumed_event());
    EXPECT_FALSE(event.take());
    event.set_pending(false);
    EXPECT_TRUE(event.take());
    EXPECT_FALSE(event.take());
    EXPECT_TRUE(put(channel, 2) && put(channel, 3)) << "only the C API refuses to write over an event";
  }
  EXPECT_FALSE(channel.has_unconsumed_event());
}

TEST_F(Channels, WatchesOfAssetsThatLeftAreReused) {
  for (std::uint32_t visit = 0; visit < kSmall.watches + 2; ++visit) {
    Asset asset(named("visitor-" + std::to_string(visit), Timing::kObserver));
    Channel channel = asset.create_channel({.robot = "r", .size = 8});
    asset.watch(channel);
    put(channel, visit);
    ASSERT_EQ(asset.wait_until(kNever, kPatience), Wake::kChanged);
  }
}

using ManyChannels = RegionTest;

TEST_F(ManyChannels, WaitNamesExactlyThoseThatChanged) {
  const Master master({.run_dir = dir, .capacities = {.assets = 2, .channels = 4200}});
  Asset asset(named("hub", Timing::kObserver));
  std::vector<Channel> channels;
  for (int id = 0; id < 4200; ++id) {
    asset.watch(channels.emplace_back(asset.create_channel({.robot = "r", .logical_id = id, .size = 8})));
  }
  for (const std::size_t id : {4199U, 70U, 4097U, 3U, 70U}) put(channels[id], 1);
  ASSERT_EQ(asset.wait_until(kNever, kPatience), Wake::kChanged);
  EXPECT_THAT(std::vector(asset.changed().begin(), asset.changed().end()), ElementsAre(3, 70, 4097, 4199));
  EXPECT_EQ(asset.wait_until(kNever, 0us), Wake::kTimeout);
}

}  // namespace
}  // namespace hako::test
