// VDMA's Layout Interchange Format: one level of nodes and straight one-way edges.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <unordered_set>

#include "parsers.hpp"

namespace ktpg::readers {
namespace {
constexpr double kToleranceM = 0.001;

Point read_point(Json point) {
  constexpr double kFarthestM = 1e8;
  const Point position{point["x"].number(), point["y"].number()};
  if (std::max(std::abs(position.x), std::abs(position.y)) > kFarthestM) {
    point.fail(fmt::format("the position is beyond the limit of {:.0f} m", kFarthestM));
  }
  return position;
}

/// A NURBS curve stays within the hull of its control points, so it is straight if they advance along the edge.
bool is_straight(Json trajectory, Point from, Point to) {
  const double length = distance(from, to);
  double reached = 0;
  for (const Json control : trajectory["controlPoints"].items()) {
    const Point offset = read_point(control) - from;
    const double along = dot(offset, to - from) / length;
    const double aside = std::abs(cross(offset, to - from)) / length;
    if (aside > kToleranceM || along < reached - kToleranceM || along > length + kToleranceM) return false;
    reached = std::max(reached, along);
  }
  return true;
}

/// In [-pi, pi]. Editors round pi upwards or count to a full turn, but a larger number is not in radians.
double read_angle(Json angle, std::string_view key) {
  constexpr double kFullTurnRad = 2 * std::numbers::pi;
  if (std::abs(angle.number()) > kFullTurnRad + 0.01) {
    angle.fail(fmt::format("{} is {}; expected radians from -pi to pi", key, angle.number()));
  }
  return std::remainder(angle.number(), kFullTurnRad);
}

/// The member's value, which must be one of `values`. An absent member gives the first.
std::string_view read_enum(Json owner, std::string_view key, std::initializer_list<std::string_view> values) {
  const auto member = owner.find(key);
  if (!member) return *values.begin();
  if (std::ranges::count(values, member->string()) == 0) {
    member->fail(fmt::format("{} is not one of {}", key, fmt::join(values, ", ")));
  }
  return member->string();
}

/// Leaves `lane` and `vehicles` at their defaults.
LaneConstraint read_lane_constraint(Json properties) {
  LaneConstraint constraint;
  if (const auto orientation = properties.find("vehicleOrientation")) {
    constraint.orientation_rad = read_angle(*orientation, "vehicleOrientation");
    constraint.is_orientation_global = read_enum(properties, "orientationType", {"TANGENTIAL", "GLOBAL"}) == "GLOBAL";
  }
  if (const auto allowed = properties.find("rotationAllowed")) constraint.is_rotation_allowed = allowed->boolean();
  if (const auto allowed = properties.find("reentryAllowed")) constraint.is_reentry_allowed = allowed->boolean();
  if (const auto speed = properties.find("maxRotationSpeed")) {
    if (speed->number() < kMinRotationRadps) {
      speed->fail(fmt::format("maxRotationSpeed is {}; expected {} rad/s or more, or no such member", speed->number(),
                              kMinRotationRadps));
    }
    constraint.max_rotation_radps = speed->number();
  }
  return constraint;
}

bool faces_forward(const LaneConstraint& constraint, Point way) {
  return !constraint.orientation_rad ||
         !bends(direction_of(*constraint.orientation_rad), constraint.is_orientation_global ? way : Point{1, 0});
}

/// The standard's tables have `requirementType`, and its listing of the whole structure the boolean `required`.
bool is_required(Json action) {
  const auto required = action.find("required");
  return read_enum(action, "requirementType", {"OPTIONAL", "CONDITIONAL", "REQUIRED"}) == "REQUIRED" ||
         (required && required->boolean());
}

bool restricts_loads(Json properties) {
  const auto loads = properties.find("loadRestriction");
  return loads &&
         (!(*loads)["loaded"].boolean() || !(*loads)["unloaded"].boolean() || !loads->items_of("loadSetNames").empty());
}

class LifParser {
 public:
  explicit LifParser(const Text& text) : text_(text) {}

  Layout parse(Json root) {
    std::vector<Json> layouts;
    for (const Json layout : root.items_of("layouts")) layouts.push_back(layout);
    for (const Json origin : root.items_of("origins")) {
      if (!layouts.empty()) lacks("several origins", origin, "the second");
      for (const Json layout : origin["layouts"].items()) layouts.push_back(layout);
    }
    // An edge may end in another layout, so all nodes come first.
    for (const Json layout : layouts) {
      require_one(level_, layout, "layoutLevelId");
      for (const Json node : layout["nodes"].items()) add_node(node);
    }
    for (const Json layout : layouts) {
      for (const Json edge : layout["edges"].items()) add_edge(edge);
      for (const Json station : layout.items_of("stations")) add_station(station);
    }
    throw_if_any(empty_lists_, "each node and edge needs at least one vehicle type, but these lists are empty");
    throw_if_any(lacking_, "the layout uses what is not supported");
    if (data_.positions.empty()) root.fail("the layout has no nodes");
    data_.constraints.map_id = map_;
    return Layout(std::move(data_));
  }

 private:
  /// For each feature or key, the line and the owner where it first occurs.
  using FirstUses = std::map<std::string_view, std::pair<std::size_t, std::string>>;

  void add_node(Json node) {
    std::string id = node["nodeId"].name();
    if (!places_.emplace(id, static_cast<PlaceId>(data_.positions.size())).second) {
      node.fail(fmt::format("two nodes have the id '{}'", id));
    }
    require_one(map_, node, "mapId");
    VehicleMask vehicles = 0;
    for (const Json properties : read_vehicle_properties(node, "vehicleTypeNodeProperties", "node " + id)) {
      const VehicleMask vehicle = vehicle_of(properties);
      if ((vehicles & vehicle) != 0) properties.fail(fmt::format("node {} lists this vehicle type twice", id));
      vehicles |= vehicle;
      if (const auto theta = properties.find("theta")) {
        data_.constraints.places.push_back(
            {static_cast<PlaceId>(data_.positions.size()), vehicle, read_angle(*theta, "theta")});
      }
      check_actions(properties, "node " + id);
    }
    admitted_.push_back(vehicles);
    data_.positions.push_back(read_point(node["nodePosition"]));
    data_.place_names.push_back(std::move(id));
  }

  void add_edge(Json edge) {
    const std::string id = edge["edgeId"].name();
    if (!edge_ids_.insert(id).second) edge.fail(fmt::format("two edges have the id '{}'", id));
    const PlaceId from = place_of(edge["startNodeId"]);
    const PlaceId to = place_of(edge["endNodeId"]);
    if (distance(data_.positions[from], data_.positions[to]) <= kToleranceM) {
      return lacks("edges without length", edge, "edge " + id);
    }
    const std::size_t first_lane = data_.lanes.size();
    for (const Json properties : read_vehicle_properties(edge, "vehicleTypeEdgeProperties", "edge " + id)) {
      LaneConstraint constraint = read_lane_constraint(properties);
      check_edge(properties, constraint, "edge " + id, data_.positions[from], data_.positions[to]);
      Lane lane{.from = from, .to = to, .vehicles = vehicle_of(properties) & admitted_[from] & admitted_[to]};
      if (const auto speed = properties.find("maxSpeed")) {
        if (speed->number() < 0.001)
          speed->fail(fmt::format("edge {} needs a maxSpeed of 0.001 m/s or more, or none", id));
        lane.max_speed_mps = static_cast<float>(std::min(speed->number(), 1e6));
      }
      if (lane.vehicles == 0) continue;
      const auto siblings = std::span(data_.lanes).subspan(first_lane);
      if (std::ranges::any_of(siblings, [&](const Lane& other) { return (other.vehicles & lane.vehicles) != 0; })) {
        properties.fail(fmt::format("edge {} lists this vehicle type twice", id));
      }
      const auto alike = std::ranges::find(siblings, lane.max_speed_mps, &Lane::max_speed_mps);
      if (constraint != LaneConstraint{}) {
        constraint.lane = static_cast<std::uint32_t>(first_lane) + static_cast<std::uint32_t>(alike - siblings.begin());
        constraint.vehicles = lane.vehicles;
        data_.constraints.lanes.push_back(constraint);
      }
      if (alike != siblings.end()) {
        alike->vehicles |= lane.vehicles;
      } else {
        data_.lanes.push_back(lane);
        data_.lane_names.push_back(id);
      }
    }
  }

  /// The standard forbids an empty list: no vehicle could use `owner`.
  Json::Items read_vehicle_properties(Json owner, std::string_view key, const std::string& owner_name) {
    const Json list = owner[key];
    if (list.items().empty()) empty_lists_.try_emplace(key, list.line(), owner_name);
    return list.items();
  }

  void check_edge(Json properties, const LaneConstraint& constraint, const std::string& edge, Point from, Point to) {
    const auto trajectory = properties.find("trajectory");
    if (trajectory && !is_straight(*trajectory, from, to)) lacks("curved edges", *trajectory, edge);
    if (!faces_forward(constraint, to - from))
      lacks("driving backwards or sideways (vehicleOrientation)", properties, edge);
    if (restricts_loads(properties)) lacks("load restrictions", properties, edge);
    if (properties.find("maxHeight") || properties.find("minHeight")) lacks("height limits", properties, edge);
    for (const std::string_view key : {"rotationAtStartNodeAllowed", "rotationAtEndNodeAllowed"}) {
      const auto ways = properties.find(key);
      if (ways && ways->string() != "BOTH") lacks("limits on turning at a node", *ways, edge);
    }
    check_actions(properties, edge);
  }

  void check_actions(Json properties, const std::string& owner) {
    for (const Json action : properties.items_of("actions")) {
      if (is_required(action)) lacks("required actions", action, owner);
    }
  }

  void add_station(Json station) {
    std::string id = station["stationId"].name();
    PlaceId place = kNone;
    for (const Json node : station["interactionNodeIds"].items()) {
      const PlaceId listed = place_of(node);
      if (place == kNone) place = listed;
    }
    if (place == kNone) station.fail(fmt::format("station {} has no interaction node", id));
    const auto namesake = places_.find(id);
    if (!station_ids_.insert(id).second || (namesake != places_.end() && namesake->second != place)) {
      station.fail(fmt::format("the id of station '{}' also names another station or place", id));
    }
    data_.stations.push_back({std::move(id), place});
  }

  [[nodiscard]] PlaceId place_of(Json id) const {
    const auto found = places_.find(id.name());
    if (found == places_.end()) id.fail(fmt::format("there is no node '{}'", id.name()));
    return found->second;
  }

  VehicleMask vehicle_of(Json properties) {
    constexpr int kMaxTypes = std::numeric_limits<VehicleMask>::digits;
    auto& types = data_.vehicle_types;
    std::string type = properties["vehicleTypeId"].name();
    const auto index = std::ranges::find(types, type) - types.begin();
    if (index == kMaxTypes)
      properties.fail(fmt::format("the layout has more than the limit of {} vehicle types", kMaxTypes));
    if (index == std::ssize(types)) types.push_back(std::move(type));
    return VehicleMask{1} << index;
  }

  /// Positions on different levels or maps cannot be compared.
  void require_one(std::string& seen, Json owner, std::string_view key) {
    const auto value = owner.find(key);
    if (!value || (value->kind() == Json::Kind::kString && value->string().empty())) return;
    if (seen.empty()) seen = value->name();
    if (seen != value->name()) lacks("several levels or maps", *value, fmt::format("{} {}", key, value->name()));
  }

  /// Notes the first use of each feature that is not supported, so that one message can name them all.
  void lacks(std::string_view feature, Json where, const std::string& owner) {
    lacking_.try_emplace(feature, where.line(), owner);
  }

  void throw_if_any(const FirstUses& first_uses, std::string_view cause) const {
    if (first_uses.empty()) return;
    std::vector<std::string> uses;
    std::size_t first_line = std::numeric_limits<std::size_t>::max();
    for (const auto& [feature, use] : first_uses) {
      uses.push_back(fmt::format("{} ({}, line {})", feature, use.second, use.first));
      first_line = std::min(first_line, use.first);
    }
    text_.fail_at(first_line, fmt::format("{}: {}", cause, fmt::join(uses, "; ")));
  }

  const Text& text_;
  LayoutData data_;
  std::unordered_map<std::string, PlaceId> places_;
  std::vector<VehicleMask> admitted_;  ///< On each place.
  std::unordered_set<std::string> edge_ids_;
  std::unordered_set<std::string> station_ids_;
  std::string level_;
  std::string map_;
  FirstUses lacking_;
  FirstUses empty_lists_;
};
}  // namespace

Layout parse_lif(const Text& text, Json root) { return LifParser(text).parse(root); }
}  // namespace ktpg::readers
