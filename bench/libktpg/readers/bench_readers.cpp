// Text in memory to a finished Plan or Layout. A plan's argument is its number of robots, and a floor's is its side.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>

#include "ktpg/model/random.hpp"
#include "ktpg/readers/read.hpp"
#include "support/inputs.hpp"

namespace {
constexpr int kSide = 256;
constexpr std::size_t kSteps = 200;
using Paths = std::vector<std::vector<ktpg::Cell>>;

/// Random walks with waits. Reading does not look for conflicts.
Paths wander(std::int64_t robots) {
  ktpg::Random random(1, 0);
  Paths paths(static_cast<std::size_t>(robots));
  for (auto& path : paths) {
    ktpg::Cell cell{static_cast<int>(random.below(kSide)), static_cast<int>(random.below(kSide))};
    while (path.size() < kSteps) {
      path.push_back(cell);
      if (random.below(10) == 0) continue;
      int& axis = random.below(2) == 0 ? cell.x : cell.y;
      axis = std::clamp(axis + (random.below(2) == 0 ? 1 : -1), 0, kSide - 1);
    }
  }
  return paths;
}

/// `head` takes the robot's index; `state` takes x, y and the step.
std::string by_robot(const Paths& paths, std::string_view head, std::string_view state, std::string_view between,
                     std::string_view tail) {
  std::string text;
  for (std::size_t robot = 0; robot < paths.size(); ++robot) {
    text += fmt::format(fmt::runtime(head), robot);
    for (std::size_t step = 0; step < kSteps; ++step) {
      text += fmt::format(fmt::runtime(state), paths[robot][step].x, paths[robot][step].y, step);
      text += step + 1 < kSteps ? between : tail;
    }
  }
  return text;
}

std::string agent_paths(const Paths& paths) { return by_robot(paths, "Agent {}: ", "({1},{0})", "->", "->\n"); }
std::string timed_paths(const Paths& paths) { return by_robot(paths, "Agent {}:", "({},{},{})", "->", "->\n"); }
std::string yaml(const Paths& paths) {
  return "schedule:\n" + by_robot(paths, "  agent{}:\n", "    - x: {}\n      y: {}\n      t: {}", "\n", "\n");
}
std::string json(const Paths& paths) {
  std::string robots = by_robot(paths, R"({{"name": "r{}", "path": [)", R"("{0},{1}")", ", ", "]},");
  robots.pop_back();
  return R"({"format": "hakofleet-plan", "robots": [)" + robots + "]}";
}
std::string lacam(const Paths& paths) {
  std::string text;
  for (std::size_t step = 0; step < kSteps; ++step) {
    text += fmt::format("{}:", step);
    for (const auto& path : paths) text += fmt::format("({},{}),", path[step].x, path[step].y);
    text += '\n';
  }
  return text;
}

std::string map(std::int64_t side) { return support::open_floor(static_cast<int>(side), static_cast<int>(side)); }

std::string lif(std::int64_t side) {
  std::vector<std::string> nodes;
  std::vector<std::string> edges;
  for (std::int64_t node = 0; node < side * side; ++node) {
    nodes.push_back(fmt::format(R"({{"nodeId": "n{}", "nodePosition": {{"x": {}.5, "y": {}}}, )"
                                R"("vehicleTypeNodeProperties": [{{"vehicleTypeId": "tug"}}]}})",
                                node, node % side, node / side));
    if (node < side) continue;
    edges.push_back(fmt::format(R"({{"edgeId": "e{0}", "startNodeId": "n{0}", "endNodeId": "n{1}", )"
                                R"("vehicleTypeEdgeProperties": [{{"vehicleTypeId": "tug", "maxSpeed": 1.5}}]}})",
                                node, node - side));
  }
  return fmt::format(R"({{"layouts": [{{"nodes": [{}], "edges": [{}]}}]}})", fmt::join(nodes, ",\n"),
                     fmt::join(edges, ",\n"));
}

void read_plan(benchmark::State& state, std::string (*spell)(const Paths&)) {
  const std::string text = spell(wander(state.range(0)));
  ktpg::ReadOptions options;
  if (spell == timed_paths) options.axes = ktpg::Axes::kColumnFirst;
  if (spell == json) options.layout = ktpg::read_layout({"map", map(kSide)});
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(ktpg::read_plan({"plan", text}, options));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

void read_layout(benchmark::State& state, std::string (*spell)(std::int64_t)) {
  const std::string text = spell(state.range(0));
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(ktpg::read_layout({"layout", text}));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

void fleets(benchmark::internal::Benchmark* cases) {
  cases->Arg(100)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond);
}
void floors(benchmark::internal::Benchmark* cases) {
  cases->Arg(32)->Arg(100)->Arg(316)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(read_plan, agent_paths, agent_paths)->Apply(fleets);
BENCHMARK_CAPTURE(read_plan, timed_paths, timed_paths)->Apply(fleets);
BENCHMARK_CAPTURE(read_plan, lacam, lacam)->Apply(fleets);
BENCHMARK_CAPTURE(read_plan, yaml, yaml)->Apply(fleets);
BENCHMARK_CAPTURE(read_plan, json, json)->Apply(fleets);
BENCHMARK_CAPTURE(read_layout, map, map)->Apply(floors);
BENCHMARK_CAPTURE(read_layout, lif, lif)->Apply(floors);
}  // namespace
