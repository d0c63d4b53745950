// bench_claims [PLAN]: the claims of the WinkTPG paper as Markdown tables, on PLAN or on 1,000 robots in a warehouse.
#include <fmt/format.h>

#include <numbers>

#include "ktpg/readers/read.hpp"
#include "ktpg/sim/simulation.hpp"
#include "plans.hpp"

namespace ktpg::bench {
namespace {
constexpr int kSeeds = 3;

struct NamedNoise {
  std::string_view name;
  Noise noise;
};
constexpr std::array<NamedNoise, 4> kNoises{{{"none", {}},
                                             {"gaussian:0.05", {Noise::Kind::kGaussian, 0.05}},
                                             {"uniform:0.05", {Noise::Kind::kUniform, 0.05}},
                                             {"delay:0.05,0.5,3", {Noise::Kind::kDelay, 0.5, 0.05, 3}}}};

void print_header(std::string_view first, std::string_view second) {
  fmt::print("| {} | {} | Cost, s | Mean speed, m/s | Stops | Hard brakes | Violated edges | Traffic, kB/s |\n", first,
             second);
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- |\n");
}

/// Means over the seeds.
void print_row(std::string_view name, const Plan& plan, Options options, const NamedNoise& noise) {
  options.order = Freedom::kKeep;
  options.margins = noise.noise;
  std::array<double, 6> sums{};
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Simulation simulation(plan, options, {.noise = noise.noise, .seed = seed});
    simulation.run();
    const Trace trace = simulation.take_trace();
    const Summary summary = summarize(plan, trace);
    const std::array figures{summary.cost_s,
                             summary.mean_speed_mps,
                             static_cast<double>(summary.stops),
                             static_cast<double>(summary.hard_brakes),
                             static_cast<double>(count_violated_edges(plan, trace).violated),
                             static_cast<double>(simulation.traffic().bytes) / 1000 / summary.makespan_s};
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += figures[i] / kSeeds;
  }
  fmt::print("| {} | {} | {:.0f} | {:.3f} | {:.0f} | {:.0f} | {:.1f} | {:.0f} |\n", noise.name, name, sums[0], sums[1],
             sums[2], sums[3], sums[4], sums[5]);
}

void print_claims(Plan plan) {
  for (RobotPlan& robot : plan.robots) robot.heading_rad = std::numbers::pi;
  print_header("Noise", "Method");
  for (const NamedNoise& noise : kNoises) {
    print_row("ADG", plan, {.method = Method::kAdg}, noise);
    print_row("continuous ADG", plan, {.method = Method::kContinuousAdg}, noise);
    print_row("WinkTPG", plan, {.guard = false}, noise);
    print_row("WinkTPG, guard on", plan, {}, noise);
  }
  fmt::print("\n");
  print_header("Noise", "Replan period");
  for (const double period_s : {1, 2, 5, 10})
    print_row(fmt::format("{} s", period_s), plan, {.guard = false, .replan_period_s = period_s}, kNoises[1]);
  print_row("never: kTPG", plan, {.method = Method::kKtpg, .guard = false}, kNoises[1]);
}
}  // namespace
}  // namespace ktpg::bench

int main(int argc, char** argv) {
  try {
    ktpg::bench::print_claims(argc > 1 ? ktpg::read_plan({argv[1]}) : ktpg::bench::warehouse_plan(1000));
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_claims: {}\n", error.what());
    return 2;
  }
}
