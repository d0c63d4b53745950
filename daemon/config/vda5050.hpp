#pragma once
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The settings of docs/vda5050.md.
namespace hakofleet {
class Section;
struct FleetConfig;

inline constexpr std::string_view kVda5050Driver = "vda5050";

/// [mqtt]
struct MqttConfig {
  std::string host;  ///< Empty if no broker is configured.
  int port = 0;
  bool tls = false;
  std::filesystem::path ca_file;  ///< Empty: the system's certificates.
  std::filesystem::path certificate_file;
  std::filesystem::path key_file;
  std::string username;
  std::filesystem::path password_file;
  std::uint32_t keepalive_s = 15;
};

/// The part that one `vda5050` table gives.
struct Vda5050Settings {
  std::optional<std::string> manufacturer;
  std::optional<std::string> serial_number;
  std::optional<std::string> version;
  std::optional<std::string> topic_prefix;
  std::optional<std::string> map_id;
  std::optional<double> deviation_m;
  std::optional<double> resend_s;
  std::optional<std::uint32_t> horizon_nodes;
};

/// All that holds for one robot.
struct Vda5050Config {
  std::string manufacturer;
  std::string serial_number;
  std::string version = "2.1.0";
  std::string topic_prefix = "uagv/v2";
  std::string map_id;  ///< Empty: the layout's, or if it names none, whichever the robot reports.
  double deviation_m = 0;
  double resend_s = 1;
  std::uint32_t horizon_nodes = 31;

  /// What all of the robot's topics begin with, up to and including the last slash.
  [[nodiscard]] std::string topic_root() const { return topic_prefix + '/' + manufacturer + '/' + serial_number + '/'; }
};

/// Throws InputError, naming the keys, unless the robot's limits, footprint and identity are all configured.
[[nodiscard]] Vda5050Config vda5050_of(const FleetConfig& fleet, const std::string& robot);
/// Does that for each listed robot with this driver, and refuses two with the same topics, or any without a broker.
void validate_vda5050(const FleetConfig& fleet, const MqttConfig& mqtt);

void read_mqtt(Section& section, MqttConfig& mqtt);
void read_vda5050(Section& section, Vda5050Settings& settings);
}  // namespace hakofleet
