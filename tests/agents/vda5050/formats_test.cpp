// The messages and the configuration.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "agents/vda5050/messages.hpp"
#include "daemon/config/config.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet::vda5050 {
namespace {
using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::chrono_literals;

TEST(Vda5050Messages, OrderHasTheStandardsFields) {
  Encoder encoder({.manufacturer = "acme", .serial_number = "7"});
  const Order order{"o", 3, "hall", {{"a\"", 4, true, {1, 2}, 0.1}, {"b", 6, false, {4, 6}, 0.1}}, {{"e", 1.5, 5}}};
  const std::chrono::system_clock::time_point time(86'400s + 57ms);
  std::ignore = encoder.encode(order, time);
  std::ignore = encoder.encode(InstantAction{}, time);
  const Publication publication = encoder.encode(order, time);
  EXPECT_EQ(publication.topic, "uagv/v2/acme/7/order");
  EXPECT_EQ(json::parse(publication.payload), json::parse(R"({
    "headerId": 1, "timestamp": "1970-01-02T00:00:00.05Z", "version": "2.1.0", "manufacturer": "acme",
    "serialNumber": "7", "orderId": "o", "orderUpdateId": 3,
    "nodes": [{"nodeId": "a\"", "sequenceId": 4, "released": true, "actions": [],
               "nodePosition": {"x": 1, "y": 2, "mapId": "hall", "allowedDeviationXY": 0.1}},
              {"nodeId": "b", "sequenceId": 6, "released": false, "actions": [],
               "nodePosition": {"x": 4, "y": 6, "mapId": "hall", "allowedDeviationXY": 0.1}}],
    "edges": [{"edgeId": "e", "sequenceId": 5, "released": false, "startNodeId": "a\"", "endNodeId": "b",
               "maxSpeed": 1.5, "length": 5, "actions": []}]})"));
}

TEST(Vda5050Messages, ConstraintsAreSentAndVersion20GetsATangentialOrientation) {
  Order order{"o", 0, "hall", {{"a", 0, true, {0, 0}}, {"b", 2, true, {0, 3}, 0.1, -1.5}}, {{"e", 1, 3}}};
  order.edges[0].constraint = {
      .orientation_rad = 1.57, .is_orientation_global = true, .is_rotation_allowed = false, .max_rotation_radps = 0.25};
  const json body = json::parse(Encoder({}).encode(order, {}).payload);
  EXPECT_FALSE(body["nodes"][0]["nodePosition"].contains("theta"));
  EXPECT_EQ(body["nodes"][1]["nodePosition"].at("theta"), -1.5);
  EXPECT_EQ(body["edges"][0], json::parse(R"({
    "edgeId": "e", "sequenceId": 1, "released": true, "startNodeId": "a", "endNodeId": "b", "maxSpeed": 1, "length": 3,
    "orientation": 1.57, "orientationType": "GLOBAL", "rotationAllowed": false, "maxRotationSpeed": 0.25,
    "actions": []})"));
  const json edge = json::parse(Encoder({.version = "2.0.0"}).encode(order, {}).payload)["edges"][0];
  EXPECT_EQ(edge.at("orientationType"), "TANGENTIAL");
  EXPECT_NEAR(edge.at("orientation"), 0, 0.001);
}

TEST(Vda5050Messages, OnlyVersion20GetsBothSpellings) {
  const auto cancel_in = [](const char* version) {
    const InstantAction cancel{InstantAction::Type::kCancelOrder, "c"};
    return json::parse(Encoder({.version = version}).encode(cancel, {}).payload).at("actions").at(0);
  };
  json expected{{"actionId", "c"}, {"actionType", "cancelOrder"}, {"blockingType", "HARD"}};
  EXPECT_EQ(cancel_in("2.1.0"), expected);
  expected["actionName"] = "cancelOrder";
  EXPECT_EQ(cancel_in("2.0.0"), expected);
}

json state_with(const char* patch) {
  json state = json::parse(R"({
    "orderId": "o", "orderUpdateId": 2, "lastNodeId": "a", "lastNodeSequenceId": 4, "driving": true, "paused": null,
    "nodeStates": [{"nodeId": "b", "sequenceId": 6, "released": true}], "operatingMode": "SEMIAUTOMATIC",
    "agvPosition": {"x": 1, "y": 2.5, "theta": 0, "mapId": "hall", "positionInitialized": true},
    "velocity": {"vx": 0.6, "vy": -0.8}, "actionStates": [{"actionId": "c", "actionStatus": "RUNNING"}],
    "errors": [{"errorType": "noOrderToCancel", "errorLevel": "WARNING",
                "errorReferences": [{"referenceKey": "actionId", "referenceValue": "d"}]}],
    "safetyState": {"eStop": "NONE", "fieldViolation": false}})");
  state.merge_patch(json::parse(patch));
  return state;
}

TEST(Vda5050Messages, StateIsRead) {
  const State state = parse_state(state_with("{}").dump());
  EXPECT_EQ(std::tuple(state.order_id, state.order_update, state.last_node_id, state.last_node_sequence),
            std::tuple("o", 2U, "a", 4U));
  EXPECT_EQ(state.pose->position, (ktpg::Point{1, 2.5}));
  EXPECT_DOUBLE_EQ(*state.speed_mps, 1);
  EXPECT_TRUE(state.automatic && state.driving && state.nodes.at(0).released && state.actions.at(1).ended);
  EXPECT_FALSE(state.paused || state.emergency_stop || state.actions.at(0).ended || state.errors.at(0).fatal);
  EXPECT_FALSE(parse_state(state_with(R"({"operatingMode": "TEACHIN"})").dump()).automatic);
  EXPECT_FALSE(parse_state(state_with(R"({"agvPosition": null})").dump()).pose);
}

TEST(Vda5050Messages, BadStateIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {state_with(R"({"nodeStates": null})").dump(), "lacks 'nodeStates'"},
      {state_with(R"({"nodeStates": [1]})").dump(), "lacks 'sequenceId'"},
      {state_with(R"({"driving": "false"})").dump(), "'driving' has the wrong type"},
      {state_with(R"({"lastNodeSequenceId": -2})").dump(), "'lastNodeSequenceId' is out of range"},
      {state_with(R"({"agvPosition": {"x": 1e300}})").dump(), "'x' is out of range"},
      {"{\"orderId\": \"\xff\"}", "not a JSON object"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "not a JSON object"},
      {std::string(kMaxMessageBytes + 1, ' '), "bytes"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { std::ignore = parse_state(bad.first); }, ThrowsMessage<BadMessage>(HasSubstr(bad.second)));
  }
}

constexpr std::string_view kCart =
    "[types.cart]\ndriver = 'vda5050'\ndrive = 'omnidirectional'\nmax_speed_mps = 1\naccel_mps2 = 1\nbrake_mps2 = 1\n"
    "radius_m = 0.5\nvda5050 = {manufacturer = 'acme', deviation_m = 0.1, version = '2.0'}\n";
constexpr std::string_view kBroker = "[mqtt]\nbroker = 'mqtts://broker.example'\n";

Config config_of(const std::string& text) { return read_config({"fleet.toml", text}); }

TEST(Vda5050Config, RobotOverridesItsType) {
  const Config config = config_of(
      fmt::format("{}{}[[robots]]\nname = 'a'\ntype = 'cart'\nvda5050.serial_number = 17\nvda5050.deviation_m = 0.2",
                  kBroker, kCart));
  const Vda5050Config robot = vda5050_of(config.fleet, "a");
  EXPECT_EQ(std::tuple(robot.topic_root(), robot.version, robot.deviation_m),
            std::tuple("uagv/v2/acme/17/", "2.0.0", 0.2));
  EXPECT_EQ(std::tuple(config.mqtt.host, config.mqtt.port, config.mqtt.tls), std::tuple("broker.example", 8883, true));
  EXPECT_EQ(config_of("mqtt.broker = 'mqtt://[::1]:9'").mqtt.host, "::1");
}

TEST(Vda5050Config, MistakesAreRefusedByName) {
  const auto cart = [](std::string_view rest) {
    return fmt::format("{}{}[[robots]]\ntype = 'cart'\n{}", kBroker, kCart, rest);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[[robots]]\nname = 'a'\ndriver = 'vda5050'\nmax_speed_mps = 1",
       "fleet.toml:1: robot a is a real one, so nothing is assumed about it; configure its accel_mps2, brake_mps2, "
       "quarter_turn_s, half_turn_s, radius_m, vda5050.manufacturer, vda5050.deviation_m"},
      {fmt::format("{}[[robots]]\nname = 'a'\ntype = 'cart'", kCart), "needs a broker"},
      {cart("name = 'a b'"), "'a b' is not a serial number"},
      {cart("name = 'a'\nvda5050.manufacturer = '#'"), "part of an MQTT topic"},
      {cart("name = 'a'\nvda5050.version = '3.0.0'"), "2.1.0"},
      {cart("name = 'a'\nvda5050.deviation_m = 0.5"), "must hold its body"},
      {cart("name = 'a'\n[[robots]]\nname = 'b'\ntype = 'cart'\nvda5050.serial_number = 'a'"), "robots a and b"},
      {"mqtt.broker = 'broker.example:1883'", "expected mqtts://"},
      {"mqtt.broker = 'mqtts://user:secret@broker.example'", "no user, password"},
      {"mqtt = {broker = 'mqtt://broker.example', ca_file = 'ca.pem'}", "this is for TLS"},
      {"mqtt = {broker = 'mqtt://broker.example', username = 'u', password_file = 'p'}", "in the clear"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { config_of(bad.first); }, ThrowsMessage<ktpg::InputError>(HasSubstr(bad.second)));
  }
}
}  // namespace
}  // namespace hakofleet::vda5050
