#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/vda5050.hpp"
#include "ktpg/model/plan.hpp"

namespace hakofleet {
class Section;

/// The part of a robot's description that one table gives.
struct SpecSettings {
  std::optional<double> max_speed_mps;
  std::optional<double> accel_mps2;
  std::optional<double> brake_mps2;
  std::optional<double> quarter_turn_s;
  std::optional<double> half_turn_s;
  std::optional<double> radius_m;
  std::optional<ktpg::Drive> drive;
  std::optional<std::string> driver;
  Vda5050Settings vda5050;
};

/// One [[robots]] table.
struct RobotConfig {
  std::string name;
  std::string type;  ///< Empty, or a key of FleetConfig::types.
  SpecSettings settings;
  std::string start;                  ///< Empty, or where it joins a service: a name for Layout::find_place().
  std::optional<double> heading_rad;  ///< On `start`.
  std::string where;                  ///< "FILE:LINE", for messages.
};

struct ConfiguredSpec {
  ktpg::RobotSpec spec;
  /// The keys that nothing gives, and that come from the reference robot. A real robot needs this to be empty.
  std::vector<std::string_view> assumed;
};

/// Each setting of a robot comes from its own table, else from its type's, else from [robot_defaults].
struct FleetConfig {
  SpecSettings defaults;
  std::string default_type;
  std::map<std::string, SpecSettings, std::less<>> types;  ///< Named as the layout's vehicle types, if it has any.
  std::vector<RobotConfig> robots;                         ///< In file order.
  std::map<std::string, std::size_t, std::less<>> index;   ///< Into `robots`, by name.

  [[nodiscard]] const RobotConfig* find(std::string_view name) const;
  /// For any robot, listed or not. `type` is the one that a plan or a request gives it; its own table overrides that.
  /// `fallback` gives the values that no table does.
  [[nodiscard]] ConfiguredSpec spec_of(std::string_view name, std::string_view type = {},
                                       const ktpg::RobotSpec& fallback = {}) const;
  /// Throws InputError, naming the keys, if the robot's driver is for real robots and a table lacks any of its values.
  void require_explicit_spec(std::string_view name, std::string_view type = {}) const;
  /// Likewise: the name of the driver that its agent uses, which is "simulated" unless a table says otherwise.
  [[nodiscard]] std::string driver_of(std::string_view name, std::string_view type = {}) const;
  /// Whether any table does.
  [[nodiscard]] bool names_driver(std::string_view driver) const;
  /// Gives each robot of `plan` its spec.
  void apply_to(ktpg::Plan& plan) const;
  /// The robots that have a start, standing on it. Throws InputError for a place that `layout` lacks.
  [[nodiscard]] ktpg::Plan starting_plan(std::shared_ptr<const ktpg::Layout> layout) const;
};

/// Reads [robot_defaults], [types.NAME] and [[robots]].
void read_fleet(Section& root, FleetConfig& fleet);
}  // namespace hakofleet
