#include "grid.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ktpg::readers {
namespace {
Cell far_corner(const Layout& grid) {
  Point far = grid.data().grid->origin;
  for (const Point position : grid.data().positions) far = {std::max(far.x, position.x), std::max(far.y, position.y)};
  const auto cells = [&](double metres) {
    return static_cast<std::int32_t>(std::min<double>(metres / grid.data().grid->cell_size_m + 0.5, kMaxCoordinate));
  };
  return {cells(far.x - grid.data().grid->origin.x), cells(far.y - grid.data().grid->origin.y)};
}

constexpr Axes other(Axes axes) { return axes == Axes::kColumnFirst ? Axes::kRowFirst : Axes::kColumnFirst; }
constexpr std::string_view option_for(Axes axes) { return axes == Axes::kColumnFirst ? "--axes xy" : "--axes yx"; }
constexpr std::string_view order_of(Axes axes) { return axes == Axes::kColumnFirst ? "(x, y)" : "(y, x)"; }

/// Names the first visit that is not on the layout, if there is one.
std::optional<std::string> find_misfit(const GridPlan& grid, const CellIndex& index, Axes axes) {
  for (const RobotPlan& robot : grid.robots) {
    for (const Visit& visit : robot.visits) {
      const Cell cell = to_cell(visit.place, axes);
      if (index.find(cell) != kNone) continue;
      return fmt::format("robot {} is on cell (x,y) = ({},{}) at step {}, which is an obstacle or outside the map",
                         robot.name, cell.x, cell.y, visit.step);
    }
  }
  return std::nullopt;
}

[[noreturn]] void ask_for_axes(const Text& text, std::string_view why) {
  text.fail_at(0, fmt::format("the file does not say whether its cells are (x, y, time) or (y, x, time), and {}; "
                              "give --axes xy if the column comes first, or --axes yx if the row does",
                              why));
}

/// The axes under which the whole plan is on the layout.
Axes fitting_axes(const GridPlan& grid, const Text& text, const CellIndex& index, Axes axes) {
  if (axes != Axes::kByFormat) {
    const auto misfit = find_misfit(grid, index, axes);
    if (!misfit) return axes;
    if (find_misfit(grid, index, other(axes))) text.fail_at(0, *misfit);
    text.fail_at(0, fmt::format("{}; the plan would fit with its cells read as {}: if that is meant, give {}", *misfit,
                                order_of(other(axes)), option_for(other(axes))));
  }
  const auto as_xy = find_misfit(grid, index, Axes::kColumnFirst);
  const auto as_yx = find_misfit(grid, index, Axes::kRowFirst);
  if (!as_xy && !as_yx) ask_for_axes(text, "the map fits both");
  if (as_xy && as_yx) {
    text.fail_at(0,
                 fmt::format("the plan does not fit the map. Read as (x, y), {}. Read as (y, x), {}", *as_xy, *as_yx));
  }
  return as_xy ? Axes::kRowFirst : Axes::kColumnFirst;
}

CellIndex mark_cells(const GridPlan& grid, Axes axes) {
  Cell corner;
  for (const RobotPlan& robot : grid.robots) {
    for (const Visit& visit : robot.visits) {
      const Cell cell = to_cell(visit.place, axes);
      corner = {std::max(corner.x, cell.x), std::max(corner.y, cell.y)};
    }
  }
  CellIndex index(corner);
  for (const RobotPlan& robot : grid.robots) {
    for (const Visit& visit : robot.visits) index.set(to_cell(visit.place, axes), 0);
  }
  return index;
}

PlanFile finish(GridPlan grid, const CellIndex& index, Axes axes, std::shared_ptr<const Layout> layout) {
  for (RobotPlan& robot : grid.robots) {
    for (Visit& visit : robot.visits) visit.place = index.find(to_cell(visit.place, axes));
  }
  return {Plan{std::move(layout), std::move(grid.robots)}, fmt::format("{}, cells as {}", grid.format, order_of(axes))};
}
}  // namespace

bool holds_positions(std::string_view line) {
  for (auto open = line.find('('); open != std::string_view::npos; open = line.find('(', open + 1)) {
    const auto comma = line.find_first_not_of("0123456789 ", open + 1);
    if (comma == std::string_view::npos || comma == open + 1 || line[comma] != ',') continue;
    const auto second = line.find_first_not_of(' ', comma + 1);
    if (second != std::string_view::npos && is_digit(line[second])) return true;
  }
  return line.find(")->") != std::string_view::npos;
}

Cell cell_of(const Layout& layout, PlaceId place) { return cell_at(*layout.data().grid, layout.position(place)); }

CellIndex::CellIndex(Cell corner) : corner_(corner) {
  if (offset(corner) < kMaxMapCells) dense_.assign(offset(corner) + 1, kNone);
}

CellIndex::CellIndex(const Layout& grid) : CellIndex(far_corner(grid)) {
  for (PlaceId place = 0; place < grid.place_count(); ++place) {
    const Cell cell = cell_of(grid, place);
    if (cell.x >= 0 && cell.y >= 0 && cell.x <= corner_.x && cell.y <= corner_.y) set(cell, place);
  }
}

std::vector<Cell> CellIndex::renumber() {
  std::vector<Cell> cells;
  const auto add = [&](std::size_t at) {
    cells.push_back({static_cast<std::int32_t>(at % width()), static_cast<std::int32_t>(at / width())});
  };
  for (std::size_t at = 0; at < dense_.size(); ++at) {
    if (dense_[at] != kNone) add(at);
  }
  for (const auto& entry : sparse_) add(entry.first);
  if (!sparse_.empty()) std::ranges::sort(cells, {}, [&](Cell cell) { return offset(cell); });
  for (PlaceId place = 0; place < cells.size(); ++place) set(cells[place], place);
  return cells;
}

PlanFile put_on_layout(GridPlan grid, const Text& text, const ReadOptions& options) {
  if (grid.robots.empty()) text.fail_at(0, "the plan has no robots");
  Axes axes = options.axes == Axes::kByFormat ? grid.axes : options.axes;
  if (!options.layout) {
    if (axes == Axes::kByFormat) ask_for_axes(text, "there is no --map to tell");
    CellIndex index = mark_cells(grid, axes);
    auto layout = std::make_shared<const Layout>(make_grid_layout(index.renumber(), options.frame));
    return finish(std::move(grid), index, axes, std::move(layout));
  }
  if (!options.layout->data().grid) {
    text.fail_at(0,
                 "the plan is on a grid and the layout is not; give a MovingAI map, or a JSON plan that names nodes");
  }
  const CellIndex index(*options.layout);
  axes = fitting_axes(grid, text, index, axes);
  return finish(std::move(grid), index, axes, options.layout);
}
}  // namespace ktpg::readers
