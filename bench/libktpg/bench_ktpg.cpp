// bench_ktpg [PLAN]: libktpg's public calls on a small plan, on PLAN or 1,000 robots, and on ten times that.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <chrono>
#include <sstream>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"
#include "ktpg/readers/trace.hpp"
#include "ktpg/readers/write.hpp"
#include "ktpg/route/solve.hpp"
#include "ktpg/sim/simulation.hpp"
#include "ktpg/sim/waiting.hpp"
#include "plans.hpp"

namespace ktpg::bench {
namespace {
const Options kPaperMode{.guard = false, .order = Freedom::kKeep};
const Options kKeepOrder{.order = Freedom::kKeep};

double heap_mib() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / (1U << 20U);
}

template <typename Call>
void repeat(benchmark::State& state, const Call& call) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(call());
}

void whole_run(benchmark::State& state, const Plan& plan, const Options& options) {
  double least_slowest_ms = kInfinity;
  while (state.KeepRunning()) {
    const double before_mib = heap_mib();
    Simulation simulation(plan, options);
    double slowest_ms = 0;
    simulation.time_replans(std::chrono::steady_clock::now,
                            [&](double seconds) { slowest_ms = std::max(slowest_ms, 1e3 * seconds); });
    simulation.run();
    if (!simulation.coordinator().is_finished()) state.SkipWithError("some robot did not arrive");
    least_slowest_ms = std::min(least_slowest_ms, slowest_ms);
    state.counters["heap_mib"] = heap_mib() - before_mib;
  }
  state.counters["slowest_replan_ms"] = least_slowest_ms;
}

/// Reports every robot on its start, so that the next step() sends the first commands.
void start(Coordinator& fleet, const Plan& plan) {
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot)
    fleet.observe(robot, {.place = plan.robots[robot].visits[0].place}, 0);
}

Trace trace_of(const Plan& plan) {
  Simulation simulation(plan, kPaperMode);
  simulation.run();
  return simulation.take_trace();
}

/// A stream that keeps nothing, so that only the writer is timed.
class Sink : private std::streambuf, public std::ostream {
 public:
  Sink() : std::ostream(this) {}

 private:
  std::streamsize xsputn(const char* /*text*/, std::streamsize count) override { return count; }
  int overflow(int letter) override { return letter; }
};

using State = benchmark::State;
using AddCase = std::function<void(const std::string& name, const std::function<void(State&)>& body)>;

void add_planning_cases(const AddCase& add, const Plan& plan) {
  add("layout", [&](State& state) { repeat(state, [&] { return Layout(plan.layout->data()); }); });
  add("free_run", [&](State& state) { repeat(state, [&] { return free_run_s(plan); }); });
  add("solve", [&](State& state) {
    std::vector<Errand> errands;
    errands.reserve(plan.robots.size());
    for (const RobotPlan& robot : plan.robots) errands.push_back({robot.visits[0].place, robot.visits.back().place});
    repeat(state, [&] { return solve(plan.layout, errands); });
  });
  add("validate", [&](State& state) { repeat(state, [&] { return validate(plan); }); });
  add("order_bound", [&](State& state) { repeat(state, [&] { return order_bound_s(plan); }); });
  add("build_graph", [&](State& state) { repeat(state, [&] { return Coordinator(plan, kKeepOrder); }); });
  add("first_commands", [&](State& state) {
    repeat(state, [&] {
      Coordinator fleet(plan, {});
      start(fleet, plan);
      return fleet.step(0).size();
    });
  });
  add("replan", [&](State& state) {
    Coordinator fleet(plan, kKeepOrder);
    start(fleet, plan);
    Micros now = 0;
    repeat(state, [&] { return fleet.step(now += to_micros(kKeepOrder.replan_period_s)).size(); });
  });
  add("run_paper", [&](State& state) { whole_run(state, plan, kPaperMode); });
  add("run_guarded", [&](State& state) { whole_run(state, plan, kKeepOrder); });
  add("run_default", [&](State& state) { whole_run(state, plan, {}); });
  add("save_and_restore", [&](State& state) {
    const Coordinator fleet(plan, kKeepOrder);
    repeat(state, [&] { return Coordinator(plan.layout, fleet.save(), kKeepOrder, 2, 0); });
  });
}

/// Each on a fleet that has the whole plan ahead of it. Operations are timed without the step that follows them.
void add_operation_cases(const AddCase& add, const Plan& plan) {
  const auto add_call = [&](const std::string& name, void (*call)(Coordinator&, const Plan&)) {
    add(name, [&plan, call](State& state) {
      Coordinator fleet(plan, kKeepOrder);
      start(fleet, plan);
      fleet.step(0);
      while (state.KeepRunning()) call(fleet, plan);
    });
  };
  add("submit",
      [&](State& state) { repeat(state, [&] { return Coordinator({plan.layout}, kKeepOrder).submit(plan); }); });
  add_call("hold_and_resume", [](Coordinator& fleet, const Plan&) {
    fleet.hold(0);
    fleet.resume(0);
  });
  add_call("block_and_unblock", [](Coordinator& fleet, const Plan& given) {
    fleet.block(given.robots[0].visits.back().place);
    fleet.unblock(given.robots[0].visits.back().place);
  });
  add_call("go_to_and_cancel", [](Coordinator& fleet, const Plan& given) {
    fleet.go_to(0, given.robots[0].visits.front().place);
    fleet.cancel(0);
    benchmark::DoNotOptimize(fleet.take_events());
  });
  add("remove_and_add", [&](State& state) {
    Coordinator fleet(plan, kKeepOrder);
    const RobotPlan& robot = plan.robots[0];
    repeat(state, [&] {
      fleet.remove_robot(0);
      return fleet.add_robot(robot.name, robot.spec, robot.visits[0].place, robot.heading_rad);
    });
  });
  add_call("inspect_every_robot", [](Coordinator& fleet, const Plan& given) {
    for (const RobotPlan& planned : given.robots) {
      const RobotId robot = fleet.find_robot(planned.name).value();
      benchmark::DoNotOptimize(std::tuple(fleet.status(robot), fleet.why(robot), fleet.route(robot)));
    }
  });
  add_call("arrival_estimates",
           [](Coordinator& fleet, const Plan&) { benchmark::DoNotOptimize(fleet.arrival_estimates_s()); });
  add_call("find_place", [](Coordinator&, const Plan& given) {
    const Layout& layout = *given.layout;
    benchmark::DoNotOptimize(layout.find_place(layout.place_name(static_cast<PlaceId>(layout.place_count() - 1))));
  });
}

void add_trace_cases(const AddCase& add, const Plan& plan) {
  const auto add_call = [&](const std::string& name, void (*call)(const Plan&, const Trace&)) {
    add(name, [&plan, call](State& state) {
      const Trace trace = trace_of(plan);
      while (state.KeepRunning()) call(plan, trace);
    });
  };
  add_call("summarize",
           [](const Plan& given, const Trace& trace) { benchmark::DoNotOptimize(summarize(given, trace)); });
  add_call("violated_edges",
           [](const Plan& given, const Trace& trace) { benchmark::DoNotOptimize(count_violated_edges(given, trace)); });
  add_call("waiting_along", [](const Plan& given, const Trace& trace) {
    for (RobotId robot = 0; robot < trace.size(); ++robot)
      benchmark::DoNotOptimize(waiting_along(trace[robot], given.robots[robot], *given.layout));
  });
  add_call("write_csv", [](const Plan&, const Trace& trace) {
    Sink sink;
    write_csv(trace, sink);
  });
  add_call("write_agent_paths", [](const Plan& given, const Trace&) {
    Sink sink;
    write_agent_paths(given, sink);
  });
  add("read_trace", [&](State& state) {
    std::ostringstream text;
    write_csv(trace_of(plan), text);
    repeat(state, [&] { return read_trace({"trace", text.view()}, plan.layout.get()); });
  });
}

void add_cases(const std::string& size, const Plan& plan) {
  const AddCase add = [&](const std::string& name, const std::function<void(State&)>& body) {
    const auto unless_refused = [body](State& state) {
      try {
        body(state);
      } catch (const InputError& refusal) {
        state.SkipWithError(refusal.what());
      }
    };
    benchmark::RegisterBenchmark((name + "/" + size).c_str(), unless_refused)->Unit(benchmark::kMillisecond);
  };
  add_planning_cases(add, plan);
  add_operation_cases(add, plan);
  add_trace_cases(add, plan);
}
}  // namespace
}  // namespace ktpg::bench

int main(int argc, char** argv) {
  using namespace ktpg::bench;
  benchmark::Initialize(&argc, argv);
  const ktpg::Plan small = warehouse_plan(30);
  const ktpg::Plan large = argc > 1 ? ktpg::read_plan({argv[1]}) : warehouse_plan(1000);
  const ktpg::Plan wide = tiled(large, 10);
  const ktpg::Plan lengthy = repeated(large, 10);
  add_cases("small", small);
  add_cases("large", large);
  add_cases("robots_x10", wide);
  add_cases("length_x10", lengthy);
  benchmark::RunSpecifiedBenchmarks();
}
