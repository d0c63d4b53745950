#include <numbers>

#include "samples.hpp"

namespace ktpg::samples {
namespace {
using testing::HasSubstr;

/// The sample, with more properties for tugs on node a and on the edge from a to b.
std::string make_lif(const std::string& node_properties, const std::string& edge_properties) {
  const std::string text =
      replaced(text_of("floor.lif.json"), R"("maxSpeed": 1.5)", R"("maxSpeed": 1.5)" + edge_properties);
  return replaced(text, R"([{"vehicleTypeId": "tug")", R"([{"vehicleTypeId": "tug")" + node_properties);
}

TEST(LifConstraints, AreReadForTheirVehicleTypeAlone) {
  std::string text = make_lif(R"(, "theta": 4.5)", R"(, "vehicleOrientation": 0.927, "orientationType": "GLOBAL",
      "rotationAllowed": false, "maxRotationSpeed": 0.25, "reentryAllowed": false)");
  text = replaced(text, R"("nodeId": "a")", R"("nodeId": "a", "mapId": "hall")");
  // With equal speed limits, both types share one lane.
  const auto layout = layout_of(replaced(text, "0.5}", "1.5}"));
  const VehicleMask tug = layout->vehicle_mask("tug");
  const VehicleMask lift = layout->vehicle_mask("lift");
  const Lane& lane = *layout->find_lane(0, 1, tug);
  ASSERT_EQ(lane.vehicles, tug | lift);
  EXPECT_EQ(*layout->find_lane_constraint(lane, tug),
            (LaneConstraint{layout->index_of(lane), tug, 0.927, true, false, 0.25, false}));
  EXPECT_EQ(layout->find_lane_constraint(lane, lift), nullptr);
  EXPECT_DOUBLE_EQ(layout->find_place_constraint(0, tug)->heading_rad, 4.5 - 2 * std::numbers::pi);
  EXPECT_EQ(layout->find_place_constraint(0, lift), nullptr);
  EXPECT_EQ(layout->data().constraints.map_id, "hall");
}

TEST(LifConstraints, InvalidValuesAreRefusedByName) {
  EXPECT_THAT(layout_refusal(make_lif(R"(, "theta": 90)", "")), HasSubstr("in:5: theta is 90; expected radians"));
  EXPECT_THAT(layout_refusal(make_lif(R"(}, {"vehicleTypeId": "tug")", "")),
              HasSubstr("node a lists this vehicle type twice"));
  for (const auto& [properties, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("maxRotationSpeed": 0)", "maxRotationSpeed is 0"},
           {R"("vehicleOrientation": 0, "orientationType": "global")", "orientationType is not one of"},
           {R"("reentryAllowed": "no")", "expected true or false"},
           {R"("actions": [{"actionType": "openDoor", "required": true}])", "required actions"},
           {R"("actions": [{"actionType": "openDoor", "requirementType": "required"}])",
            "requirementType is not one of"},
       }) {
    EXPECT_THAT(layout_refusal(make_lif("", ", " + properties)), HasSubstr(cause));
  }
}

TEST(LifConstraints, EmptyVehicleTypeListsAreRefusedByName) {
  std::string text = replaced(text_of("floor.lif.json"), R"([{"vehicleTypeId": "tug"}])", "[]");
  text = replaced(text, R"(EdgeProperties": [{"vehicleTypeId": "tug"}, {"vehicleTypeId": "lift"}])",
                  R"(EdgeProperties": [])");
  EXPECT_THAT(
      layout_refusal(text),
      HasSubstr("are empty: vehicleTypeEdgeProperties (edge bc, line 12); vehicleTypeNodeProperties (node c, line 9)"));
}
}  // namespace
}  // namespace ktpg::samples
