#include <sys/resource.h>

#include "libhako/support.hpp"

namespace hako::test {
namespace {
namespace fs = std::filesystem;
using Regions = RegionTest;

/// For a Child: 0 if `action` throws this error.
int fails_with(Errc code, std::string_view words, const std::function<void()>& action) {
  return testing::Value(action, Refuses(code, std::string(words))) ? 0 : 1;
}

TEST_F(Regions, MasterClosesItsRegionAndLeavesNothingBehind) {
  std::optional<Master> master(master_options());
  for (const auto& file : fs::directory_iterator(dir)) EXPECT_EQ(file.status().permissions(), fs::perms(0660));
  Asset asset(named("a"));
  const std::jthread closer([&] { master.reset(); });
  EXPECT_EQ(asset.wait_until(kNever, kPatience), Wake::kClosed);
  EXPECT_TRUE(eventually([&] { return !fs::exists(dir); }));
}

TEST_F(Regions, SecondMasterIsRefusedAndHarmsNothing) {
  const Master master(master_options());
  Channel channel = Client(dir).create_channel({.robot = "r", .size = 8});
  EXPECT_THAT([&] { Master{master_options()}; }, Refuses(Errc::kMasterExists, dir.string(), "stop it"));
  EXPECT_TRUE(Client(dir).find_channel("r", 0));
}

TEST_F(Regions, ClientWithoutAMasterIsToldWhereItLooked) {
  EXPECT_THAT([&] { Client{dir}; }, Refuses(Errc::kNoMaster, dir.string(), "start hako-master"));
}

TEST_F(Regions, OtherLayoutIsRefused) {
  Master(master_options()).keep_region_on_exit();
  std::fstream(dir / "hako-master.shm", std::ios::in | std::ios::out).seekp(8).put(99);
  EXPECT_THAT([&] { Client{dir}; }, Refuses(Errc::kLayoutMismatch, "version 99", "same release"));
  EXPECT_FALSE(Master(master_options()).adopted());
}

TEST_F(Regions, MissingPermissionNamesThePathAndTheGroup) {
  Master(master_options()).keep_region_on_exit();
  fs::permissions(dir / "hako-master.shm", fs::perms::none);
  Child stranger([&] {
    if (geteuid() == 0 && setuid(65534) != 0) return 2;
    return fails_with(Errc::kPermission, "belongs to the group", [&] { Client{dir}; });
  });
  EXPECT_EQ(stranger.wait(), 0);
}

TEST_F(Regions, LackOfSpaceIsReportedAndLeavesNothingBehind) {
  Child master([&] {
    const rlimit small{4096, 4096};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    return fails_with(Errc::kNoSpace, "free some space", [&] { Master{master_options()}; });
  });
  EXPECT_EQ(master.wait(), 0);
  EXPECT_FALSE(fs::exists(dir));
}

TEST_F(Regions, FullTablesNameTheCapacityToRaise) {
  const Master master(
      {.run_dir = dir,
       .capacities = {.assets = 1, .channels = 1, .watches = 1, .receive_events = 1, .pdu_mebibytes = 1}});
  Asset asset(named("a"));
  EXPECT_THAT([&] { Asset(named("b")); }, Refuses(Errc::kTableFull, "capacity for assets"));
  EXPECT_THAT([&] { asset.create_channel({.robot = "r", .size = 1 << 20}); },
              Refuses(Errc::kTableFull, "room for PDUs"));
  const Channel channel = asset.create_channel({.robot = "r", .size = 8});
  EXPECT_THAT([&] { asset.create_channel({.robot = "s", .size = 8}); },
              Refuses(Errc::kTableFull, "capacity for channels"));
  asset.watch(channel);
  EXPECT_THAT([&] { asset.watch(channel); }, Refuses(Errc::kTableFull, "capacity for watches"));
  const ReceiveEvent event(channel);
  EXPECT_THAT([&] { ReceiveEvent{channel}; }, Refuses(Errc::kTableFull, "capacity for receive events"));
}

TEST_F(Regions, CapacityBeyondTheLimitIsRefused) {
  EXPECT_THAT([&] { Master({.run_dir = dir, .capacities = {.assets = kMaxAssets + 1}}); },
              Refuses(Errc::kInvalidArgument, "from 1 to 32768"));
}

TEST_F(Regions, DeletedOrTruncatedRegionIsReplacedAndRunsOn) {
  Master master(master_options());
  master.command(Command::kStart);
  ASSERT_TRUE(master.wait_for_state(State::kRunning, kPatience));
  const std::vector<std::function<void()>> accidents{[&] { fs::remove(dir / "hako-pdu.shm"); },
                                                     [&] { fs::remove(dir / "hako-3.lock"); },
                                                     [&] { fs::resize_file(dir / "hako-pdu.shm", 0); }};
  Micros due = 0;
  for (const auto& accident : accidents) {
    Asset asset(named("a"));
    EXPECT_EQ(asset.now(), due);
    ASSERT_EQ(next_work(asset, due += 100), Wake::kDue);
    accident();
    EXPECT_EQ(next_work(asset, kNever), Wake::kClosed);
  }
  EXPECT_EQ(Asset(named("a")).state(), State::kRunning);
}

TEST_F(Regions, ReplacementFreesTheChannelsAndContinuesTheWallClock) {
  Master master(master_options(Clock::kWall));
  master.command(Command::kStart);
  Asset asset(named("a"));
  asset.create_channel({.robot = "r", .size = 8});
  ASSERT_EQ(next_work(asset, 1000), Wake::kDue);
  const auto start_time = std::chrono::steady_clock::now();
  const Micros start_us = asset.now();
  master.replace_region();
  EXPECT_EQ(next_work(asset, kNever), Wake::kClosed);
  EXPECT_GE(asset.now(), start_us);

  const Asset rejoined(named("a"));
  EXPECT_FALSE(rejoined.find_channel("r", 0).has_value());
  EXPECT_EQ(rejoined.state(), State::kRunning);
  // The order of the reads matters, and that of a macro's arguments is unspecified.
  const Micros closed_us = asset.now();
  const Micros rejoined_us = rejoined.now();
  EXPECT_GE(rejoined_us, closed_us);
  EXPECT_LE(rejoined_us - start_us, (std::chrono::steady_clock::now() - start_time) / 1us + 2);
}

TEST_F(Regions, ReplacementOfAStoppedRegionStaysStopped) {
  Master master(master_options());
  master.command(Command::kStart);
  ASSERT_TRUE(master.wait_for_state(State::kRunning, kPatience));
  master.command(Command::kStop);
  master.replace_region();
  EXPECT_EQ(master.state(), State::kStopped);
  EXPECT_TRUE(Client(dir).ever_started());
}

TEST_F(Regions, VirtualTimeWaitsForAssetsToRejoinAReplacedRegion) {
  Master master(master_options());
  AssetOptions slow_options = named("slow");
  slow_options.hold_when_dead = true;
  std::optional<Asset> slow(slow_options);
  master.command(Command::kStart);
  ASSERT_EQ(next_work(*slow, 700), Wake::kDue);
  master.replace_region();

  // The only asset dispatches inside its own wait, so without the barrier this returns kDue at once.
  Asset fast(named("fast"));
  EXPECT_EQ(fast.wait_until(900, 0us), Wake::kTimeout);
  EXPECT_EQ(fast.now(), 700);
  slow.emplace(slow_options);
  std::jthread fast_thread([&] { next_work(fast, kNever); });
  EXPECT_EQ(next_work(*slow, 800), Wake::kDue);
  fast.interrupt();
}

TEST_F(Regions, VirtualTimeContinuesWithoutAnAssetThatNeverRejoins) {
  Master master(master_options());
  AssetOptions absent_options = named("absent");
  absent_options.hold_when_dead = true;
  Asset absent(absent_options);
  master.command(Command::kStart);
  ASSERT_EQ(next_work(absent, 700), Wake::kDue);
  master.replace_region();
  Asset asset(named("a"));
  EXPECT_EQ(next_work(asset, 900), Wake::kDue);
}

TEST_F(Regions, NextMasterAdoptsARegionWithLiveClientsAndOtherwiseStartsAfresh) {
  std::optional<Master> master(master_options());
  const auto restart = [&](const MasterOptions& options) {
    master->keep_region_on_exit();
    master.emplace(options);
  };
  {
    Asset asset(named("a"));
    master->command(Command::kStart);
    ASSERT_EQ(next_work(asset, 700), Wake::kDue);
    restart(master_options());
    EXPECT_TRUE(master->adopted());
    ASSERT_EQ(next_work(asset, 900), Wake::kDue);
  }
  MasterOptions continuing = master_options();
  continuing.continue_recorded_time = true;
  restart(continuing);
  EXPECT_FALSE(master->adopted());
  EXPECT_EQ(master->state(), State::kStopped);
  EXPECT_EQ(master->now(), 900);

  Asset asset(named("a"));
  restart(master_options(Clock::kWall));
  EXPECT_EQ(asset.wait_until(kNever), Wake::kClosed);
  EXPECT_EQ(master->now(), 0);
}

}  // namespace
}  // namespace hako::test
