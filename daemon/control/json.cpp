#include "daemon/control/json.hpp"

namespace hakofleet::control {
using nlohmann::json;
namespace {
json constraints_to_json(const ktpg::LayoutConstraints& constraints) {
  json result = {{"map_id", constraints.map_id}, {"places", json::array()}, {"lanes", json::array()}};
  for (const auto& [place, vehicles, heading_rad] : constraints.places) {
    result["places"].push_back({{"place", place}, {"vehicles", vehicles}, {"heading_rad", heading_rad}});
  }
  for (const ktpg::LaneConstraint& constraint : constraints.lanes) {
    json row = {{"lane", constraint.lane},
                {"vehicles", constraint.vehicles},
                {"orientation_global", constraint.is_orientation_global},
                {"reentry_allowed", constraint.is_reentry_allowed}};
    if (constraint.orientation_rad) row["orientation_rad"] = *constraint.orientation_rad;
    if (constraint.is_rotation_allowed) row["rotation_allowed"] = *constraint.is_rotation_allowed;
    if (std::isfinite(constraint.max_rotation_radps)) row["max_rotation_radps"] = constraint.max_rotation_radps;
    result["lanes"].push_back(std::move(row));
  }
  return result;
}

ktpg::LayoutConstraints constraints_from_json(const json& object) {
  ktpg::LayoutConstraints constraints;
  object.at("map_id").get_to(constraints.map_id);
  for (const json& row : object.at("places")) {
    constraints.places.push_back({row.at("place"), row.at("vehicles"), row.at("heading_rad")});
  }
  for (const json& row : object.at("lanes")) {
    ktpg::LaneConstraint constraint{.lane = row.at("lane"),
                                    .vehicles = row.at("vehicles"),
                                    .is_orientation_global = row.at("orientation_global"),
                                    .max_rotation_radps = row.value("max_rotation_radps", ktpg::kInfinity),
                                    .is_reentry_allowed = row.at("reentry_allowed")};
    if (row.contains("orientation_rad")) constraint.orientation_rad = row["orientation_rad"].get<double>();
    if (row.contains("rotation_allowed")) constraint.is_rotation_allowed = row["rotation_allowed"].get<bool>();
    constraints.lanes.push_back(constraint);
  }
  return constraints;
}
}  // namespace

std::string to_line(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace) + '\n'; }

// Places and lanes go in columns, which are several times smaller and quicker than an object for each.
json layout_to_json(const ktpg::LayoutData& layout) {
  const auto column = [](const auto& rows, auto member) {
    json::array_t values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.emplace_back(row.*member);
    return values;
  };
  json result;
  result["places"]["x"] = column(layout.positions, &ktpg::Point::x);
  result["places"]["y"] = column(layout.positions, &ktpg::Point::y);
  result["places"]["name"] = layout.place_names;
  result["lanes"]["from"] = column(layout.lanes, &ktpg::Lane::from);
  result["lanes"]["to"] = column(layout.lanes, &ktpg::Lane::to);
  result["lanes"]["max_speed_mps"] = column(layout.lanes, &ktpg::Lane::max_speed_mps);
  result["lanes"]["vehicles"] = column(layout.lanes, &ktpg::Lane::vehicles);
  result["lanes"]["name"] = layout.lane_names;
  result["stations"]["name"] = column(layout.stations, &ktpg::Station::name);
  result["stations"]["place"] = column(layout.stations, &ktpg::Station::place);
  result["vehicle_types"] = layout.vehicle_types;
  result["constraints"] = constraints_to_json(layout.constraints);
  result["grid"] = nullptr;
  if (const auto& grid = layout.grid) {
    result["grid"] = {{"cell_size_m", grid->cell_size_m}, {"x", grid->origin.x}, {"y", grid->origin.y}};
  }
  return result;
}

ktpg::LayoutData layout_from_json(const json& reply) {
  // A null, which is how JSON spells infinity, leaves the default.
  const auto column = [](const json& values, auto& rows, auto member) {
    rows.resize(values.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (!values[index].is_null()) values[index].get_to(rows[index].*member);
    }
  };
  ktpg::LayoutData layout;
  column(reply.at("places").at("x"), layout.positions, &ktpg::Point::x);
  column(reply.at("places").at("y"), layout.positions, &ktpg::Point::y);
  reply.at("places").at("name").get_to(layout.place_names);
  column(reply.at("lanes").at("from"), layout.lanes, &ktpg::Lane::from);
  column(reply.at("lanes").at("to"), layout.lanes, &ktpg::Lane::to);
  column(reply.at("lanes").at("max_speed_mps"), layout.lanes, &ktpg::Lane::max_speed_mps);
  column(reply.at("lanes").at("vehicles"), layout.lanes, &ktpg::Lane::vehicles);
  reply.at("lanes").at("name").get_to(layout.lane_names);
  column(reply.at("stations").at("name"), layout.stations, &ktpg::Station::name);
  column(reply.at("stations").at("place"), layout.stations, &ktpg::Station::place);
  reply.at("vehicle_types").get_to(layout.vehicle_types);
  if (const auto& grid = reply.at("grid"); !grid.is_null()) {
    layout.grid = ktpg::GridFrame{grid.at("cell_size_m"), {grid.at("x"), grid.at("y")}};
  }
  // A planner of an earlier release sends none.
  if (reply.contains("constraints")) layout.constraints = constraints_from_json(reply["constraints"]);
  return layout;
}
}  // namespace hakofleet::control
