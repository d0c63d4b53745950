#include "tools/viewer/page/page_json.hpp"

#include <nlohmann/json.hpp>

namespace hakofleet::viewer {
namespace {
using nlohmann::json;

std::string dump(const json& value) {
  std::string text;
  for (const char byte : value.dump(-1, ' ', false, json::error_handler_t::replace)) {
    text += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  }
  return text;
}

/// Row, first column and length of each run of free cells, in the order of the places.
std::vector<std::int32_t> runs_of(const ktpg::LayoutData& grid) {
  std::vector<std::int32_t> runs;
  ktpg::Cell expected;
  for (const ktpg::Point position : grid.positions) {
    const ktpg::Cell cell = cell_at(*grid.grid, position);
    if (runs.empty() || cell != expected) runs.insert(runs.end(), {cell.y, cell.x, 0});
    ++runs.back();
    expected = {cell.x + 1, cell.y};
  }
  return runs;
}
}  // namespace

std::string json_string(std::string_view text) { return dump(text); }

std::string floor_json(const ktpg::Layout& layout) {
  const ktpg::LayoutData& data = layout.data();
  json floor{{"names", data.place_names}, {"stations", json::array()}};
  for (const ktpg::Station& station : data.stations) {
    floor["stations"].push_back({{"name", station.name}, {"place", station.place}});
  }
  if (const auto& grid = data.grid) {
    floor["grid"] = {
        {"cell", grid->cell_size_m}, {"x", grid->origin.x}, {"y", grid->origin.y}, {"runs", runs_of(data)}};
    return dump(floor);
  }
  json& positions = floor["positions"] = json::array();
  for (const ktpg::Point position : data.positions) positions.push_back(json::array_t{position.x, position.y});
  json& lanes = floor["lanes"] = json::array();
  for (const ktpg::Lane& lane : data.lanes) {
    const bool one_way = layout.find_lane(lane.to, lane.from) == nullptr;
    if (one_way || lane.from < lane.to) lanes.push_back(json::array_t{lane.from, lane.to, one_way});
  }
  return dump(floor);
}
}  // namespace hakofleet::viewer
