// bench_region: libhako's calls other than those that move values, in regions of 30, 300 and 3,000 robots.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <deque>

#include "hako/asset.hpp"
#include "hako/config.hpp"
#include "hako/inspector.hpp"
#include "hako/master.hpp"
#include "pdu_definitions.hpp"

namespace hako::bench {
namespace {
using benchmark::DoNotOptimize;

MasterOptions options_for(const std::filesystem::path& run_dir, std::uint32_t robots) {
  const std::uint32_t room = robots + 1;
  return {.run_dir = run_dir, .capacities = {.assets = room, .channels = room, .watches = room}};
}

/// A master and, for each robot, an observer with one channel. Observers hold up no command.
struct Site {
  explicit Site(std::uint32_t robots) : master(options_for(run_dir, robots)) {
    for (std::uint32_t robot = 0; robot < robots; ++robot) {
      name = robot_name(robot);
      assets.emplace_back(observer(name)).create_channel(spec());
    }
  }
  [[nodiscard]] AssetOptions observer(const std::string& own) const {
    return {.name = own, .run_dir = run_dir, .timing = Timing::kObserver};
  }
  [[nodiscard]] ChannelSpec spec() const { return {.robot = name, .size = 64}; }

  support::ScratchDirectory scratch;
  std::filesystem::path run_dir = scratch.path() / "run";
  Master master;
  std::deque<Asset> assets;
  std::string name;  ///< The last robot's.
  Client client{run_dir};
  Inspector inspector{run_dir};
};

void give(Master& master, Command command, State outcome) {
  master.command(command);
  if (!master.wait_for_state(outcome, std::chrono::seconds(10))) throw std::runtime_error("a command did not end");
}

void add_cases(Site& site) {
  const auto robots = static_cast<std::uint32_t>(site.assets.size());
  const auto add = [&](std::string_view name, auto call) {
    const auto repeat = [call](benchmark::State& state) {
      while (state.KeepRunning()) call();
    };
    benchmark::RegisterBenchmark(fmt::format("{}/{}", name, robots).c_str(), repeat)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add("start_master",
      [&site, robots] { DoNotOptimize(Master(options_for(site.scratch.path() / "other", robots)).now()); });
  add("start_stop_reset", [&site] {
    give(site.master, Command::kStart, State::kRunning);
    give(site.master, Command::kStop, State::kStopped);
    give(site.master, Command::kReset, State::kStopped);
  });
  add("remove_asset", [&site] { DoNotOptimize(site.master.remove_asset("absent")); });
  add("attach_client", [&site] { DoNotOptimize(Client(site.run_dir).now()); });
  add("attach_and_watch", [&site] {
    Asset asset(site.observer("newcomer"));
    DoNotOptimize(asset.watch(asset.create_channel(site.spec())));
  });
  add("find_channel", [&site] { DoNotOptimize(site.client.find_channel(site.name, 0)); });
  add("receive_event", [&site] {
    Channel channel = site.client.create_channel(site.spec());
    ReceiveEvent event(channel);
    channel.write_prefix(std::array{std::byte{1}});
    DoNotOptimize(event.take());
  });
  add("min_asset_time", [&site] { DoNotOptimize(site.client.min_asset_time()); });
  add("log",
      [&site] { site.client.log(LogLevel::kInfo, "a line of the usual length, with a robot and a place in it"); });
  add("inspect_master", [&site] { DoNotOptimize(Inspector(site.run_dir).master()); });
  add("inspect_assets", [&site] { DoNotOptimize(site.inspector.assets()); });
  add("inspect_channels", [&site] { DoNotOptimize(site.inspector.channels()); });
  add("inspect_log", [&site] { DoNotOptimize(site.inspector.log(0)); });

  const auto file = write_pdu_definitions(site.scratch.path(), robots);
  add("read_pdu_definitions", [file] { DoNotOptimize(read_pdu_definitions(file)); });
}
}  // namespace
}  // namespace hako::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  // Every asset keeps five files open.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  std::deque<hako::bench::Site> sites;
  for (const std::uint32_t robots : {30U, 300U, 3000U}) hako::bench::add_cases(sites.emplace_back(robots));
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_region: {}\n", error.what());
  return 1;
}
