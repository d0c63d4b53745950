#pragma once
#include <array>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "agents/checksum.hpp"
#include "agents/driver.hpp"
#include "hako/channel.hpp"

// What the planner and the agents exchange through the region. Each robot has three channels, keyed by its name.
// To look on from outside:
//
//   std::vector<std::byte> bytes;
//   inspector.read(*inspector.real_id(robot, ReportPdu::kChannel), bytes);
//   if (ReportPdu pdu; unseal(bytes, pdu)) draw(pdu.report.position);
namespace hakofleet {
inline constexpr std::string_view kPlannerAsset = "planner";
inline constexpr std::string_view kSimulatedDriver = "simulated";
inline constexpr std::string_view kPhysicsDriver = "physics";
[[nodiscard]] inline std::string agent_asset(std::string_view robot) { return "robot-" + std::string(robot); }

/// Every PDU begins with this.
struct Seal {
  /// Rises whenever a PDU changes, so that programs of different releases do not misread each other.
  static constexpr std::uint64_t kFormat = 1;

  std::uint64_t checksum = 0;  ///< Of all that follows.
  std::uint64_t format = kFormat;
  std::uint64_t enrolment = 0;  ///< As in Assignment. Zero in the setup of a removed robot.
};

/// From the agent.
struct ReportPdu {
  static constexpr std::int32_t kChannel = 0;
  static constexpr const char* kLabel = "report";

  Seal seal;
  std::uint64_t reports = 0;  ///< Changes with each report. Zero: there has been none.
  ktpg::Report report;
  /// The longest time since the last report from a CommandPdu::prompted_s to the command's receipt. Negative if none.
  double latency_s = -1;
  std::uint32_t connected = 1;
  std::uint32_t arrival_count = 0;
  std::array<Arrival, 8> arrivals;  ///< The newest, oldest first, so that skipped reports leave no gap in the history.
};

/// From the planner.
struct CommandPdu {
  static constexpr std::int32_t kChannel = 1;
  static constexpr const char* kLabel = "command";

  Seal seal;
  ktpg::Command command;
  double prompted_s = -1;  ///< When another robot left the place that this newly grants. Negative if long ago.
};

/// From the planner, when it starts and when the robot is added or removed.
struct SetupPdu {
  static constexpr std::int32_t kChannel = 2;
  static constexpr const char* kLabel = "setup";

  Seal seal;
  std::array<char, 64> driver{};
  ktpg::RobotId robot = 0;
  ktpg::PlaceId place = 0;
  ktpg::Point position;
  double heading_rad = 0;  ///< Not a number if unknown.
  ktpg::Limits limits;
  double radius_m = 0;
  ktpg::Noise noise;
  double report_latency_s = 0;
  double report_loss = 0;
  std::uint64_t seed = 0;
  std::uint32_t keep_trace = 0;
  std::uint32_t stall_count = 0;
  std::array<ktpg::Stall, 64> stalls;
};

/// Throws ktpg::InputError unless it is 1 to 63 lower-case letters, digits, '-' and '_'.
void check_driver_name(std::string_view driver);
/// Takes only this robot's stalls. Throws ktpg::InputError if they are too many, or `driver` is no driver's name.
[[nodiscard]] SetupPdu make_setup(const Assignment& assignment, std::string_view driver);
[[nodiscard]] Assignment assignment_in(const SetupPdu& setup, std::string_view robot);
/// Throws ktpg::InputError if it is no driver's name.
[[nodiscard]] std::string driver_in(const SetupPdu& setup);

/// Either side may create a channel, and only its one sender may write it.
template <class Pdu>
[[nodiscard]] hako::ChannelSpec channel_of(const std::string& robot) {
  return {.robot = robot,
          .logical_id = Pdu::kChannel,
          .size = sizeof(Pdu),
          .writer = std::is_same_v<Pdu, ReportPdu> ? agent_asset(robot) : std::string(kPlannerAsset),
          .label = Pdu::kLabel};
}

template <class Pdu>
[[nodiscard]] std::uint64_t checksum_of(const Pdu& pdu) {
  static_assert(std::is_trivially_copyable_v<Pdu> && offsetof(Pdu, seal) == 0);
  const auto covered = std::as_bytes(std::span(&pdu, 1)).subspan(sizeof pdu.seal.checksum);
  return checksum(covered.data(), covered.size());
}

template <class Pdu>
[[nodiscard]] bool is_sound(const Pdu& pdu) {
  return pdu.seal.format == Seal::kFormat && pdu.seal.checksum == checksum_of(pdu);
}

/// False if `bytes` are not a sound PDU of this release.
template <class Pdu>
[[nodiscard]] bool unseal(std::span<const std::byte> bytes, Pdu& pdu) {
  if (bytes.size() != sizeof pdu) return false;
  std::memcpy(&pdu, bytes.data(), sizeof pdu);
  return is_sound(pdu);
}

template <class Pdu>
void send(hako::Channel& channel, Pdu& pdu) {
  pdu.seal.checksum = checksum_of(pdu);
  channel.write(std::as_bytes(std::span(&pdu, 1)));
}

/// False as unseal is.
template <class Pdu>
[[nodiscard]] bool receive(hako::Channel& channel, Pdu& pdu) {
  return channel.read(std::as_writable_bytes(std::span(&pdu, 1))).size == sizeof pdu && is_sound(pdu);
}
}  // namespace hakofleet
