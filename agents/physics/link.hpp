#pragma once
#include "agents/pdu.hpp"

// What the plant and the agents of its robots exchange through the region. It needs no MuJoCo.
namespace hakofleet::physics {
inline constexpr std::string_view kPlantAsset = "plant";

/// From an agent: the planner's newest command.
struct OrderPdu {
  static constexpr std::int32_t kChannel = 3;

  Seal seal;
  ktpg::Command command;

  [[nodiscard]] static hako::ChannelSpec channel(const std::string& robot) {
    return {.robot = robot,
            .logical_id = kChannel,
            .size = sizeof(OrderPdu),
            .writer = agent_asset(robot),
            .label = "order"};
  }
};

/// From the plant, about one robot.
struct BodyPdu {
  Seal seal;
  std::uint32_t generation = 0;  ///< These two name the last command seen.
  std::uint32_t sequence = 0;
  std::uint64_t busy = 0;     ///< 1 while more will follow without a new command.
  std::uint64_t reports = 0;  ///< Counts the reports.
  ktpg::Report report;
  std::uint64_t arrival_count = 0;  ///< Of all time. Arrival n is at n modulo the size.
  std::array<Arrival, 8> arrivals;

  [[nodiscard]] static hako::ChannelSpec channel(const std::string& robot) {
    return {
        .robot = robot, .logical_id = 4, .size = sizeof(BodyPdu), .writer = std::string(kPlantAsset), .label = "body"};
  }
  /// From the agent: the last BodyPdu that it stored, which may come from a plant in an earlier region.
  [[nodiscard]] static hako::ChannelSpec get_stored_channel(const std::string& robot) {
    return {
        .robot = robot, .logical_id = 7, .size = sizeof(BodyPdu), .writer = agent_asset(robot), .label = "stored body"};
  }
};

/// From the plant: what it has measured since it started.
struct FiguresPdu {
  Seal seal;
  std::uint64_t contacts = 0;                  ///< How often two bodies began to touch.
  double least_clearance_m = ktpg::kInfinity;  ///< Between the outsides of two bodies.
  double tracking_error_max_m = 0;             ///< From a body to where it should be at that instant.
  double tracking_error_rms_m = 0;             ///< Over the robots that were under way,
  std::uint64_t tracking_samples = 0;          ///< from this many looks.

  [[nodiscard]] static hako::ChannelSpec channel() {
    return {.robot = std::string(kPlantAsset),
            .logical_id = 5,
            .size = sizeof(FiguresPdu),
            .writer = std::string(kPlantAsset),
            .label = "figures"};
  }
};

/// An agent writes anything here once it has made its robot's channels, and the plant then looks for new ones.
[[nodiscard]] inline hako::ChannelSpec knock_channel() {
  return {.robot = std::string(kPlantAsset), .logical_id = 6, .size = 1, .label = "knock"};
}
}  // namespace hakofleet::physics
