#include "tools/viewer/report/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/trace.hpp"

namespace hakofleet::viewer {
namespace {
using ktpg::PlaceId;

ktpg::LayoutData graph_driven(const ktpg::Trace& trace) {
  ktpg::LayoutData graph;
  std::vector<std::vector<PlaceId>> neighbours;
  for (const auto& rows : trace) {
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const PlaceId place = rows[k].place;
      graph.positions.resize(std::max<std::size_t>(graph.positions.size(), place + 1));
      neighbours.resize(graph.positions.size());
      graph.positions[place] = rows[k].position;
      if (k + 1 == rows.size() || std::ranges::count(neighbours[place], rows[k + 1].place) > 0) continue;
      neighbours[place].push_back(rows[k + 1].place);
      graph.lanes.push_back({place, rows[k + 1].place});
    }
  }
  return graph;
}

bool fits_grid(const ktpg::LayoutData& graph, const ktpg::GridFrame& frame) {
  constexpr double kSlackCells = 1e-4;
  const auto is_whole = [&](double metres) {
    const double cells = metres / frame.cell_size_m;
    return cells > -kSlackCells && cells <= ktpg::kMaxCoordinate && std::abs(cells - std::round(cells)) < kSlackCells;
  };
  const auto is_centre = [&](ktpg::Point at) {
    return is_whole(at.x - frame.origin.x) && is_whole(at.y - frame.origin.y);
  };
  const auto is_step = [&](const ktpg::Lane& lane) {
    return std::abs(distance(graph.positions[lane.from], graph.positions[lane.to]) / frame.cell_size_m - 1) < 0.01;
  };
  return std::ranges::all_of(graph.positions, is_centre) && std::ranges::all_of(graph.lanes, is_step);
}

/// Renumbers the trace's places as a grid orders them.
ktpg::Layout move_to_grid(ktpg::Trace& trace, const std::vector<ktpg::Point>& positions, const ktpg::GridFrame& frame) {
  const auto by_row = [](ktpg::Cell cell) { return std::pair(cell.y, cell.x); };
  std::vector<ktpg::Cell> cells;
  cells.reserve(positions.size());
  for (const ktpg::Point position : positions) cells.push_back(cell_at(frame, position));
  std::vector<ktpg::Cell> sorted = cells;
  std::ranges::sort(sorted, {}, by_row);
  for (auto& rows : trace) {
    for (ktpg::TraceRow& row : rows) {
      const auto found = std::ranges::lower_bound(sorted, by_row(cells[row.place]), {}, by_row);
      row.place = static_cast<PlaceId>(found - sorted.begin());
    }
  }
  return ktpg::make_grid_layout(sorted, frame);
}

/// Moves the rows that follow each removal to a new robot at the end. Returns each robot's index in the file.
std::vector<std::size_t> split_at_removals(Recording& recording) {
  std::vector<std::size_t> file_indices(recording.trace.size());
  std::iota(file_indices.begin(), file_indices.end(), 0);
  recording.robot_count =
      static_cast<std::size_t>(std::ranges::count(recording.trace, false, &ktpg::Trace::value_type::empty));
  if (recording.annotations.empty()) return file_indices;
  recording.annotations.resize(recording.trace.size());
  const auto move_tail = [](auto& lists, std::size_t robot, std::size_t first) {
    std::vector tail(lists[robot].begin() + static_cast<std::ptrdiff_t>(first), lists[robot].end());
    lists[robot].resize(first);
    lists.push_back(std::move(tail));
  };
  for (std::size_t robot = 0, file_count = file_indices.size(); robot < file_count; ++robot) {
    for (std::size_t end = recording.trace[robot].size(); end > 1; --end) {
      if (recording.annotations[robot][end - 2].end_state != ktpg::WorkState::kRemoved) continue;
      move_tail(recording.trace, robot, end - 1);
      move_tail(recording.annotations, robot, end - 1);
      file_indices.push_back(robot);
    }
  }
  return file_indices;
}

/// Adds the robots that the plan lacks, each on the route that it drove.
void add_unplanned_robots(Recording& recording, std::span<const std::size_t> file_indices) {
  auto& robots = recording.plan.robots;
  for (std::size_t robot = robots.size(); robot < recording.trace.size(); ++robot) {
    ktpg::RobotPlan unplanned{.name = std::to_string(robot)};
    if (file_indices[robot] != robot) {
      unplanned.name = robots[file_indices[robot]].name;
      unplanned.spec = robots[file_indices[robot]].spec;
    }
    for (const ktpg::TraceRow& row : recording.trace[robot]) {
      unplanned.visits.push_back({row.place, static_cast<float>(unplanned.visits.size())});
    }
    robots.push_back(std::move(unplanned));
  }
}

bool has_jumps(const ktpg::Trace& trace, const ktpg::Layout& layout) {
  const auto jumps = [&](const ktpg::TraceRow& from, const ktpg::TraceRow& to) {
    return layout.find_lane(from.place, to.place) == nullptr;
  };
  return std::ranges::any_of(trace,
                             [&](const auto& rows) { return std::ranges::adjacent_find(rows, jumps) != rows.end(); });
}

bool is_whole_run(const Recording& recording) {
  const auto starts_at_zero = [](const auto& rows) { return !rows.empty() && rows[0].arrive_s == 0; };
  const auto has_rest = [](const ktpg::RowAnnotation& annotation) { return annotation.rest_s > 0.0; };
  const auto is_uninterrupted = [&](const std::vector<ktpg::RowAnnotation>& annotations) {
    return annotations.back().end_state != ktpg::WorkState::kRemoved &&
           std::none_of(annotations.begin(), annotations.end() - 1, has_rest);
  };
  return !recording.has_jumps && std::ranges::all_of(recording.trace, starts_at_zero) &&
         std::ranges::all_of(recording.annotations, is_uninterrupted);
}

Recording read_rows(const ktpg::Source& source, const ktpg::Layout* layout) {
  auto [trace, annotations] = ktpg::read_annotated_trace(source, layout);
  return {.trace = std::move(trace), .annotations = std::move(annotations)};
}
}  // namespace

Recording read_recording(const ktpg::Source& trace, ktpg::Plan plan) {
  std::ignore = ktpg::validate(plan);
  Recording recording = read_rows(trace, plan.layout.get());
  recording.has_plan = true;
  const std::size_t planned = plan.robots.size();
  recording.trace.resize(std::max(recording.trace.size(), planned));
  for (std::size_t robot = 0; robot < planned; ++robot) {
    const auto& rows = recording.trace[robot];
    const PlaceId start = plan.robots[robot].visits[0].place;
    if (rows.empty() || rows[0].arrive_s > 0 || rows[0].place == start) continue;
    throw ktpg::InputError(fmt::format("{} is not a run of this plan: robot {} starts on {}, and in the plan on {}",
                                       trace.name, plan.robots[robot].name, plan.layout->place_name(rows[0].place),
                                       plan.layout->place_name(start)));
  }
  const std::vector<std::size_t> file_indices = split_at_removals(recording);
  recording.has_jumps = has_jumps(recording.trace, *plan.layout);
  recording.is_whole = recording.trace.size() == planned && is_whole_run(recording);
  recording.plan = std::move(plan);
  add_unplanned_robots(recording, file_indices);
  return recording;
}

Recording read_recording(const ktpg::Source& trace, const ktpg::Layout* layout, ktpg::GridFrame frame) {
  Recording recording = read_rows(trace, layout);
  const std::vector<std::size_t> file_indices = split_at_removals(recording);
  ktpg::LayoutData floor = layout != nullptr ? layout->data() : graph_driven(recording.trace);
  floor.vehicle_types.clear();  // A trace does not say which type a robot has.
  const bool on_cells = layout == nullptr && fits_grid(floor, frame);
  recording.plan.layout = std::make_shared<const ktpg::Layout>(
      on_cells ? move_to_grid(recording.trace, floor.positions, frame) : ktpg::Layout(std::move(floor)));
  recording.has_jumps = has_jumps(recording.trace, *recording.plan.layout);
  recording.is_whole = is_whole_run(recording);
  add_unplanned_robots(recording, file_indices);
  return recording;
}
}  // namespace hakofleet::viewer
