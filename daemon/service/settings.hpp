#pragma once
#include <optional>
#include <string>

#include "daemon/config/config.hpp"
#include "daemon/journal/journal.hpp"
#include "ktpg/fleet/coordinator.hpp"
#include "tools/common/command_line.hpp"

// What the master and its planner work from. The master hands on its own arguments, so both come to the same.
namespace hakofleet {
/// The room in the region for assets that are not robots, such as the planner and a physics plant.
inline constexpr std::uint32_t kOtherAssets = 64;

struct ServiceArguments {
  std::string config_file;
  std::string map_file;
  std::string run_dir;
  std::string state_dir;
  std::optional<Clock> clock;
  bool is_job = false;
  std::string driver;  ///< Of a job: in place of that of [robot_defaults].
};
void add_service_options(Command& command, ServiceArguments& arguments);

struct ServiceSettings {
  Config config;  ///< With the arguments, and a job's options, laid over it.
  /// What a new journal starts with. Until set_layout(), a service's has no layout and no robots.
  ktpg::Plan first_plan;
  bool is_job = false;            ///< Of `hako-fleet run`.
  std::size_t traced_robots = 0;  ///< The first so many keep every row of their trace.
  JournalOptions journal;

  /// Puts the configured robots on `layout`. Throws ktpg::InputError.
  void set_layout(std::shared_ptr<const ktpg::Layout> layout);
  /// The stored spec, with every value that the configuration gives in place of the stored one.
  [[nodiscard]] ktpg::RobotSpec get_configured_spec(const ktpg::SavedRobot& robot) const;
  /// Gives `coordinator`, which was restored from `state`, each configured spec that differs from the stored one.
  /// Throws ktpg::InputError if the configuration does not suit the stored robots.
  void apply_configured_specs(const ktpg::FleetState& state, ktpg::Coordinator& coordinator) const;
};

/// `config_text` is that of arguments.config_file, or empty. Throws ktpg::InputError.
[[nodiscard]] ServiceSettings load_settings(const ServiceArguments& arguments, std::string_view config_text);
}  // namespace hakofleet
