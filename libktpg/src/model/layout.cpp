#include "ktpg/model/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <tuple>

#include "ktpg/model/error.hpp"
#include "ktpg/model/spaces.hpp"

namespace ktpg {
namespace {
template <typename Item>
void permute(std::vector<Item>& items, const std::vector<std::uint32_t>& order) {
  if (items.empty()) return;
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const std::uint32_t index : order) sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

void validate_constraints(const LayoutData& data) {
  for (const PlaceConstraint& constraint : data.constraints.places) {
    if (constraint.place >= data.positions.size() || !std::isfinite(constraint.heading_rad)) {
      throw InputError(fmt::format(
          "a constraint has place = {} and heading_rad = {}; expected an index below {} and a finite heading",
          constraint.place, constraint.heading_rad, data.positions.size()));
    }
  }
  for (const LaneConstraint& constraint : data.constraints.lanes) {
    if (constraint.lane >= data.lanes.size() || !(constraint.max_rotation_radps >= kMinRotationRadps)) {
      throw InputError(fmt::format(
          "a constraint has lane = {} and max_rotation_radps = {}; expected an index below {} and at least {} rad/s",
          constraint.lane, constraint.max_rotation_radps, data.lanes.size(), kMinRotationRadps));
    }
  }
}

bool contains_parallel_lanes(const Layout& layout) {
  std::vector<VehicleMask> vehicles_by_end(layout.place_count());
  for (PlaceId place = 0; place < layout.place_count(); ++place) {
    for (const Lane& lane : layout.lanes_from(place)) {
      if ((vehicles_by_end[lane.to] & lane.vehicles) != 0) return true;
      vehicles_by_end[lane.to] |= lane.vehicles;
    }
    for (const Lane& lane : layout.lanes_from(place)) vehicles_by_end[lane.to] = 0;
  }
  return false;
}

/// For each lane, the vehicle types that have no faster lane between the same places.
std::vector<VehicleMask> select_fastest_lanes(const Layout& layout) {
  std::vector<VehicleMask> fastest_for(layout.lanes().size());
  std::vector<const Lane*> lanes;
  for (VehicleMask vehicle = 1; vehicle != 0; vehicle <<= 1U) {
    const auto get_rank = [&](const Lane* lane) {
      const LaneConstraint* const constraint = layout.find_lane_constraint(*lane, vehicle);
      const double max_rotation_radps = constraint != nullptr ? constraint->max_rotation_radps : kInfinity;
      return std::tuple(lane->from, lane->to, -lane->max_speed_mps, -max_rotation_radps, lane);
    };
    lanes.clear();
    for (const Lane& lane : layout.lanes()) {
      if ((lane.vehicles & vehicle) != 0) lanes.push_back(&lane);
    }
    std::ranges::sort(lanes, {}, get_rank);
    const auto slower =
        std::ranges::unique(lanes, {}, [](const Lane* lane) { return std::pair(lane->from, lane->to); });
    lanes.erase(slower.begin(), slower.end());
    for (const Lane* lane : lanes) fastest_for[layout.index_of(*lane)] |= vehicle;
  }
  return fastest_for;
}

/// The first of `constraints`, which are sorted by `key`, that has this `index` and applies to `vehicle`.
template <typename Constraint>
const Constraint* find_constraint(const std::vector<Constraint>& constraints, std::uint32_t Constraint::*key,
                                  std::uint32_t index, VehicleMask vehicle) {
  for (const Constraint& constraint : std::ranges::equal_range(constraints, index, {}, key)) {
    if ((constraint.vehicles & vehicle) != 0) return &constraint;
  }
  return nullptr;
}

std::optional<std::int32_t> parse_coordinate(std::string_view text) {
  text = trim(text);
  std::int32_t value = -1;
  const bool is_whole = std::from_chars(text.begin(), text.end(), value).ptr == text.end();
  return is_whole && value >= 0 ? std::optional(value) : std::nullopt;
}

Point centre(const GridFrame& frame, Cell cell) {
  return {frame.origin.x + frame.cell_size_m * cell.x, frame.origin.y + frame.cell_size_m * cell.y};
}
}  // namespace

Layout::Layout(LayoutData data) : data_(std::move(data)), first_lane_(data_.positions.size() + 1) {
  const std::size_t places = place_count();
  if ((!data_.place_names.empty() && data_.place_names.size() != places) ||
      (!data_.lane_names.empty() && data_.lane_names.size() != data_.lanes.size())) {
    throw InputError("a layout must name all of its places or none, and all of its lanes or none");
  }
  if (data_.vehicle_types.size() > std::numeric_limits<VehicleMask>::digits) {
    throw InputError(fmt::format("the layout has {} vehicle types; the limit is 32", data_.vehicle_types.size()));
  }
  for (PlaceId place = 0; place < places; ++place) {
    if (!std::isfinite(position(place).x) || !std::isfinite(position(place).y)) {
      throw InputError(fmt::format("place {} has no finite position", place_name(place)));
    }
  }
  for (const Lane& lane : data_.lanes) {
    if (lane.from >= places || lane.to >= places) throw InputError("a lane ends on a place that is not in the layout");
    const Point way = position(lane.to) - position(lane.from);
    if (dot(way, way) < 1e-6 || !(lane.max_speed_mps > 0)) {
      throw InputError(fmt::format("the lane from {} to {} needs a length of 1 mm or more and a positive speed limit",
                                   place_name(lane.from), place_name(lane.to)));
    }
    ++first_lane_[lane.from + 1];
  }
  validate_constraints(data_);
  std::partial_sum(first_lane_.begin(), first_lane_.end(), first_lane_.begin());
  if (!std::ranges::is_sorted(data_.lanes, {}, &Lane::from)) {
    std::vector<std::uint32_t> order(data_.lanes.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return data_.lanes[index].from; });
    permute(data_.lanes, order);
    permute(data_.lane_names, order);
    std::vector<std::uint32_t> sorted_indices(order.size());
    for (std::uint32_t index = 0; index < order.size(); ++index) sorted_indices[order[index]] = index;
    for (LaneConstraint& constraint : data_.constraints.lanes) constraint.lane = sorted_indices[constraint.lane];
  }
  std::ranges::stable_sort(data_.constraints.places, {}, &PlaceConstraint::place);
  std::ranges::stable_sort(data_.constraints.lanes, {}, &LaneConstraint::lane);
  if (!data_.grid && contains_parallel_lanes(*this)) fastest_for_ = select_fastest_lanes(*this);
  constrains_turns_ = !data_.constraints.places.empty() ||
                      std::ranges::any_of(data_.constraints.lanes, [](const LaneConstraint& constraint) {
                        return constraint.orientation_rad || constraint.max_rotation_radps < kInfinity;
                      });
}

const PlaceConstraint* Layout::find_place_constraint(PlaceId place, VehicleMask vehicle) const {
  return find_constraint(data_.constraints.places, &PlaceConstraint::place, place, vehicle);
}

const LaneConstraint* Layout::find_lane_constraint(const Lane& lane, VehicleMask vehicle) const {
  return find_constraint(data_.constraints.lanes, &LaneConstraint::lane, index_of(lane), vehicle);
}

bool Layout::leads(PlaceId from, PlaceId to, VehicleMask vehicle) const {
  std::vector<bool> seen(place_count());
  std::vector<PlaceId> queue{from};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (queue[next] == to) return true;
    for (const Lane& lane : lanes_from(queue[next])) {
      if ((lane.vehicles & vehicle) == 0 || seen[lane.to]) continue;
      seen[lane.to] = true;
      queue.push_back(lane.to);
    }
  }
  return false;
}

VehicleMask Layout::vehicle_mask(std::string_view vehicle_type) const {
  const auto& types = data_.vehicle_types;
  if (types.empty() || (types.size() == 1 && vehicle_type.empty())) return kAnyVehicle;
  const auto found = std::ranges::find(types, vehicle_type);
  if (found == types.end()) {
    throw InputError(fmt::format("the layout has no vehicle type '{}'; give each robot one of: {}", vehicle_type,
                                 fmt::join(types, ", ")));
  }
  return VehicleMask{1} << (found - types.begin());
}

std::string Layout::place_name(PlaceId place) const {
  if (!data_.place_names.empty()) return data_.place_names[place];
  if (!data_.grid) return std::to_string(place);
  const Cell cell = cell_at(*data_.grid, position(place));
  return fmt::format("{},{}", cell.x, cell.y);
}

std::optional<PlaceId> Layout::find_place(std::string_view name) const {
  const auto index_in = [](const auto& items, const auto& item) -> std::optional<PlaceId> {
    const auto found = std::ranges::find(items, item);
    return found == items.end() ? std::nullopt : std::optional(static_cast<PlaceId>(found - items.begin()));
  };
  if (const auto place = index_in(data_.place_names, name)) return place;
  if (const auto station = std::ranges::find(data_.stations, name, &Station::name); station != data_.stations.end()) {
    return station->place;
  }
  if (data_.grid) {
    const auto cell = parse_cell(name);
    return cell ? index_in(data_.positions, centre(*data_.grid, *cell)) : std::nullopt;
  }
  PlaceId place = kNone;
  const bool is_number = std::from_chars(name.begin(), name.end(), place).ptr == name.end();
  return data_.place_names.empty() && is_number && place < place_count() ? std::optional(place) : std::nullopt;
}

std::optional<Cell> parse_cell(std::string_view name) {
  name = trim(name);
  if (name.starts_with('(') && name.ends_with(')')) name = name.substr(1, name.size() - 2);
  const std::size_t comma = name.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const auto x = parse_coordinate(name.substr(0, comma));
  const auto y = parse_coordinate(name.substr(comma + 1));
  return x && y ? std::optional(Cell{*x, *y}) : std::nullopt;
}

Cell cell_at(const GridFrame& frame, Point position) {
  const Point offset = position - frame.origin;
  return {static_cast<std::int32_t>(std::lround(offset.x / frame.cell_size_m)),
          static_cast<std::int32_t>(std::lround(offset.y / frame.cell_size_m))};
}

Layout make_grid_layout(std::span<const Cell> cells, GridFrame frame) {
  if (!(frame.cell_size_m > 0)) throw InputError("the cell size must be positive");
  LayoutData data{.grid = frame};
  data.positions.reserve(cells.size());
  data.lanes.reserve(4 * cells.size());
  const auto key = [](Cell cell, int dx, int dy) {
    return std::pair(std::int64_t{cell.y} + dy, std::int64_t{cell.x} + dx);
  };
  // The cells are sorted, so the search for each kind of neighbour only ever moves forward.
  constexpr std::array<Cell, 4> kWays{{{0, -1}, {-1, 0}, {1, 0}, {0, 1}}};
  std::array<PlaceId, 4> cursors{};
  for (PlaceId place = 0; place < cells.size(); ++place) {
    data.positions.push_back(centre(frame, cells[place]));
    for (std::size_t way = 0; way < kWays.size(); ++way) {
      const auto wanted = key(cells[place], kWays[way].x, kWays[way].y);
      PlaceId& cursor = cursors[way];
      while (cursor < cells.size() && key(cells[cursor], 0, 0) < wanted) ++cursor;
      if (cursor < cells.size() && key(cells[cursor], 0, 0) == wanted) data.lanes.push_back({place, cursor});
    }
  }
  return Layout(std::move(data));
}
}  // namespace ktpg
