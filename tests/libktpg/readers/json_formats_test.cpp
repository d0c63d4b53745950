#include <numbers>

#include "samples.hpp"

namespace ktpg::samples {
namespace {
using testing::HasSubstr;
using testing::StartsWith;

std::string lif() { return text_of("floor.lif.json"); }
/// The sample, with more properties for tugs on the edge from a to b.
std::string lif_with(const std::string& properties) {
  return replaced(lif(), R"("maxSpeed": 1.5)", R"("maxSpeed": 1.5, )" + properties);
}
std::string json_plan(const std::string& robots) {
  return R"({"format": "hakofleet-plan", "robots": [)" + robots + "]}";
}

TEST(Lif, EdgesAreOneWayWithASpeedForEachVehicleType) {
  const auto layout = layout_of(lif());
  const PlaceId a = *layout->find_place("a");
  const PlaceId b = *layout->find_place("b");
  EXPECT_EQ(layout->position(b), (Point{3, 4}));
  EXPECT_EQ(layout->find_lane(a, b, layout->vehicle_mask("tug"))->max_speed_mps, 1.5F);
  const Lane* for_lifts = layout->find_lane(a, b, layout->vehicle_mask("lift"));
  EXPECT_EQ(for_lifts->max_speed_mps, 0.5F);
  EXPECT_EQ(layout->data().lane_names[layout->index_of(*for_lifts)], "ab");
  EXPECT_EQ(layout->find_lane(b, a), nullptr);
}

TEST(Lif, AnEdgeAdmitsOnlyTheTypesThatItsNodesDo) {
  const auto layout = layout_of(lif());
  const PlaceId b = *layout->find_place("b");
  const PlaceId c = *layout->find_place("c");
  EXPECT_NE(layout->find_lane(b, c, layout->vehicle_mask("tug")), nullptr);
  EXPECT_EQ(layout->find_lane(b, c, layout->vehicle_mask("lift")), nullptr);
}

TEST(Lif, AStationIsItsFirstInteractionNode) {
  const auto layout = layout_of(lif());
  EXPECT_EQ(layout->place_name(layout->find_place("dock").value()), "c");
}

TEST(Lif, LayoutsMayStandWithinAnOrigin) {
  EXPECT_EQ(layout_of(R"({"origins": [)" + lif() + "]}")->place_count(), 3U);
  EXPECT_THAT(layout_refusal(R"({"origins": [)" + lif() + R"(, {"layouts": []}]})"), HasSubstr("several origins"));
}

TEST(Lif, PropertiesThatRestrictNothingAreAccepted) {
  for (const std::string properties : {
           R"("trajectory": {"controlPoints": [{"x": 0, "y": 0}, {"x": 1.5, "y": 2}, {"x": 3, "y": 4}]})",
           R"("vehicleOrientation": 0, "orientationType": "TANGENTIAL", "trajectory": null)",
           R"("vehicleOrientation": 0.927, "orientationType": "GLOBAL")",
           R"("loadRestriction": {"loaded": true, "unloaded": true}, "rotationAtEndNodeAllowed": "BOTH")",
           R"("actions": [{"actionType": "beep", "requirementType": "OPTIONAL"}])",
       }) {
    EXPECT_EQ(layout_refusal(lif_with(properties)), "accepted");
  }
}

TEST(Lif, WhatIsNotSupportedIsRefusedByName) {
  for (const auto& [properties, feature] : std::vector<std::pair<std::string, std::string>>{
           {R"("trajectory": {"controlPoints": [{"x": 0, "y": 0}, {"x": 3, "y": 0}, {"x": 3, "y": 4}]})",
            "curved edges"},
           {R"("vehicleOrientation": 3.1416)", "driving backwards or sideways (vehicleOrientation)"},
           {R"("loadRestriction": {"loaded": false, "unloaded": true})", "load restrictions"},
           {R"("maxHeight": 2)", "height limits"},
           {R"("rotationAtStartNodeAllowed": "NONE")", "limits on turning at a node"},
           {R"("actions": [{"actionType": "openDoor", "requirementType": "REQUIRED"}])", "required actions"},
       }) {
    EXPECT_EQ(layout_refusal(lif_with(properties)),
              "in:14: the layout uses what is not supported: " + feature + " (edge ab, line 14)");
  }
  const std::string upstairs = replaced(lif(), R"("nodeId": "a")", R"("nodeId": "a", "mapId": "up")");
  EXPECT_THAT(layout_refusal(replaced(upstairs, R"("nodeId": "c")", R"("nodeId": "c", "mapId": "down")")),
              HasSubstr("several levels or maps"));
}

TEST(Lif, AnInconsistentFileIsRefusedWithItsLine) {
  const auto changed = [](std::string_view old, std::string_view by) {
    return layout_refusal(replaced(lif(), old, by));
  };
  EXPECT_EQ(changed(R"("endNodeId": "c")", R"("endNodeId": "z")"), "in:11: there is no node 'z'");
  EXPECT_EQ(changed(R"("nodeId": "c")", R"("nodeId": "a")"), "in:8: two nodes have the id 'a'");
  EXPECT_EQ(changed(R"("edgeId": "ab")", R"("edgeId": "bc")"), "in:13: two edges have the id 'bc'");
  EXPECT_EQ(changed("6.5", R"("far")"), "in:8: expected a number in \"y\"");
  EXPECT_THAT(changed("6.5", "4"), HasSubstr("edges without length"));
  EXPECT_THAT(changed("0.5", "0"), StartsWith("in:15: edge ab needs a maxSpeed"));
  EXPECT_THAT(changed(R"("dock")", R"("a")"), HasSubstr("also names another"));
  EXPECT_THAT(changed(R"("x": 3, "y": 4)", R"("x": 3, "x": 4)"), StartsWith("in:6: the key \"x\" stands twice"));
  EXPECT_THAT(changed("6.5", "6,5"), StartsWith("in:8: not valid JSON"));
}

TEST(JsonPlan, NamesNodesAndStationsAndGivesTypeAndHeading) {
  const Plan plan = plan_of(json_plan(R"({"name": "t", "type": "tug", "heading_deg": 90,
                                          "path": ["a", "a", {"place": "b", "step": 4.5}, "dock"]})"),
                            {.layout = layout_of(lif())});
  EXPECT_EQ(spell(plan), "t: a@0 b@4.5 c@5.5; ");
  EXPECT_EQ(plan.robots[0].spec.vehicle_type, "tug");
  EXPECT_EQ(plan.robots[0].heading_rad, std::numbers::pi / 2);
}

TEST(JsonPlan, MistakesAreNamed) {
  const ReadOptions options{.layout = layout_of(lif())};
  const auto refused = [&](const std::string& robots) { return plan_refusal(json_plan(robots), options); };
  EXPECT_THAT(refused("{\"name\": \"t\", \"path\": [\"a\",\n\"z\"]}"), StartsWith("in:2: robot t is on 'z' at step 1"));
  EXPECT_THAT(refused(R"({"name": "t", "heading": 1, "path": ["a"]})"), HasSubstr("unknown key \"heading\""));
  EXPECT_THAT(refused(R"({"path": ["a"]})"), HasSubstr("\"name\" is missing"));
  EXPECT_THAT(refused(R"({"name": "t", "path": []})"), HasSubstr("robot t has no path"));
  EXPECT_THAT(refused(R"({"name": "t", "path": ["a", {"place": "b", "step": 0}]})"), HasSubstr("does not rise"));
  EXPECT_THAT(refused(""), HasSubstr("no robots"));
  EXPECT_THAT(plan_refusal(R"({"format": "hakofleet-plan", "version": 2})", options), HasSubstr("version 2"));
  EXPECT_THAT(plan_refusal(text_of("plan.json")), HasSubstr("give --map"));
  EXPECT_THAT(plan_refusal(text_of("arrows.txt"), options), HasSubstr("the layout is not"));
}
}  // namespace
}  // namespace ktpg::samples
