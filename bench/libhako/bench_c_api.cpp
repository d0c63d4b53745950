// bench_c_api ROBOTS: the C calls of one asset that has a channel and a receive event for each robot.
#include <benchmark/benchmark.h>

#include <array>
#include <functional>

#include "hako_asset.h"
#include "hako_conductor.h"
#include "pdu_definitions.hpp"

namespace hako::bench {
namespace {
constexpr hako_time_t kDeltaUs = 1000;

struct Robot {
  std::string name;
  int event = -1;
};

/// A process has one attachment, so the cases follow its life, and each needs those before it.
class Life {
 public:
  explicit Life(std::size_t robots) : definitions_(write_pdu_definitions(scratch_.path(), robots)) {
    for (std::size_t robot = 0; robot < robots; ++robot) robots_.push_back({robot_name(robot)});
    setenv("HAKO_RUN_DIR", (scratch_.path() / "run").c_str(), 1);
    unsetenv("HAKO_CONFIG_PATH");
  }

  void add_cases() {
    const auto count = static_cast<std::int64_t>(robots_.size());
    add("conductor_start", [](Robot&) { return hako_conductor_start(kDeltaUs, kDeltaUs); })->Iterations(1);
    add("register", [this](Robot&) {
      return hako_asset_register("bench", definitions_.c_str(), &callbacks_, kDeltaUs, HAKO_ASSET_MODEL_PLANT);
    })->Iterations(1);
    add("pdu_create", [](Robot& robot) { return hako_asset_pdu_create(robot.name.c_str(), 1, 64); })->Iterations(count);
    add("trigger_and_start", [](Robot&) {
      return hako_trigger_event(HAKO_TRIGGER_EVENT_ID_START) != 0 ? -1 : hako_asset_start();
    })->Iterations(1);
    add("register_event", [](Robot& robot) {
      return hako_asset_register_data_recv_event(robot.name.c_str(), 0, nullptr, &robot.event);
    })->Iterations(count);
    add("write_and_check_event", [this](Robot& robot) {
      return hako_asset_pdu_write(robot.name.c_str(), 0, value_.data(), value_.size()) |
             hako_asset_check_data_recv_event(robot.name.c_str(), 0);
    });
    add("read",
        [this](Robot& robot) { return hako_asset_pdu_read(robot.name.c_str(), 0, value_.data(), value_.size()); });
    add("pend_and_resume_event", [](Robot& robot) {
      return hako_asset_set_data_recv_event_pending(robot.event) | hako_asset_set_data_recv_event_resume(robot.event);
    });
    add("step", [](Robot&) { return hako_asset_usleep(kDeltaUs); });
    add("three_times", [](Robot&) {
      benchmark::DoNotOptimize(hako_asset_simulation_time() + hako_asset_current_time() + hako_asset_min_asset_time());
      return 0;
    });
    add("conductor_stop", [](Robot&) { return hako_conductor_stop(), 0; })->Iterations(1);
  }

 private:
  /// `call` gets each robot in turn, and returns the C API's result.
  benchmark::internal::Benchmark* add(std::string_view name, const std::function<int(Robot&)>& call) {
    const auto repeat = [this, call](benchmark::State& state) {
      for (std::size_t robot = 0; state.KeepRunning(); robot = (robot + 1) % robots_.size()) {
        if (call(robots_[robot]) != 0) state.SkipWithError("the call failed");
      }
    };
    return benchmark::RegisterBenchmark(fmt::format("{}/{}", name, robots_.size()).c_str(), repeat)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }

  support::ScratchDirectory scratch_;
  std::filesystem::path definitions_;
  std::vector<Robot> robots_;
  std::array<char, 64> value_{};
  hako_asset_callbacks_t callbacks_{.on_manual_timing_control = [](hako_asset_context_t*) { return 0; }};
};
}  // namespace
}  // namespace hako::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::size_t robots = argc == 2 ? std::strtoul(argv[1], nullptr, 10) : 0;
  if (robots == 0) throw std::invalid_argument("give the number of robots, as in: bench_c_api 300");
  hako::bench::Life life(robots);
  life.add_cases();
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_c_api: {}\n", error.what());
  return 1;
}
