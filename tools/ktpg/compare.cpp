#include <fmt/format.h>

#include <algorithm>

#include "tools/ktpg/commands.hpp"
#include "tools/ktpg/simulate.hpp"

namespace hakofleet {
namespace {
using ktpg::Freedom;
using ktpg::Method;

struct Contender {
  std::string_view name;
  Method method;
  bool guard;
  Freedom order;
  Freedom routes = Freedom::kKeep;
};
constexpr std::array kContenders = std::to_array<Contender>({
    {"adg", Method::kAdg, true, Freedom::kKeep},
    {"adg-continuous", Method::kContinuousAdg, true, Freedom::kKeep},
    {"paper", Method::kWink, false, Freedom::kKeep},
    {"default", Method::kWink, true, Freedom::kOptimize},
    {"free-routes", Method::kWink, true, Freedom::kOptimize, Freedom::kOptimize},
});

struct Comparison {
  std::vector<Figures> rows;  ///< Each starts with the contender's name.
  std::string note;
  bool default_succeeded = false;
};

Comparison compare(const RunArguments& arguments) {
  ProgressLine progress("reading");
  const Run run = load_run(arguments);
  Comparison comparison;
  const std::vector<ktpg::Rotation> rotations = ktpg::validate(run.plan);
  if (!rotations.empty()) {
    comparison.note =
        "The methods that keep the order cannot run this plan: " + ktpg::describe(run.plan, rotations.front());
  }
  for (const Contender& contender : kContenders) {
    if (contender.order == Freedom::kKeep && !rotations.empty()) continue;
    if (contender.routes == Freedom::kOptimize && run.config.layout.file.empty()) continue;
    ktpg::Options options = run.config.planner;
    options.method = contender.method;
    options.guard = contender.guard;
    options.order = contender.order;
    options.routes = contender.routes;
    const RunOutcome outcome = simulate(run.plan, options, run.config.disturbances, progress);
    const ktpg::Summary summary = ktpg::summarize(run.plan, outcome.trace);
    Figures& row = comparison.rows.emplace_back(run_figures(run.plan, summary, outcome));
    row.insert(row.begin(), {"name", "", std::string(contender.name)});
    if (contender.name == "default") comparison.default_succeeded = succeeded(summary);
  }
  return comparison;
}

void print_table(const Comparison& comparison) {
  constexpr std::array<std::string_view, 8> kColumns{"cost_s", "delay_s",     "makespan_s", "mean_speed_mps",
                                                     "stops",  "hard_brakes", "arrived",    "conflicts"};
  std::vector<std::string> lines{fmt::format("{:<14}", "")};
  for (const Figures& row : comparison.rows) lines.push_back(fmt::format("{:<14}", to_text(row.front())));
  for (const std::string_view key : kColumns) {
    const auto figure_in = [&](const Figures& row) { return *std::ranges::find(row, key, &Figure::key); };
    std::vector<std::string> cells{std::string(figure_in(comparison.rows.front()).label)};
    for (const Figures& row : comparison.rows) cells.push_back(to_text(figure_in(row)));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t i = 0; i < cells.size(); ++i)
      lines[i] += fmt::format("  {:>{}}", cells[i].empty() ? "-" : cells[i], width);
  }
  if (!comparison.note.empty()) lines.push_back(comparison.note);
  fmt::print("{}\n", fmt::join(lines, "\n"));
}

void print_json(const Comparison& comparison) {
  std::vector<std::string> runs;
  runs.reserve(comparison.rows.size());
  for (const Figures& row : comparison.rows) runs.push_back(to_json(row));
  fmt::print("{{\"runs\":[{}]}}\n", fmt::join(runs, ","));
  if (!comparison.note.empty()) fmt::print(stderr, "{}\n", comparison.note);
}
}  // namespace

void add_compare(Command& ktpg) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command = ktpg.subcommand("compare", "Run a plan under ADG, the paper's method and the defaults",
                                    "ktpg compare examples/warehouse/plan.txt --map examples/warehouse/warehouse.map");
  add_plan_options(command, *arguments);
  add_disturbance_options(command, *arguments);
  add_tuning_options(command, *arguments);
  command.action([arguments] {
    const Comparison comparison = compare(*arguments);
    arguments->json ? print_json(comparison) : print_table(comparison);
    // A baseline that fails is a finding, not a failure.
    return comparison.default_succeeded ? kExitSuccess : kExitFailed;
  });
}
}  // namespace hakofleet
