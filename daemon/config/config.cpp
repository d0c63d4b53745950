#include "daemon/config/config.hpp"

#include <fmt/core.h>

#include "agents/pdu.hpp"
#include "daemon/config/section.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"

namespace hakofleet {
namespace {
void read_disturbances(Section& section, ktpg::Disturbances& disturbances) {
  section.check_each([&] { ktpg::validate(disturbances, ktpg::kMaxRobots); });
  section.parse("noise", [&](std::string_view text) { disturbances.noise = parse_noise(text); });
  section.parse_each("stalls", [&](std::string_view text) { disturbances.stalls.push_back(parse_stall(text)); });
  section.read("report_latency_s", disturbances.report_latency_s);
  section.read("report_loss", disturbances.report_loss);
  section.read("seed", disturbances.seed);
}

void read_planner(Section& section, ktpg::Options& options) {
  section.check_each([&] { ktpg::validate(options); });
  section.read("method", options.method, kMethodWords);
  section.read("guard", options.guard);
  section.read("order", options.order, kFreedomWords);
  section.read("routes", options.routes, kFreedomWords);
  section.parse("margins", [&](std::string_view text) { options.margins = parse_noise(text); });
  section.read("safe_probability", options.safe_probability);
  section.read("commit_waypoints", options.commit_waypoints);
  section.read("window_waypoints", options.window_waypoints);
  section.read("replan_period_s", options.replan_period_s);
  section.read("latency_allowance_s", options.latency_allowance_s);
  section.read("effort", options.effort);
  section.read("seed", options.seed);
}

void read_floor(Section& section, LayoutConfig& layout) {
  section.check_each([&] { validate(layout.frame); });
  section.read("file", layout.file);
  section.read("cell_size_m", layout.frame.cell_size_m);
  section.read("origin_m", layout.frame.origin);
}

void read_service(Section& section, ServiceConfig& service) {
  constexpr std::array<std::string_view, 5> kLogLevels{"trace", "debug", "info", "warning", "error"};
  section.read("run_directory", service.run_directory);
  section.read("state_directory", service.state_directory);
  section.read("clock", service.clock, kClockWords);
  section.read("max_robots", service.max_robots, 1, ktpg::kMaxRobots);
  section.read("max_clients", service.max_clients, 1, 4096);
  section.parse("log_level",
                [&](std::string_view word) { service.log_level = kLogLevels[index_of_word(word, kLogLevels)]; });
  section.read("history_s", service.history_s, 0, 366 * 86'400);
  section.read("client_timeout_s", service.client_timeout_s, 0.1, 3600);
  section.read("planner_timeout_s", service.planner_timeout_s, 1, 86'400);
}

toml::table parse_toml(const ktpg::Source& source) {
  constexpr std::size_t kMaxBytes = 32'000'000;
  try {
    return toml::parse(ktpg::read_text(source, kMaxBytes));
  } catch (const toml::parse_error& error) {
    throw ktpg::InputError(
        fmt::format("{}:{}: not valid TOML: {}", source.name, error.source().begin.line, error.description()));
  }
}
}  // namespace

Config read_config(const ktpg::Source& source) {
  Config config;
  Section::visit(parse_toml(source), source.name, "", [&](Section& root) {
    root.table("disturbances", [&](Section& section) { read_disturbances(section, config.disturbances); });
    config.planner.margins = config.disturbances.noise;
    root.table("planner", [&](Section& section) {
      read_planner(section, config.planner);
      config.latency_allowance_given = section.has("latency_allowance_s");
    });
    root.table("layout", [&](Section& section) { read_floor(section, config.layout); });
    root.table("service", [&](Section& section) { read_service(section, config.service); });
    root.table("physics", [&](Section& section) { read_physics(section, config.physics); });
    root.table("mqtt", [&](Section& section) { read_mqtt(section, config.mqtt); });
    read_fleet(root, config.fleet);
  });
  validate_vda5050(config.fleet, config.mqtt);
  return config;
}

void use_clock(Config& config, Clock clock) {
  config.service.clock = clock;
  config.planner.plan_in_background = clock == Clock::kWall;
  if (config.latency_allowance_given) return;
  if (clock == Clock::kWall) config.planner.latency_allowance_s = 0.1;
  if (config.fleet.names_driver(kPhysicsDriver)) {
    config.planner.latency_allowance_s = config.physics.control_delay_s + (clock == Clock::kWall ? 0.2 : 0.1);
  }
}

std::shared_ptr<const ktpg::Layout> read_layout(const LayoutConfig& layout) {
  return layout.file.empty() ? nullptr : ktpg::read_layout({layout.file.string()}, layout.frame);
}
}  // namespace hakofleet
