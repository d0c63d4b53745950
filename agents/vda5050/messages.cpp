#include "agents/vda5050/messages.hpp"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

namespace hakofleet::vda5050 {
namespace {
using nlohmann::json;

/// Null if the member is absent or null, which is how many robots leave out an optional one.
const json* find(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const json& member(const json& object, const char* key, bool (json::*is_kind)() const noexcept) {
  const json* value = find(object, key);
  if (value == nullptr) throw BadMessage(fmt::format("it lacks '{}'", key));
  if (!(value->*is_kind)()) throw BadMessage(fmt::format("its '{}' has the wrong type", key));
  return *value;
}

std::string text(const json& object, const char* key) { return member(object, key, &json::is_string); }
bool flag(const json& object, const char* key) { return member(object, key, &json::is_boolean); }
const json& list(const json& object, const char* key) { return member(object, key, &json::is_array); }

double number(const json& object, const char* key, double least = -1e9, double most = 1e9) {
  const double value = member(object, key, &json::is_number);
  if (value < least || value > most) throw BadMessage(fmt::format("its '{}' is out of range", key));
  return value;
}

std::uint32_t count(const json& object, const char* key) {
  return static_cast<std::uint32_t>(number(object, key, 0, ktpg::kNone));
}

json parse(std::string_view payload) {
  if (payload.size() > kMaxMessageBytes) throw BadMessage(fmt::format("it has over {} bytes", kMaxMessageBytes));
  json root = json::parse(payload, nullptr, false);
  if (!root.is_object()) throw BadMessage("it is not a JSON object");
  return root;
}

std::optional<Pose> pose_in(const json& root) {
  const json* pose = find(root, "agvPosition");
  if (pose == nullptr) return std::nullopt;
  if (!flag(*pose, "positionInitialized")) return Pose{.initialized = false};
  return Pose{{number(*pose, "x"), number(*pose, "y")}, number(*pose, "theta"), text(*pose, "mapId")};
}

void add_error(const json& error, State& state) {
  constexpr std::size_t kLongestText = 300;
  std::string words = text(error, "errorType");
  if (find(error, "errorDescription") != nullptr) words += ": " + text(error, "errorDescription");
  state.errors.push_back({words.substr(0, kLongestText), text(error, "errorLevel") != "WARNING"});
  if (find(error, "errorReferences") == nullptr) return;
  for (const json& reference : list(error, "errorReferences")) {
    if (text(reference, "referenceKey") == "actionId") state.actions.push_back({text(reference, "referenceValue")});
  }
}

void add_constraint(const ktpg::LaneConstraint& constraint, json& edge) {
  if (constraint.orientation_rad) {
    edge["orientation"] = *constraint.orientation_rad;
    edge["orientationType"] = constraint.is_orientation_global ? "GLOBAL" : "TANGENTIAL";
  }
  if (constraint.is_rotation_allowed) edge["rotationAllowed"] = *constraint.is_rotation_allowed;
  if (std::isfinite(constraint.max_rotation_radps)) edge["maxRotationSpeed"] = constraint.max_rotation_radps;
}

/// The schema of 2.0.0 lacks orientationType, so a robot that follows it takes every orientation as tangential.
ktpg::LaneConstraint make_tangential(ktpg::LaneConstraint constraint, ktpg::Point way) {
  if (!constraint.orientation_rad || !constraint.is_orientation_global) return constraint;
  const ktpg::Point facing = ktpg::direction_of(*constraint.orientation_rad);
  constraint.orientation_rad = std::atan2(cross(way, facing), dot(way, facing));
  constraint.is_orientation_global = false;
  return constraint;
}

json to_json(const Order& order, bool is_2_0) {
  json body{{"orderId", order.id}, {"orderUpdateId", order.update}, {"nodes", json::array()}, {"edges", json::array()}};
  for (const Node& node : order.nodes) {
    json& out = body["nodes"].emplace_back(json{
        {"nodeId", node.id}, {"sequenceId", node.sequence}, {"released", node.released}, {"actions", json::array()}});
    if (!order.map_id) continue;
    json& position = out["nodePosition"] = {{"x", node.position.x},
                                            {"y", node.position.y},
                                            {"mapId", *order.map_id},
                                            {"allowedDeviationXY", node.deviation_m}};
    if (node.heading_rad) position["theta"] = *node.heading_rad;
    // The text and the schema of 2.0.0 spell this differently, and robots follow either.
    if (is_2_0) position["allowedDeviationXy"] = node.deviation_m;
  }
  for (std::size_t index = 0; index < order.edges.size(); ++index) {
    const Node& from = order.nodes[index];
    const Node& to = order.nodes[index + 1];
    body["edges"].push_back({{"edgeId", order.edges[index].id},
                             {"sequenceId", from.sequence + 1},
                             {"released", to.released},
                             {"startNodeId", from.id},
                             {"endNodeId", to.id},
                             {"maxSpeed", order.edges[index].max_speed_mps},
                             {"length", order.edges[index].length_m},
                             {"actions", json::array()}});
    const ktpg::LaneConstraint& constraint = order.edges[index].constraint;
    add_constraint(is_2_0 ? make_tangential(constraint, to.position - from.position) : constraint,
                   body["edges"].back());
  }
  return body;
}

json to_json(const InstantAction& action, bool is_2_0) {
  const bool cancels = action.type == InstantAction::Type::kCancelOrder;
  json out{{"actionId", action.id},
           {"actionType", cancels ? "cancelOrder" : "stateRequest"},
           {"blockingType", cancels ? "HARD" : "NONE"}};
  // Likewise: the schema of 2.0.0 requires this name, and its text the other.
  if (is_2_0) out["actionName"] = out["actionType"];
  return {{"actions", json::array({out})}};
}
}  // namespace

State parse_state(std::string_view payload) {
  const json root = parse(payload);
  const std::string mode = text(root, "operatingMode");
  const json& safety = member(root, "safetyState", &json::is_object);
  State state{.order_id = text(root, "orderId"),
              .order_update = count(root, "orderUpdateId"),
              .last_node_id = text(root, "lastNodeId"),
              .last_node_sequence = count(root, "lastNodeSequenceId"),
              .pose = pose_in(root),
              .driving = flag(root, "driving"),
              .paused = find(root, "paused") != nullptr && flag(root, "paused"),
              .automatic = mode == "AUTOMATIC" || mode == "SEMIAUTOMATIC",
              .emergency_stop = text(safety, "eStop") != "NONE",
              .field_violation = flag(safety, "fieldViolation")};
  for (const json& node : list(root, "nodeStates")) {
    state.nodes.push_back({count(node, "sequenceId"), flag(node, "released")});
  }
  if (const json* velocity = find(root, "velocity"); velocity != nullptr && find(*velocity, "vx") != nullptr) {
    state.speed_mps = std::hypot(number(*velocity, "vx"), find(*velocity, "vy") ? number(*velocity, "vy") : 0);
  }
  for (const json& action : list(root, "actionStates")) {
    const std::string status = text(action, "actionStatus");
    state.actions.push_back({text(action, "actionId"), status == "FINISHED" || status == "FAILED"});
  }
  for (const json& error : list(root, "errors")) add_error(error, state);
  return state;
}

std::optional<Pose> parse_visualization(std::string_view payload) { return pose_in(parse(payload)); }

bool parse_connection(std::string_view payload) { return text(parse(payload), "connectionState") == "ONLINE"; }

Publication Encoder::encode(const Outgoing& message, std::chrono::system_clock::time_point time) {
  const bool is_order = std::holds_alternative<Order>(message);
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
  json body = std::visit([&](const auto& content) { return to_json(content, config_.version == "2.0.0"); }, message);
  body["headerId"] = is_order ? orders_++ : actions_++;
  body["timestamp"] = fmt::format("{:%FT%T}.{:02}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000 / 10);
  body["version"] = config_.version;
  body["manufacturer"] = config_.manufacturer;
  body["serialNumber"] = config_.serial_number;
  return {config_.topic_root() + (is_order ? "order" : "instantActions"),
          body.dump(-1, ' ', false, json::error_handler_t::replace)};
}
}  // namespace hakofleet::vda5050
