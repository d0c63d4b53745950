// Measures the real processes. See docs/benchmarks-fleet.md.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/harness.hpp"
#include "tools/common/command_line.hpp"

namespace hakofleet::test {
namespace {
using std::chrono::steady_clock;

double ms_since(steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(steady_clock::now() - start).count();
}

void await(const std::string& what, const std::function<bool()>& condition, std::chrono::microseconds pause) {
  if (!eventually(condition, pause)) throw std::runtime_error("gave up waiting for " + what);
}

struct Arguments {
  std::string plan;
  std::string map;
  std::string order = "optimize";
  std::string seconds = "30";
};

/// A run of the given plan, or of a made-up one for 1,000 robots.
class Bench : public Workspace {
 public:
  Bench(const Arguments& arguments, const Words& more) {
    Words words{"run",     arguments.plan.empty() ? write("plan.txt", crossing_plan(10, 50)) : arguments.plan,
                "--order", arguments.order,
                "--json",  "--run-dir",
                run_dir};
    if (!arguments.map.empty()) words = words + Words{"--map", arguments.map};
    process = start("hako-fleet", words + more);
    if (!eventually([&] { return pid_of("master") != 0 || !process->is_running(); }) || !process->is_running()) {
      throw std::runtime_error(process->err());
    }
    await(
        "the first commands", [&] { return summary()["counters"]["commands"] > 0; }, 50ms);
  }

  std::unique_ptr<Process> process;
};

double private_kib(pid_t pid) {
  std::ifstream rollup(fmt::format("/proc/{}/smaps_rollup", pid));
  double total = 0;
  for (std::string word; rollup >> word;) {
    if (double kib = 0; (word == "Private_Clean:" || word == "Private_Dirty:") && rollup >> kib) total += kib;
  }
  return total;
}

int speed(const Arguments& arguments) {
  const auto began = steady_clock::now();
  Bench bench(arguments, {});
  if (bench.process->wait() != 0) throw std::runtime_error(bench.process->err());
  const double seconds = ms_since(began) / 1e3;
  const json summary = json::parse(bench.process->out());
  const double makespan_s = summary["makespan_s"];
  fmt::print("{} robots: {:.0f} s of fleet time in {:.2f} s, {:.1f} times real time\n", summary["robots"].dump(),
             makespan_s, seconds, makespan_s / seconds);
  return 0;
}

int memory(const Arguments& arguments) {
  const Bench bench(arguments, {"--stay"});
  await(
      "the end of the plan", [&] { return bench.summary()["finished"] == true; }, 100ms);
  double most_kib = 0;
  for (const hako::AssetInfo& asset : hako::Inspector(bench.run_dir).assets()) {
    if (asset.name != kPlannerAsset) most_kib = std::max(most_kib, private_kib(asset.pid));
  }
  fmt::print("private memory after the plan: largest agent {:.0f} KiB, planner {:.0f} KiB, master {:.0f} KiB\n",
             most_kib, private_kib(bench.pid_of(kPlannerAsset)), private_kib(bench.pid_of("master")));
  return 0;
}

Words as_a_service(const Workspace& space) { return {"--clock", "wall", "--stay", "--state-dir", space.state_dir}; }

int latency(const Arguments& arguments) {
  const Workspace state;
  Bench bench(arguments, as_a_service(state));
  std::this_thread::sleep_for(std::chrono::duration<double>(std::stod(arguments.seconds)));
  const json summary = bench.summary();
  const json& latency = summary["authority_latency"];
  fmt::print(
      "{} robots, from an arrival to a follower's authority: {} samples, p50 {:.2f} ms, p99 {:.2f} ms, max {:.2f} ms\n",
      summary["robot_count"].dump(), latency["count"].dump(), latency["p50_ms"].get<double>(),
      latency["p99_ms"].get<double>(), latency["max_ms"].get<double>());
  fmt::print("counters: {}\nreplans: {}\njournal: {}\n", summary["counters"].dump(), summary["replan_time"].dump(),
             summary["journal_time"].dump());
  for (const Words& command : {Words{"status"}, Words{"status", "--json"}, Words{"why", "0"}, Words{"resume", "0"}}) {
    double slowest_ms = 0;
    for (int round = 0; round < 10; ++round) {
      const auto began = steady_clock::now();
      if (const Result result = bench.run("hako-fleet", command); result.code != 0)
        throw std::runtime_error(result.err);
      slowest_ms = std::max(slowest_ms, ms_since(began));
    }
    fmt::print("hako-fleet {}: slowest of ten {:.0f} ms\n", fmt::join(command, " "), slowest_ms);
  }
  return 0;
}

/// Whether some robot has been sent more authority than it reported by a planner after `generation`.
bool commands_flow(const Bench& bench, std::uint32_t generation) {
  const hako::Inspector region(bench.run_dir);
  std::vector<std::byte> bytes;
  return std::ranges::any_of(region.channels(), [&](const hako::ChannelInfo& channel) {
    CommandPdu pdu;
    return channel.logical_id == CommandPdu::kChannel && region.read(channel.id, bytes) && unseal(bytes, pdu) &&
           pdu.command.generation > generation && pdu.command.count > 0 && pdu.command.authority > pdu.command.first;
  });
}

int recovery(const Arguments& arguments) {
  const Workspace state;
  const Bench bench(arguments, as_a_service(state));
  for (const std::string_view victim : {kPlannerAsset, std::string_view("master")}) {
    std::vector<double> times_ms;
    for (int round = 0; round < 10; ++round) {
      std::this_thread::sleep_for(300ms);
      const std::uint32_t generation = bench.summary()["generation"];
      const auto began = steady_clock::now();
      if (!bench.signal(victim, SIGKILL) || !eventually([&] { return commands_flow(bench, generation); }, 5ms)) {
        throw std::runtime_error("no command came; is the plan long enough?");
      }
      times_ms.push_back(ms_since(began));
    }
    std::ranges::sort(times_ms);
    fmt::print("from killing the {} to a new authority: median {:.0f} ms, slowest of ten {:.0f} ms\n", victim,
               times_ms[5], times_ms.back());
  }
  return 0;
}
}  // namespace
}  // namespace hakofleet::test

int main(int argc, char** argv) {
  using namespace hakofleet::test;
  hakofleet::Program program("bench_fleet", "Measures the fleet as processes.", "bench_fleet latency --seconds 30");
  Arguments arguments;
  const auto add = [&](const std::string& name, const std::string& description, int (*measure)(const Arguments&)) {
    hakofleet::Command command = program.subcommand(name, description, "bench_fleet " + name + " plan.txt");
    command.optional_positional("PLAN", "A solver's plan [1,000 robots at crossings]", arguments.plan)
        .option("--map", "FILE", "Its map", arguments.map)
        .option("--order", "keep|optimize", "As for hako-fleet run [optimize]", arguments.order)
        .action([&arguments, measure] { return measure(arguments); });
    return command;
  };
  add("speed", "A whole run under the virtual clock, start-up included", speed);
  add("memory", "Private memory of each kind of process", memory);
  add("latency", "Under the wall clock: from arrival to authority, and the operator's commands", latency)
      .option("--seconds", "N", "How long to measure [30]", arguments.seconds);
  add("recovery", "From the death of the planner or the master until commands flow", recovery);
  return program.run(argc, argv);
}
