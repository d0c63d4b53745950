#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ktpg/model/units.hpp"

namespace ktpg {
/// One bit for each entry of LayoutData::vehicle_types.
using VehicleMask = std::uint32_t;
inline constexpr VehicleMask kAnyVehicle = ~VehicleMask{0};

/// A straight one-way edge. Where limits differ by vehicle type, two places are joined by several lanes.
struct Lane {
  PlaceId from = 0;
  PlaceId to = 0;
  float max_speed_mps = std::numeric_limits<float>::infinity();
  VehicleMask vehicles = kAnyVehicle;
};

/// Cell (column, row) is centred on origin + cell_size_m * (column, row).
struct GridFrame {
  double cell_size_m = 1;
  Point origin;
};

struct Station {
  std::string name;
  PlaceId place = 0;
};

/// The heading that `vehicles` must assume on a place, whether they stay there or drive on.
struct PlaceConstraint {
  PlaceId place = 0;
  VehicleMask vehicles = kAnyVehicle;
  double heading_rad = 0;
  friend bool operator==(const PlaceConstraint&, const PlaceConstraint&) = default;
};

/// The lowest LaneConstraint::max_rotation_radps: a half turn then takes 52 minutes.
inline constexpr double kMinRotationRadps = 0.001;

/// What `vehicles` must obey on a lane, beyond its speed limit.
struct LaneConstraint {
  std::uint32_t lane = 0;  ///< Index into LayoutData::lanes.
  VehicleMask vehicles = kAnyVehicle;
  std::optional<double> orientation_rad;  ///< The heading on the lane. Only driving forwards is supported.
  bool is_orientation_global = false;     ///< False: `orientation_rad` is relative to the lane's direction.
  std::optional<bool> is_rotation_allowed;
  double max_rotation_radps = kInfinity;
  bool is_reentry_allowed = true;  ///< Whether a robot may return to automatic mode between the lane's ends.
  friend bool operator==(const LaneConstraint&, const LaneConstraint&) = default;
};

/// The part of a layout that may change while a fleet keeps its place ids and routes.
struct LayoutConstraints {
  std::string map_id;  ///< The map that the positions refer to. Empty if the layout names none.
  std::vector<PlaceConstraint> places;
  std::vector<LaneConstraint> lanes;
  friend bool operator==(const LayoutConstraints&, const LayoutConstraints&) = default;
};

struct LayoutData {
  std::vector<Point> positions;
  std::vector<Lane> lanes;
  std::vector<std::string> place_names;    ///< Empty, or one per place.
  std::vector<std::string> lane_names;     ///< Empty, or one per lane.
  std::vector<Station> stations;           ///< Further names for places.
  std::vector<std::string> vehicle_types;  ///< At most 32. Empty: every robot may use every lane.
  std::optional<GridFrame> grid;           ///< Set if the places are grid cells, named "column,row".
  LayoutConstraints constraints;
};

/// Where robots may stand and drive. Immutable.
class Layout {
 public:
  /// Sorts the lanes by origin, and the constraints by index. Throws InputError for a position that is not finite, a
  /// lane that has no length, no speed or an unknown end, or a constraint that is out of range.
  explicit Layout(LayoutData data);

  [[nodiscard]] const LayoutData& data() const { return data_; }
  [[nodiscard]] std::size_t place_count() const { return data_.positions.size(); }
  [[nodiscard]] Point position(PlaceId place) const { return data_.positions[place]; }
  [[nodiscard]] std::span<const Lane> lanes() const { return data_.lanes; }
  [[nodiscard]] std::span<const Lane> lanes_from(PlaceId place) const {
    return {data_.lanes.data() + first_lane_[place], data_.lanes.data() + first_lane_[place + 1]};
  }
  [[nodiscard]] std::uint32_t index_of(const Lane& lane) const {
    return static_cast<std::uint32_t>(&lane - data_.lanes.data());
  }
  /// Null if `vehicle` may not drive straight from one place to the other. Of parallel lanes, it is the one with the
  /// highest speed limit, then the highest rotation limit.
  [[nodiscard]] const Lane* find_lane(PlaceId from, PlaceId to, VehicleMask vehicle = kAnyVehicle) const {
    for (const Lane& lane : lanes_from(from)) {
      if (lane.to != to || (lane.vehicles & vehicle) == 0) continue;
      if (!has_parallel_lanes() || (fastest_for_[index_of(lane)] & vehicle) != 0) return &lane;
    }
    return nullptr;
  }
  /// Whether some vehicle type has several lanes from one place to another.
  [[nodiscard]] bool has_parallel_lanes() const { return !fastest_for_.empty(); }
  /// Whether any constraint sets a heading, an orientation or a rotation limit.
  [[nodiscard]] bool constrains_turns() const { return constrains_turns_; }
  /// Null if `vehicle` may have any heading on `place`.
  [[nodiscard]] const PlaceConstraint* find_place_constraint(PlaceId place, VehicleMask vehicle) const;
  /// Null if only its speed limit applies to `vehicle` on `lane`, which must be one of lanes().
  [[nodiscard]] const LaneConstraint* find_lane_constraint(const Lane& lane, VehicleMask vehicle) const;
  /// Whether any lanes that `vehicle` may use lead from one place to the other.
  [[nodiscard]] bool leads(PlaceId from, PlaceId to, VehicleMask vehicle) const;
  /// Throws InputError for a type that the layout does not know, and for none where the layout has several.
  [[nodiscard]] VehicleMask vehicle_mask(std::string_view vehicle_type) const;

  [[nodiscard]] std::string place_name(PlaceId place) const;
  /// Looks up a place's name, a station, or on a grid what parse_cell() reads.
  [[nodiscard]] std::optional<PlaceId> find_place(std::string_view name) const;

 private:
  LayoutData data_;
  std::vector<std::uint32_t> first_lane_;
  /// For each lane, the vehicle types for which find_lane() gives it. Empty if there are no parallel lanes.
  std::vector<VehicleMask> fastest_for_;
  bool constrains_turns_ = false;
};

struct Cell {
  std::int32_t x = 0;  ///< Column.
  std::int32_t y = 0;  ///< Row.
  friend bool operator==(Cell, Cell) = default;
};

/// Reads "column,row", with or without parentheses.
[[nodiscard]] std::optional<Cell> parse_cell(std::string_view name);

/// The cell whose centre is nearest to `position`, which must be within the limits of a map.
[[nodiscard]] Cell cell_at(const GridFrame& frame, Point position);

/// Place i is cells[i], joined both ways to each of its four neighbours. `cells` is sorted by row, then by column.
[[nodiscard]] Layout make_grid_layout(std::span<const Cell> cells, GridFrame frame = {});
}  // namespace ktpg
