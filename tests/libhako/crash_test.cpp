// HAKO_CRASH_ROUNDS sets how many blows each random test deals.
#include <array>
#include <atomic>

#include "libhako/support.hpp"
#include "master/caretaker.hpp"

namespace hako::test {
namespace {

constexpr std::size_t kWorkers = 4;
constexpr std::size_t kMaster = kWorkers;
constexpr std::size_t kValueBytes = 4096;

struct Board {
  std::array<std::atomic<std::int64_t>, kWorkers> progress;
  std::atomic<int> faults;
};

class Crash : public RegionTest {
 protected:
  using Role = std::function<int(std::size_t)>;

  /// Kills or stops a random process again and again. `while_down` runs before it is brought back.
  void deal_blows(Clock clock, const Role& work, const std::function<void(std::size_t)>& while_down) {
    std::array<std::optional<Child>, kWorkers + 1> processes;
    const auto start = [&](std::size_t who) {
      processes[who].emplace(who == kMaster ? serve(master_options(clock)) : [&] { return work(who); });
    };
    for (std::size_t who = 0; who <= kWorkers; ++who) start(who);
    Client(dir, kPatience).command(Command::kStart);
    std::mt19937 random(1);
    for (std::uint64_t round = 0; round < effort("HAKO_CRASH_ROUNDS", 50); ++round) {
      SCOPED_TRACE("round " + std::to_string(round));
      ASSERT_TRUE(all_progress_but(kMaster));
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
      const std::size_t victim = random() % processes.size();
      const bool fatal = random() % 2 == 0;
      fatal ? processes[victim]->kill() : processes[victim]->stop();
      ASSERT_NO_FATAL_FAILURE(while_down(victim));
      fatal ? start(victim) : processes[victim]->resume();
      ASSERT_EQ(board->faults, 0);
    }
    ASSERT_TRUE(all_progress_but(kMaster));
    for (auto& process : processes) EXPECT_TRUE(process->running());
  }

  [[nodiscard]] bool all_progress_but(std::size_t absent) const {
    std::array<std::int64_t, kWorkers> before{};
    std::ranges::copy(board->progress, before.begin());
    for (std::size_t who = 0; who < kWorkers; ++who) {
      if (who != absent && !eventually([&] { return board->progress[who] > before[who] + 1; })) return false;
    }
    return true;
  }

  /// Channels 0 and 1 have a writer each, and channel 2 has both.
  static Channel open(Client& client, int id) {
    return client.create_channel({.robot = "r", .logical_id = id, .size = kValueBytes, .loans = 2});
  }

  int write_for_ever(std::size_t who) {
    Asset asset(named(std::to_string(who)));
    next_work(asset, 0);
    Channel own = open(asset, static_cast<int>(who));
    Channel common = open(asset, 2);
    Pattern pattern(kValueBytes);
    for (;; ++board->progress[who]) {
      const auto value = pattern.make(static_cast<std::uint64_t>(board->progress[who]));
      if (!own.write(value)) ++board->faults;
      common.write(value);  // Refused while the other writer is stopped in mid-write.
    }
  }

  int read_for_ever(std::size_t who) {
    Asset asset(named(std::to_string(who)));
    std::array channels{open(asset, 0), open(asset, 1), open(asset, 2)};
    for (const Channel& channel : channels) asset.watch(channel);
    Pattern pattern(kValueBytes);
    for (; next_work(asset, kNever) == Wake::kChanged; ++board->progress[who]) {
      for (const std::uint32_t id : asset.changed()) {
        const auto loan = channels[id].borrow();
        if (!loan || !pattern.read(channels[id]) || !pattern.check(loan->bytes())) ++board->faults;
      }
    }
    return ++board->faults;
  }

  /// Takes every `who + 1`th instant, and notices if time ever passes one by.
  int step_for_ever(std::size_t who) {
    AssetOptions options = named(std::to_string(who));
    options.hold_when_dead = true;
    options.phase = who == 0 ? Phase::kLate : Phase::kEarly;
    Asset asset(options);
    Channel channel = asset.create_channel({.robot = "r", .logical_id = static_cast<int>(who), .size = 8});
    asset.watch(asset.create_channel({.robot = "r", .logical_id = static_cast<int>((who + 1) % kWorkers), .size = 8}));
    std::atomic<std::int64_t>& due = board->progress[who];
    if (!asset.replaces_dead_asset()) due = asset.now();
    for (Wake wake{}; (wake = next_work(asset, due)) == Wake::kDue || wake == Wake::kChanged;) {
      if (asset.now() > due) break;
      if (wake == Wake::kChanged) continue;
      put(channel, due);
      due += static_cast<Micros>(who) + 1;
    }
    return ++board->faults;
  }

  /// A child that attaches, does something, and then stays as it is.
  std::unique_ptr<Child> frozen_after(const AssetOptions& options,
                                      const std::function<void(Asset&, const std::function<void()>&)>& act) {
    board->progress[0] = 0;
    auto child = std::make_unique<Child>([&] {
      Asset asset(options);
      act(asset, [&] {
        for (board->progress[0] = 1;;) pause();
      });
      return 1;
    });
    EXPECT_TRUE(eventually([&] { return board->progress[0] == 1; }));
    return child;
  }

  std::shared_ptr<Board> board = make_shared_with_children<Board>();
};

TEST_F(Crash, UnderTheWallClockSurvivorsGoOnAndValuesStayWhole) {
  const auto work = [&](std::size_t who) { return who < 2 ? write_for_ever(who) : read_for_ever(who); };
  deal_blows(Clock::kWall, work, [&](std::size_t victim) {
    ASSERT_TRUE(all_progress_but(victim));
    for (const std::size_t writer : {0U, 1U}) {
      const auto completed = static_cast<std::uint64_t>(board->progress[writer] - 1);
      std::vector<std::byte> value;
      const Inspector inspector(dir);
      ASSERT_TRUE(eventually(
          [&] { return inspector.read(*inspector.real_id("r", static_cast<int>(writer)), value).has_value(); }));
      const auto number = Pattern(kValueBytes).check(value);
      ASSERT_TRUE(number);
      ASSERT_GE(*number, completed);
    }
  });
}

TEST_F(Crash, UnderTheVirtualClockNobodyMissesAnInstant) {
  deal_blows(
      Clock::kVirtual, [&](std::size_t who) { return step_for_ever(who); }, [](std::size_t) { usleep(300); });
}

TEST_F(Crash, WhatAStoppedProcessHoldsStaysItsOwnUntilItDies) {
  const Child master(serve(master_options()));
  const auto holder = frozen_after(named("holder"), [](Asset& asset, const auto& freeze) {
    Channel channel = asset.create_channel({.robot = "r", .size = 8, .loans = 1});
    const ReceiveEvent event(channel);
    put(channel, 7);
    const auto borrowed = channel.borrow();
    const auto unfinished = channel.loan();
    std::memset(unfinished->bytes().data(), 0xff, 4);
    freeze();
  });
  Channel channel = *Client(dir).find_channel("r", 0);
  EXPECT_EQ(get(channel), 7);
  EXPECT_FALSE(channel.borrow());
  EXPECT_FALSE(put(channel, 8));
  EXPECT_TRUE(channel.has_unconsumed_event());

  holder->kill();
  EXPECT_EQ(get(channel), 7);
  EXPECT_TRUE(channel.borrow());
  EXPECT_FALSE(channel.has_unconsumed_event());
  EXPECT_TRUE(put(channel, 8));
  EXPECT_TRUE(Asset(named("holder")).replaces_dead_asset());
}

TEST_F(Crash, DeadAssetIsWithdrawnFromTheHandshakeAndFromTime) {
  const Child master(serve(master_options()));
  const auto die = [&](Timing timing) {
    frozen_after(named("doomed", timing), [](Asset&, const auto& freeze) { freeze(); })->kill();
  };
  die(Timing::kEvents);
  Asset survivor(named("survivor"));
  survivor.command(Command::kStart);
  ASSERT_EQ(next_work(survivor, 10), Wake::kDue);
  die(Timing::kStepped);
  ASSERT_EQ(next_work(survivor, 10'000'000), Wake::kDue);
  EXPECT_TRUE(eventually([&] { return asset_info("doomed").withdrawn; }));
}

TEST_F(Crash, DeadAssetThatAskedForItHoldsTimeUntilItIsRemoved) {
  Child first_master(serve(master_options()));
  AssetOptions options = named("doomed");
  options.hold_when_dead = true;
  frozen_after(options, [](Asset& asset, const auto& freeze) {
    asset.command(Command::kStart);
    next_work(asset, 10);
    freeze();
  })->kill();
  Asset survivor(named("survivor"));
  first_master.kill();
  Master master(master_options());
  EXPECT_EQ(survivor.wait_until(20, 150ms), Wake::kTimeout);
  EXPECT_TRUE(master.remove_asset("doomed"));
  EXPECT_EQ(next_work(survivor, 20), Wake::kDue);
}

TEST_F(Crash, DeadAssetKeepsNoSlotAndBlocksNoHandshakeUnderTheWallClock) {
  MasterOptions one_slot = master_options(Clock::kWall);
  one_slot.capacities.assets = 1;
  const Child master(serve(one_slot));
  AssetOptions options = named("first");
  options.hold_when_dead = true;
  frozen_after(options, [](Asset&, const auto& freeze) { freeze(); })->kill();
  Client client(dir);
  client.command(Command::kStart);
  ASSERT_TRUE(eventually([&] { return client.state() != State::kRunnable; }));
  EXPECT_EQ(client.state(), State::kRunning);
  EXPECT_NO_THROW(Asset(named("second")));
}

TEST_F(Crash, AssetNoticesWhenTheMasterDiesAndItsFilesAreWiped) {
  Child master(serve(master_options()));
  Asset asset(named("a"));
  master.kill();
  std::filesystem::remove_all(dir);
  EXPECT_EQ(asset.wait_until(kNever, kPatience), Wake::kClosed);
}

TEST_F(Crash, RandomBytesNeitherCrashNorHangTheMastersDutiesOrAnInspector) {
  std::mt19937 random(2);
  for (std::uint64_t round = 0; round < effort("HAKO_CRASH_ROUNDS", 50); ++round) {
    const MasterOptions options = master_options(round % 4 == 0 ? Clock::kWall : Clock::kVirtual);
    Child population([&] {
      Master master(options);
      Asset asset(named("a", round % 2 == 0 ? Timing::kEvents : Timing::kStepped));
      Channel channel = asset.create_channel({.robot = "r", .size = 8, .loans = 1});
      const ReceiveEvent event(channel);
      asset.watch(channel);
      put(channel, 1);
      asset.log(LogLevel::kInfo, "hello");
      _exit(0);
      return 0;
    });
    ASSERT_EQ(population.wait(), 0);
    const auto region = detail::Region::open(dir, detail::Region::Access::kReadWrite);
    region->claim_token();
    detail::Caretaker caretaker(region, options);
    const Inspector inspector(dir);
    for (const State state : {State::kRunning, State::kResetting, State::kRunnable, State::kStopping}) {
      scribble_over_region(dir, random);
      region->master->state.store(static_cast<std::uint64_t>(state));
      caretaker.patrol();
      caretaker.patrol();
      caretaker.advance_handshake(0);
      caretaker.advance_handshake(kNever);
      EXPECT_GE(inspector.master().time_us, 0);
      EXPECT_LE(inspector.assets().size(), kSmall.assets);
      std::vector<std::byte> value;
      for (const ChannelInfo& channel : inspector.channels()) inspector.read(channel.id, value);
      EXPECT_EQ(inspector.real_id("nobody", 0), std::nullopt);
    }
    EXPECT_LE(inspector.log().size(), kSmall.log_entries);
    detail::Region::remove_files(dir);
  }
}

TEST_F(Crash, MasterReplacesARegionThatWasOverwritten) {
  Child master(serve(master_options()));
  std::mt19937 random(3);
  for (const char* name : {"hako-master.shm", "hako-pdu.shm", "hako-extension.shm"}) {
    Asset asset(named("a"));
    scribble(dir / name, 0, std::min<std::size_t>(std::filesystem::file_size(dir / name), 100'000), random);
    EXPECT_TRUE(eventually([&] { return asset.wait_until(kNever, 1s) == Wake::kClosed; }));
  }
  EXPECT_EQ(Asset(named("a")).state(), State::kStopped);
  EXPECT_TRUE(master.running());
}

}  // namespace
}  // namespace hako::test
