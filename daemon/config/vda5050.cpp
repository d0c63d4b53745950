#include "daemon/config/vda5050.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "daemon/config/fleet.hpp"
#include "daemon/config/section.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/names.hpp"

namespace hakofleet {
namespace {
using ktpg::InputError;

/// "mqtts://HOST:PORT", where the port is optional and an IPv6 address stands in brackets.
void parse_broker(std::string_view url, MqttConfig& mqtt) {
  const auto refuse = [] {
    throw InputError("expected mqtts://HOST[:PORT] for TLS or mqtt://HOST[:PORT], with no user, password or path");
  };
  mqtt.tls = url.starts_with("mqtts://");
  if (!mqtt.tls && !url.starts_with("mqtt://")) refuse();
  url.remove_prefix(url.find('/') + 2);
  if (url.ends_with('/')) url.remove_suffix(1);
  if (url.find_first_of("@/ ") != std::string_view::npos) refuse();
  mqtt.port = mqtt.tls ? 8883 : 1883;
  if (const std::size_t colon = url.rfind(':'); colon != std::string_view::npos && !url.ends_with(']')) {
    mqtt.port = static_cast<int>(parse_count(url.substr(colon + 1), 65'535));
    url = url.substr(0, colon);
  }
  const bool bracketed = url.starts_with('[') && url.ends_with(']');
  mqtt.host = bracketed ? url.substr(1, url.size() - 2) : url;
  if (mqtt.host.empty() || mqtt.port == 0 || mqtt.host.find_first_of(bracketed ? "[]" : "[]:") != std::string::npos) {
    refuse();
  }
  ktpg::validate_name(mqtt.host);
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  return host == "localhost" || host == "::1";
}

void read_topic_part(Section& section, std::string_view key, std::string_view reserved,
                     std::optional<std::string>& part) {
  std::string text;
  section.read_name(key, text);
  if (text.find_first_of(reserved) != std::string::npos) {
    section.fail(key, fmt::format("it is part of an MQTT topic, and so may hold none of {}", reserved));
  }
  if (!text.empty()) part = text;
}

template <typename Number>
void read_within(Section& section, std::string_view key, std::optional<Number>& value, Number least, Number most) {
  Number number{};
  section.read(key, number, least, most);
  if (section.has(key)) value = number;
}

void overlay(const Vda5050Settings& settings, Vda5050Config& config) {
  const auto take = [](const auto& given, auto& value) { value = given.value_or(value); };
  take(settings.manufacturer, config.manufacturer);
  take(settings.serial_number, config.serial_number);
  take(settings.version, config.version);
  take(settings.topic_prefix, config.topic_prefix);
  take(settings.map_id, config.map_id);
  take(settings.deviation_m, config.deviation_m);
  take(settings.resend_s, config.resend_s);
  take(settings.horizon_nodes, config.horizon_nodes);
}
}  // namespace

void read_mqtt(Section& section, MqttConfig& mqtt) {
  section.require("broker");
  section.parse("broker", [&](std::string_view url) { parse_broker(url, mqtt); });
  section.read("ca_file", mqtt.ca_file);
  section.read("certificate_file", mqtt.certificate_file);
  section.read("key_file", mqtt.key_file);
  section.read_name("username", mqtt.username);
  section.read("password_file", mqtt.password_file);
  bool allow_plain_password = false;
  section.read("allow_plain_password", allow_plain_password);
  section.read("keepalive_s", mqtt.keepalive_s, 5, 3600);

  for (const std::string_view key : {"ca_file", "certificate_file", "key_file"}) {
    if (section.has(key) && !mqtt.tls) section.fail(key, "this is for TLS, so the broker must begin with mqtts://");
  }
  if (section.has("certificate_file")) section.require("key_file");
  if (section.has("key_file")) section.require("certificate_file");
  if (!section.has("password_file")) return;
  section.require("username");
  if (!mqtt.tls && !is_loopback(mqtt.host) && !allow_plain_password) {
    section.fail("password_file",
                 "the password would cross the network in the clear; use mqtts://, or set "
                 "allow_plain_password = true");
  }
}

void read_vda5050(Section& section, Vda5050Settings& settings) {
  constexpr std::array<std::string_view, 4> kVersions{"2.0.0", "2.1.0", "2.0", "2.1"};
  read_topic_part(section, "manufacturer", "/+#$", settings.manufacturer);
  read_topic_part(section, "serial_number", "/+#$", settings.serial_number);
  read_topic_part(section, "topic_prefix", "+#", settings.topic_prefix);
  if (settings.topic_prefix && settings.topic_prefix->ends_with('/')) settings.topic_prefix->pop_back();
  section.parse("version",
                [&](std::string_view word) { settings.version = kVersions[index_of_word(word, kVersions) % 2]; });
  std::string map_id;
  section.read_name("map_id", map_id);
  if (!map_id.empty()) settings.map_id = map_id;
  read_within(section, "deviation_m", settings.deviation_m, 0.001, 10.0);
  read_within(section, "resend_s", settings.resend_s, 0.05, 60.0);
  read_within(section, "horizon_nodes", settings.horizon_nodes, 0U, 31U);
}

Vda5050Config vda5050_of(const FleetConfig& fleet, const std::string& robot) {
  auto [spec, missing] = fleet.spec_of(robot);
  Vda5050Config config{.serial_number = robot};
  overlay(fleet.defaults.vda5050, config);
  if (const auto type = fleet.types.find(spec.vehicle_type); type != fleet.types.end()) {
    overlay(type->second.vda5050, config);
  }
  if (const RobotConfig* own = fleet.find(robot)) overlay(own->settings.vda5050, config);

  if (config.manufacturer.empty()) missing.emplace_back("vda5050.manufacturer");
  if (config.deviation_m == 0) missing.emplace_back("vda5050.deviation_m");
  if (!missing.empty()) {
    throw InputError(fmt::format("robot {} is a real one, so nothing is assumed about it; configure its {}", robot,
                                 fmt::join(missing, ", ")));
  }
  if (config.deviation_m >= spec.radius_m) {
    throw InputError(fmt::format("robot {} has a radius_m of {}, which must hold its body and its deviation_m of {}",
                                 robot, spec.radius_m, config.deviation_m));
  }
  constexpr std::string_view kSerialCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:-";
  if (config.serial_number.find_first_not_of(kSerialCharacters) != std::string::npos) {
    throw InputError(
        fmt::format("'{}' is not a serial number, which has only A-Z, a-z, 0-9 and _ . : -; set "
                    "vda5050.serial_number for robot {}",
                    config.serial_number, robot));
  }
  return config;
}

void validate_vda5050(const FleetConfig& fleet, const MqttConfig& mqtt) {
  std::map<std::string, std::string_view> owners;
  for (const RobotConfig& robot : fleet.robots) {
    if (fleet.driver_of(robot.name) != kVda5050Driver) continue;
    try {
      const auto [owner, is_new] = owners.emplace(vda5050_of(fleet, robot.name).topic_root(), robot.name);
      if (!is_new) {
        throw InputError(
            fmt::format("robots {} and {} have the same manufacturer and serial number", owner->second, robot.name));
      }
      if (mqtt.host.empty()) throw InputError(fmt::format("robot {} needs a broker; add an [mqtt] table", robot.name));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", robot.where, error.what()));
    }
  }
}
}  // namespace hakofleet
