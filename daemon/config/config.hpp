#pragma once
#include <filesystem>

#include "daemon/config/fleet.hpp"
#include "daemon/config/physics.hpp"
#include "daemon/config/values.hpp"
#include "hako/types.hpp"
#include "ktpg/readers/source.hpp"

// The TOML file of docs/configuration.md. To add a table: a struct here, and a function in config.cpp that reads it.
namespace hakofleet {
struct LayoutConfig {
  std::filesystem::path file;  ///< Empty, or a MovingAI map or a LIF file.
  ktpg::GridFrame frame;
};

struct ServiceConfig {
  std::filesystem::path run_directory = hako::default_run_dir();
  std::filesystem::path state_directory = "/var/lib/hakofleet";
  Clock clock = Clock::kWall;
  std::uint32_t max_robots = 1024;
  std::uint32_t max_clients = 64;  ///< Connected to the control socket at once.
  std::string log_level = "info";  ///< One of spdlog's names.
  double history_s = 3600;         ///< How much of the robots' motion the journal keeps.
  double client_timeout_s = 10;    ///< For a client to send its request, and again to read the reply.
  double planner_timeout_s = 60;   ///< The master restarts a planner that hangs for this long.
};

/// The defaults are those of a run without a file.
struct Config {
  ktpg::Options planner;
  bool latency_allowance_given = false;  ///< Otherwise the wall clock has a default of its own.
  ktpg::Disturbances disturbances;       ///< Whether each stalled robot exists is left to ktpg::validate().
  LayoutConfig layout;
  FleetConfig fleet;
  ServiceConfig service;
  PhysicsConfig physics;
  MqttConfig mqtt;
};

/// Throws ktpg::InputError, with the file and the line, for bad syntax, an unknown key or a bad value.
/// Relative paths in the file start from its folder, and come back absolute.
[[nodiscard]] Config read_config(const ktpg::Source& source);

/// Sets what follows from the clock: under the wall clock, planning in the background and an allowance for latency.
/// Robots in the physics plant get such an allowance under either clock.
void use_clock(Config& config, Clock clock);

/// Null if there is no file.
[[nodiscard]] std::shared_ptr<const ktpg::Layout> read_layout(const LayoutConfig& layout);
}  // namespace hakofleet
