// The counters are the results: they come from interleaved blocks (see Rig). The Time column is a plain mean of the
// one contender, taken afterwards.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <optional>

#include "crowd.hpp"
#include "iceoryx_links.hpp"
#include "links.hpp"

namespace {
using namespace hako::bench;

void run_benchmarks(const Scratch& scratch, bool with_iceoryx) {
  std::vector<Contender> contenders = hako_contenders(scratch);
  if (with_iceoryx) std::ranges::move(iceoryx_contenders(), std::back_inserter(contenders));
  std::ranges::stable_sort(contenders, std::less(),
                           [](const Contender& contender) { return std::pair(contender.family, contender.bytes); });
  Rig rig(std::move(contenders));

  for (const Contender& contender : rig.contenders()) {
    benchmark::RegisterBenchmark(contender.name().c_str(), [&](benchmark::State& state) {
      const Measurement& measured = rig.measure(contender);
      while (state.KeepRunningBatch(state.max_iterations)) {
        rig.run(contender, static_cast<std::size_t>(state.max_iterations));
      }
      state.counters["p50_ns"] = measured.latency.p50_ns;
      state.counters["p99_ns"] = measured.latency.p99_ns;
      state.counters["line_ns"] = measured.line_ns;
    });
  }
  for (const CrowdCase& crowd : crowd_cases(scratch, 1000)) {
    benchmark::RegisterBenchmark(crowd.name.c_str(),
                                 [crowd](benchmark::State& state) {
                                   while (state.KeepRunning()) {
                                     for (const auto& [name, value] : crowd.measure()) state.counters[name] = value;
                                   }
                                 })
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace

int main(int argc, char** argv) try {
  std::string brief = "--benchmark_min_time=0.02";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, brief.data());
  int count = argc + 1;
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  const Scratch scratch;
  std::optional<Roudi> roudi;
  try {
    roudi.emplace(scratch);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "leaving out iceoryx: {}\n", error.what());
  }
  // In a process of its own, because iox-roudi terminates any client that is still there when it stops.
  int status = 0;
  const auto measure = [&] {
    run_benchmarks(scratch, roudi.has_value());
    std::exit(0);
  };
  waitpid(spawn(measure), &status, 0);
  return status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
