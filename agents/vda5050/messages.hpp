#pragma once
#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "daemon/config/vda5050.hpp"
#include "ktpg/model/layout.hpp"

// The parts of VDA 5050's messages that the driver uses, and their JSON.
namespace hakofleet::vda5050 {
struct Node {
  std::string id;
  std::uint32_t sequence = 0;
  bool released = false;
  ktpg::Point position;
  double deviation_m = 0;
  std::optional<double> heading_rad;
};

/// Its ends, its sequence id and its release follow from the nodes.
struct Edge {
  std::string id;
  double max_speed_mps = 0;
  double length_m = 0;
  ktpg::LaneConstraint constraint;
};

struct Order {
  std::string id;
  std::uint32_t update = 0;
  std::optional<std::string> map_id;  ///< Unset for a robot that has no use for positions.
  std::vector<Node> nodes;
  std::vector<Edge> edges;  ///< One fewer than the nodes.
};

struct InstantAction {
  enum class Type : std::uint8_t { kStateRequest, kCancelOrder };
  Type type = Type::kStateRequest;
  std::string id;
};

using Outgoing = std::variant<Order, InstantAction>;

struct Pose {
  ktpg::Point position;
  double heading_rad = 0;
  std::string map_id;
  bool initialized = true;
};

struct State {
  struct NodeAhead {
    std::uint32_t sequence = 0;
    bool released = false;
  };
  struct Action {
    std::string id;
    bool ended = true;
  };
  struct Error {
    std::string text;
    bool fatal = false;
  };

  std::string order_id;
  std::uint32_t order_update = 0;
  std::string last_node_id;
  std::uint32_t last_node_sequence = 0;
  std::vector<NodeAhead> nodes;
  std::optional<Pose> pose;  ///< Unset for a robot that knows only its nodes.
  std::optional<double> speed_mps;
  bool driving = false;
  bool paused = false;
  bool automatic = true;  ///< Or semi-automatic: it takes orders.
  bool emergency_stop = false;
  bool field_violation = false;
  std::vector<Action> actions;  ///< One that an error refers to has ended.
  std::vector<Error> errors;
};

/// A robot's message that cannot be understood.
class BadMessage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
inline constexpr std::size_t kMaxMessageBytes = 4'000'000;

// Each throws BadMessage.
[[nodiscard]] State parse_state(std::string_view payload);
[[nodiscard]] std::optional<Pose> parse_visualization(std::string_view payload);
/// Whether the robot is online.
[[nodiscard]] bool parse_connection(std::string_view payload);

struct Publication {
  std::string topic;
  std::string payload;
};

/// Adds the header, whose id counts each topic's messages.
class Encoder {
 public:
  explicit Encoder(Vda5050Config config) : config_(std::move(config)) {}
  [[nodiscard]] Publication encode(const Outgoing& message, std::chrono::system_clock::time_point time);

 private:
  Vda5050Config config_;
  std::uint32_t orders_ = 0;
  std::uint32_t actions_ = 0;
};
}  // namespace hakofleet::vda5050
