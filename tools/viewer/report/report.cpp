#include "tools/viewer/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "ktpg/sim/waiting.hpp"
#include "tools/common/run_summary.hpp"
#include "tools/viewer/page/page_json.hpp"
#include "tools/viewer/page/pages.hpp"

namespace hakofleet::viewer {
namespace {
using ktpg::Waiting;
using ktpg::WorkState;

/// The annotation of the last row of `robot`. Where a whole run has none, the state is inferred from its goal.
ktpg::RowAnnotation get_final_annotation(const Recording& recording, std::size_t robot) {
  if (recording.trace[robot].empty()) return {};
  if (!recording.annotations.empty()) return recording.annotations[robot].back();
  if (!recording.is_whole) return {};
  const ktpg::TraceRow& last = recording.trace[robot].back();
  const bool is_on_goal =
      last.depart_s == ktpg::kInfinity && last.place == recording.plan.robots[robot].visits.back().place;
  return {.end_state = is_on_goal ? WorkState::kResting : WorkState::kWorking};
}

bool is_unfinished(const Recording& recording, std::size_t robot) {
  const ktpg::RowAnnotation annotation = get_final_annotation(recording, robot);
  return annotation.end_state == WorkState::kWorking && annotation.end_s == ktpg::kInfinity;
}

/// The end of the period if the trace has one, else its last arrival or departure.
double get_end_time(const Recording& recording) {
  double end_s = 0;
  for (std::size_t robot = 0; robot < recording.trace.size(); ++robot) {
    if (recording.trace[robot].empty()) continue;
    const ktpg::TraceRow& last = recording.trace[robot].back();
    const double own_end_s = get_final_annotation(recording, robot).end_s;
    const double last_event_s = last.depart_s != ktpg::kInfinity ? last.depart_s : last.arrive_s;
    end_s = std::max(end_s, own_end_s != ktpg::kInfinity ? own_end_s : last_event_s);
  }
  return end_s;
}

/// A stall that never ends is counted until `end_s`.
std::vector<Waiting> waiting_of(const Recording& recording, std::size_t robot, double end_s) {
  const auto& rows = recording.trace[robot];
  std::span<const ktpg::RowAnnotation> annotations;
  if (!recording.annotations.empty()) annotations = recording.annotations[robot];
  auto steps = waiting_along(rows, recording.plan.robots[robot], *recording.plan.layout, annotations);
  if (is_unfinished(recording, robot)) steps.back().lost_s = end_s - rows.back().arrive_s;
  return steps;
}

/// Whether the file tells, for every robot, when it had work and when it was on the floor.
bool has_work_states(const Recording& recording) {
  const auto has_end_state = [](const auto& annotations) {
    return annotations.empty() || annotations.back().end_state;
  };
  return !recording.annotations.empty() && std::ranges::all_of(recording.annotations, has_end_state);
}

Figures get_period_figures(const Recording& recording) {
  double driven_m = 0;
  std::vector<ktpg::Presence> presences(recording.trace.size());
  for (std::size_t robot = 0; robot < recording.trace.size(); ++robot) {
    const auto& rows = recording.trace[robot];
    for (std::size_t k = 1; k < rows.size(); ++k) driven_m += distance(rows[k - 1].position, rows[k].position);
    if (!rows.empty()) presences[robot] = {rows[0].arrive_s, get_final_annotation(recording, robot).end_s};
  }
  Figures figures{{"robots", "robots", recording.robot_count}, {"driven_m", "driven", driven_m, "m"}};
  if (has_work_states(recording) && !recording.has_jumps) {
    const Figure conflicts{"conflicts", "conflicts", count_conflicts(recording.plan, recording.trace, presences)};
    figures.push_back(conflicts);
  }
  return figures;
}

Figures whole_run_figures(const Recording& recording) {
  Figures figures = run_figures(recording.plan, ktpg::summarize(recording.plan, recording.trace), {});
  // A trace says nothing of the planner, of the speed between waypoints, or of where a robot was bound.
  std::vector<std::string_view> known{"robots", "conflicts", "cost_s", "free_run_s", "makespan_s", "mean_speed_mps"};
  if (recording.has_plan) known.insert(known.end(), {"arrived", "delay_s", "rerouted", "unfinished"});
  std::erase_if(figures, [&](const Figure& figure) { return std::ranges::count(known, figure.key) == 0; });
  return figures;
}

/// Seven whole numbers for each row, as web/recording.js reads them. Times are differences, which are short.
void append_rows(fmt::memory_buffer& text, std::span<const ktpg::TraceRow> rows, std::span<const Waiting> waiting) {
  const auto thousandths = [](double value) { return std::llround(value * 1e3); };
  const auto hundredths = [](double value) { return std::llround(value * 1e2); };
  long long clock_ms = 0;
  const auto advance_to = [&](double time_s) {
    const long long before_ms = clock_ms;
    if (time_s != ktpg::kInfinity) clock_ms = std::max(clock_ms, thousandths(time_s));
    return clock_ms - before_ms;
  };
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (const long long value :
         {static_cast<long long>(rows[k].place), advance_to(rows[k].arrive_s), advance_to(rows[k].depart_s),
          hundredths(rows[k].speed_mps), hundredths(waiting[k].free_speed_mps), thousandths(waiting[k].free_drive_s),
          thousandths(waiting[k].lost_s)}) {
      const fmt::format_int digits(value);
      text.append(digits.data(), digits.data() + digits.size());
      text.push_back(',');
    }
  }
  if (!rows.empty()) text.resize(text.size() - 1);
}

/// The row index and the seconds of each rest.
std::vector<std::string> format_rests(const Recording& recording, std::size_t robot) {
  std::vector<std::string> rests;
  if (recording.annotations.empty()) return rests;
  for (std::size_t row = 0; row < recording.trace[robot].size(); ++row) {
    const double rest_s = recording.annotations[robot][row].rest_s.value_or(0);
    if (rest_s > 0) rests.push_back(fmt::format("[{},{:.3f}]", row, rest_s));
  }
  return rests;
}

void write_robot(const Recording& recording, std::size_t robot, double end_s, std::ostream& out) {
  const ktpg::RobotPlan& planned = recording.plan.robots[robot];
  const ktpg::RowAnnotation annotation = get_final_annotation(recording, robot);
  const WorkState end_state = annotation.end_state.value_or(WorkState::kResting);
  fmt::memory_buffer text;
  fmt::format_to(std::back_inserter(text), R"({{"name":{},"radius":{},"topSpeed":{},"heading":{},"unfinished":{},)",
                 json_string(planned.name), planned.spec.radius_m, planned.spec.limits.max_speed_mps,
                 planned.heading_rad ? fmt::to_string(*planned.heading_rad) : "null", is_unfinished(recording, robot));
  fmt::format_to(std::back_inserter(text), R"("endState":"{}","endTime":{},"rests":[{}],"rows":[)",
                 ktpg::kWorkStateNames[static_cast<std::size_t>(end_state)], std::min(annotation.end_s, end_s),
                 fmt::join(format_rests(recording, robot), ","));
  append_rows(text, recording.trace[robot], waiting_of(recording, robot, end_s));
  out << std::string_view(text.data(), text.size()) << "]}";
}
}  // namespace

Figures report_figures(const Recording& recording) {
  const double end_s = get_end_time(recording);
  double lost_s = 0;
  Figure::Names waiting_names;
  for (std::size_t robot = 0; robot < recording.trace.size(); ++robot) {
    const std::vector<Waiting> steps = waiting_of(recording, robot, end_s);
    for (const Waiting& step : steps) lost_s += step.lost_s;
    const bool is_working = get_final_annotation(recording, robot).end_state == WorkState::kWorking;
    if (is_working && (steps.back().lost_s > 0 || is_unfinished(recording, robot))) {
      waiting_names.push_back(recording.plan.robots[robot].name);
    }
  }
  Figures figures = recording.is_whole ? whole_run_figures(recording) : get_period_figures(recording);
  const Figure::Value names = std::move(waiting_names);
  // The list of unfinished robots may be the same one, and text need not show it twice.
  const bool is_repeated = std::ranges::count(figures, names, &Figure::value) > 0;
  const Figures waiting{{"waiting_s", "waiting", lost_s, "s"},
                        {"still_waiting", is_repeated ? "" : "still waiting", names}};
  figures.insert(figures.end(), waiting.begin(), waiting.end());
  return figures;
}

void write_report(const Recording& recording, const Figures& figures, std::string_view title, std::ostream& out) {
  std::vector<std::string> tiles;
  for (const Figure& figure : figures) {
    const std::string value = to_text({.value = figure.value});
    if (value.empty() || figure.label.empty()) continue;
    tiles.push_back(fmt::format("[{},{},{}]", json_string(figure.label), json_string(value), json_string(figure.unit)));
  }
  out << kReportHead
      << fmt::format(
             R"({{"title":{},"hasPlan":{},"isWhole":{},"hasWorkStates":{},"figures":[{}],"floor":{},"robots":[)",
             json_string(title), recording.has_plan, recording.is_whole, has_work_states(recording),
             fmt::join(tiles, ","), floor_json(*recording.plan.layout));
  const double end_s = get_end_time(recording);
  for (std::size_t robot = 0; robot < recording.trace.size(); ++robot) {
    out << (robot > 0 ? ",\n" : "\n");
    write_robot(recording, robot, end_s, out);
  }
  out << "]}" << kReportTail;
}
}  // namespace hakofleet::viewer
