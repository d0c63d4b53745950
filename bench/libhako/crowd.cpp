#include "crowd.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "hako/asset.hpp"
#include "hako/master.hpp"

namespace hako::bench {
namespace {
using namespace std::chrono_literals;
using Figures = std::map<std::string, double>;
using Message = std::array<std::int64_t, 8>;

constexpr std::chrono::nanoseconds kMeasuredTime = 1500ms;

/// A master, and a process for each asset. Each runs `body` with its number until the region closes.
class Crowd {
 public:
  Crowd(const Scratch& scratch, std::uint32_t assets, Clock clock, Timing timing,
        const std::function<void(Asset&, std::uint32_t)>& body)
      : run_dir(scratch.path() / "crowd") {
    // Forked first, so that they inherit nothing of the master's.
    for (std::uint32_t number = 0; number < assets; ++number) {
      pids_.push_back(spawn([&] {
        Asset asset({.name = std::to_string(number), .run_dir = run_dir, .patience = 60s, .timing = timing});
        body(asset, number);
      }));
    }
    master.emplace(MasterOptions{.run_dir = run_dir,
                                 .capacities = {.assets = assets + 1, .channels = 2 * assets, .watches = 2 * assets},
                                 .clock = clock,
                                 .delta_us = 1,
                                 .max_delay_us = 1});
    while (master->asset_count() < assets) std::this_thread::sleep_for(10ms);
  }
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() {
    master.reset();
    for (const pid_t pid : pids_) waitpid(pid, nullptr, 0);
  }

  /// Of the assets and of this process, which hosts the master.
  [[nodiscard]] std::int64_t cpu_time_ns() const {
    const auto spent_ns = [](pid_t pid) {
      clockid_t clock{};
      timespec spent{};
      if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &spent) != 0) {
        throw std::runtime_error("an asset's process has ended");
      }
      return spent.tv_sec * 1'000'000'000 + spent.tv_nsec;
    };
    std::int64_t total_ns = spent_ns(0);
    for (const pid_t pid : pids_) total_ns += spent_ns(pid);
    return total_ns;
  }

  std::filesystem::path run_dir;
  std::optional<Master> master;

 private:
  std::vector<pid_t> pids_;
};

/// False once the region has closed.
bool await(Asset& asset, Micros due_us) {
  Wake wake = Wake::kStart;
  while (wake == Wake::kStart) wake = asset.wait_until(due_us);
  return wake != Wake::kClosed;
}

Channel open(Client& client, std::uint32_t number, int logical_id) {
  return client.create_channel({.robot = std::to_string(number), .logical_id = logical_id, .size = sizeof(Message)});
}

void put(Channel& channel, std::int64_t value) {
  const Message message{value};
  channel.write(std::as_bytes(std::span(message)));
}

std::int64_t get(Channel& channel) {
  Message message{};
  channel.read(std::as_writable_bytes(std::span(message)));
  return message[0];
}

double per_second(Micros count, std::int64_t since_ns) {
  return static_cast<double>(count) * 1e9 / static_cast<double>(now_ns() - since_ns);
}

/// Each step is one microsecond of world time, and each asset is due on every `period`th.
Figures lock_step(const Scratch& scratch, std::uint32_t assets, Timing timing, Micros period) {
  Crowd crowd(scratch, assets, Clock::kVirtual, timing, [&](Asset& asset, std::uint32_t number) {
    for (Micros due_us = 1 + number % period; await(asset, due_us);) due_us += period;
  });
  crowd.master->command(Command::kStart);
  while (crowd.master->now() < 20 * period) std::this_thread::sleep_for(10ms);
  const std::int64_t began_ns = now_ns();
  const Micros first_step = crowd.master->now();
  std::this_thread::sleep_for(kMeasuredTime);
  return {{"steps_per_s", per_second(crowd.master->now() - first_step, began_ns)}};
}

/// Watches every asset's channel 0, and calls `on_report` with the number and the value of each that changes.
void collect(Crowd& crowd, Asset& hub, std::uint32_t assets,
             const std::function<void(std::uint32_t, std::int64_t)>& on_report) {
  std::vector<Channel> reports;
  for (std::uint32_t number = 0; number < assets; ++number) hub.watch(reports.emplace_back(open(hub, number, 0)));
  crowd.master->command(Command::kStart);
  await(hub, kNever);
  const std::int64_t end_ns = now_ns() + kMeasuredTime.count();
  while (await(hub, kNever) && now_ns() < end_ns) {
    for (const std::uint32_t number : hub.changed()) on_report(number, get(reports[number]));
  }
}

Figures fan_in(const Scratch& scratch, std::uint32_t assets) {
  constexpr Micros kPeriodUs = 100'000;
  Crowd crowd(scratch, assets, Clock::kWall, Timing::kEvents, [&](Asset& asset, std::uint32_t number) {
    Channel report = open(asset, number, 0);
    for (Micros due_us = kPeriodUs + kPeriodUs * number / assets; await(asset, due_us); due_us += kPeriodUs) {
      put(report, now_ns());
    }
  });
  Asset hub({.name = "hub", .run_dir = crowd.run_dir});
  std::vector<std::int64_t> delays_ns;
  collect(crowd, hub, assets, [&](std::uint32_t, std::int64_t sent_ns) { delays_ns.push_back(now_ns() - sent_ns); });
  const Latency latency = summarize(std::move(delays_ns));
  return {{"p50_ns", latency.p50_ns}, {"p99_ns", latency.p99_ns}};
}

/// A fleet's pattern: at each instant one asset reports, and the hub answers two others.
Figures relay(const Scratch& scratch, std::uint32_t assets) {
  Crowd crowd(scratch, assets, Clock::kVirtual, Timing::kEvents, [&](Asset& asset, std::uint32_t number) {
    Channel report = open(asset, number, 0);
    Channel orders = open(asset, number, 1);
    asset.watch(orders);
    for (Micros due_us = 1 + number; await(asset, due_us);) {
      if (orders.dirty()) get(orders);
      if (asset.now() < due_us) continue;
      put(report, due_us);
      due_us += assets;
    }
  });
  Asset hub({.name = "hub", .run_dir = crowd.run_dir, .phase = Phase::kLate});
  std::vector<Channel> orders;
  for (std::uint32_t number = 0; number < assets; ++number) orders.push_back(open(hub, number, 1));
  std::minstd_rand random(1);
  double instants = 0;
  collect(crowd, hub, assets, [&](std::uint32_t, std::int64_t value) {
    for (int answer = 0; answer < 2; ++answer) put(orders[random() % assets], value);
    ++instants;
  });
  return {{"instants_per_s", instants / std::chrono::duration<double>(kMeasuredTime).count()}};
}

/// Measures for as long as an idle asset sleeps between its looks at the region's files, so that those count.
Figures idle(const Scratch& scratch, std::uint32_t assets) {
  const Crowd crowd(scratch, assets, Clock::kVirtual, Timing::kEvents,
                    [](Asset& asset, std::uint32_t) { await(asset, kNever); });
  std::this_thread::sleep_for(500ms);
  const std::int64_t began_ns = now_ns();
  const std::int64_t before_ns = crowd.cpu_time_ns();
  std::this_thread::sleep_for(kMeasuredTime + assets * 20ms);
  return {{"percent_of_a_core", per_second(crowd.cpu_time_ns() - before_ns, began_ns) / 1e7}};
}

}  // namespace

std::vector<CrowdCase> crowd_cases(const Scratch& scratch, std::uint32_t assets) {
  const auto name = [&](const char* stem) { return fmt::format("{}/{}", stem, assets); };
  const Micros ten_due = std::max<Micros>(assets / 10, 1);
  return {
      {name("lockstep/all_due"), "every asset due on every step",
       [=, &scratch] { return lock_step(scratch, assets, Timing::kEvents, 1); }},
      {name("lockstep/max_delay"), "the same under Hakoniwa's max_delay rule",
       [=, &scratch] { return lock_step(scratch, assets, Timing::kStepped, 1); }},
      {name("lockstep/ten_due"), "ten assets due on each step",
       [=, &scratch] { return lock_step(scratch, assets, Timing::kEvents, ten_due); }},
      {name("relay/hako"), "one asset reports and a hub answers two", [=, &scratch] { return relay(scratch, assets); }},
      {name("fanin/hako"), "write to wake-up, each asset writing at 10 Hz",
       [=, &scratch] { return fan_in(scratch, assets); }},
      {name("idle/hako"), "a stopped master and all its assets", [=, &scratch] { return idle(scratch, assets); }},
  };
}

}  // namespace hako::bench
