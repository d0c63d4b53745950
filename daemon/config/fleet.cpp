#include "daemon/config/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/pdu.hpp"
#include "daemon/config/section.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
struct Quantity {
  std::string_view key;
  std::optional<double> SpecSettings::*setting;
  double& (*in)(ktpg::RobotSpec&);
  bool is_turn = false;
};
constexpr std::array kQuantities = std::to_array<Quantity>({
    {"max_speed_mps", &SpecSettings::max_speed_mps, [](auto& spec) -> double& { return spec.limits.max_speed_mps; }},
    {"accel_mps2", &SpecSettings::accel_mps2, [](auto& spec) -> double& { return spec.limits.accel_mps2; }},
    {"brake_mps2", &SpecSettings::brake_mps2, [](auto& spec) -> double& { return spec.limits.brake_mps2; }},
    {"quarter_turn_s", &SpecSettings::quarter_turn_s, [](auto& spec) -> double& { return spec.limits.quarter_turn_s; },
     true},
    {"half_turn_s", &SpecSettings::half_turn_s, [](auto& spec) -> double& { return spec.limits.half_turn_s; }, true},
    {"radius_m", &SpecSettings::radius_m, [](auto& spec) -> double& { return spec.radius_m; }},
});

/// Earlier layers win. Null ones are skipped.
ConfiguredSpec resolve(std::initializer_list<const SpecSettings*> layers, const ktpg::RobotSpec& fallback = {}) {
  const auto first = [&](auto SpecSettings::*setting) {
    const auto layer =
        std::ranges::find_if(layers, [&](const SpecSettings* given) { return given && given->*setting; });
    return layer == layers.end() ? std::nullopt : (*layer)->*setting;
  };
  ConfiguredSpec result{fallback};
  result.spec.limits.drive = first(&SpecSettings::drive).value_or(fallback.limits.drive);
  for (const Quantity& quantity : kQuantities) {
    if (const auto value = first(quantity.setting)) {
      quantity.in(result.spec) = *value;
    } else if (!quantity.is_turn || result.spec.limits.drive == ktpg::Drive::kDifferential) {
      result.assumed.push_back(quantity.key);
    }
  }
  return result;
}

void read_settings(Section& section, SpecSettings& settings, const std::string& who) {
  section.check_each([&] {
    // The two turn times are compared later, when both are known.
    ktpg::RobotSpec alone = resolve({&settings}).spec;
    if (!settings.half_turn_s) alone.limits.half_turn_s = alone.limits.quarter_turn_s;
    if (!settings.quarter_turn_s) alone.limits.quarter_turn_s = 0;
    ktpg::validate(alone, who);
  });
  for (const Quantity& quantity : kQuantities) section.read(quantity.key, settings.*quantity.setting);
  section.parse("drive", [&](std::string_view word) { settings.drive = parse_word<ktpg::Drive>(word, kDriveWords); });
  section.parse("driver", [&](std::string_view word) {
    check_driver_name(word);
    settings.driver = word;
  });
  section.check_each(nullptr);
  section.table("vda5050", [&](Section& table) { read_vda5050(table, settings.vda5050); });
}

void read_types(Section& root, FleetConfig& fleet) {
  root.each_named_table("types", [&](const std::string& name, Section& section) {
    read_settings(section, fleet.types[name], "type " + name);
    section.check([&] { ktpg::validate(fleet.spec_of({}, name).spec, "type " + name); });
  });
}

void read_type(Section& section, const FleetConfig& fleet, std::string& type) {
  section.read_name("type", type);
  if (!type.empty() && !fleet.types.contains(type)) section.fail("type", fmt::format("there is no [types.{}]", type));
}

void read_robot(Section& section, FleetConfig& fleet) {
  RobotConfig robot;
  robot.where = section.where();
  section.require("name");
  section.read_name("name", robot.name);
  if (const RobotConfig* twin = fleet.find(robot.name)) {
    section.fail("name", fmt::format("the robot at {} is named '{}' too", twin->where, robot.name));
  }
  read_type(section, fleet, robot.type);
  read_settings(section, robot.settings, robot.name);
  section.read_name("start", robot.start);
  std::optional<double> heading_deg;
  section.read("heading_deg", heading_deg);
  if (heading_deg) robot.heading_rad = to_radians(*heading_deg);

  fleet.index.emplace(robot.name, fleet.robots.size());
  const std::string& name = fleet.robots.emplace_back(std::move(robot)).name;
  section.check([&] { ktpg::validate(fleet.spec_of(name).spec, name); });
}
}  // namespace

const RobotConfig* FleetConfig::find(std::string_view name) const {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : &robots[found->second];
}

ConfiguredSpec FleetConfig::spec_of(std::string_view name, std::string_view type,
                                    const ktpg::RobotSpec& fallback) const {
  const RobotConfig* robot = find(name);
  if (robot != nullptr && !robot->type.empty()) type = robot->type;
  if (type.empty()) type = default_type;
  const auto of_type = types.find(type);
  ConfiguredSpec result = resolve(
      {robot != nullptr ? &robot->settings : nullptr, of_type != types.end() ? &of_type->second : nullptr, &defaults},
      fallback);
  result.spec.vehicle_type = type;
  return result;
}

std::string FleetConfig::driver_of(std::string_view name, std::string_view type) const {
  if (const RobotConfig* robot = find(name); robot != nullptr && robot->settings.driver) return *robot->settings.driver;
  const auto of_type = types.find(spec_of(name, type).spec.vehicle_type);
  if (of_type != types.end() && of_type->second.driver) return *of_type->second.driver;
  return defaults.driver.value_or(std::string(kSimulatedDriver));
}

void FleetConfig::require_explicit_spec(std::string_view name, std::string_view type) const {
  const std::string driver = driver_of(name, type);
  if (driver == kSimulatedDriver || driver == kPhysicsDriver) return;
  const std::vector<std::string_view> missing_keys = spec_of(name, type).assumed;
  if (missing_keys.empty()) return;
  throw ktpg::InputError(fmt::format(
      "robot {}: driver \"{}\" requires the missing keys {}; the reference robot's values are for simulation only",
      name, driver, fmt::join(missing_keys, ", ")));
}

bool FleetConfig::names_driver(std::string_view driver) const {
  return defaults.driver == driver ||
         std::ranges::any_of(types, [&](const auto& type) { return type.second.driver == driver; }) ||
         std::ranges::any_of(robots, [&](const RobotConfig& robot) { return robot.settings.driver == driver; });
}

void FleetConfig::apply_to(ktpg::Plan& plan) const {
  for (ktpg::RobotPlan& robot : plan.robots) robot.spec = spec_of(robot.name, robot.spec.vehicle_type).spec;
}

ktpg::Plan FleetConfig::starting_plan(std::shared_ptr<const ktpg::Layout> layout) const {
  ktpg::Plan plan{.layout = std::move(layout)};
  for (const RobotConfig& robot : robots) {
    if (robot.start.empty()) continue;
    const auto place = plan.layout->find_place(robot.start);
    if (!place) {
      throw ktpg::InputError(fmt::format("{}: robot {} starts on '{}', which is not a free place of the layout",
                                         robot.where, robot.name, robot.start));
    }
    plan.robots.push_back({robot.name, {{*place, 0}}, robot.heading_rad, spec_of(robot.name).spec});
  }
  return plan;
}

void read_fleet(Section& root, FleetConfig& fleet) {
  // A type is checked on top of the defaults, and the defaults may name a type: so that name is read last.
  root.table("robot_defaults", [&](Section& defaults) {
    read_settings(defaults, fleet.defaults, "defaults");
    defaults.check([&] { ktpg::validate(resolve({&fleet.defaults}).spec, "defaults"); });
    read_types(root, fleet);
    read_type(defaults, fleet, fleet.default_type);
  });
  if (!root.has("robot_defaults")) read_types(root, fleet);
  root.each_table("robots", [&](Section& section) { read_robot(section, fleet); });
}
}  // namespace hakofleet
