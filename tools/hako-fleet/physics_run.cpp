#include "tools/hako-fleet/physics_run.hpp"

#include <algorithm>

#include "agents/physics/link.hpp"
#include "agents/posix.hpp"
#include "hako/inspector.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
constexpr const char* kPlantProgram = "hako-plant";
}

bool needs_plant(const Run& run) {
  const Config& config = run.config;
  std::size_t bodies = 0;
  for (const ktpg::RobotPlan& robot : run.plan.robots) {
    if (config.fleet.driver_of(robot.name, robot.spec.vehicle_type) != kPhysicsDriver) continue;
    check_body(config.physics, robot.name, robot.spec, config.disturbances.noise, ++bodies);
  }
  if (bodies != 0 && !std::filesystem::exists(program_beside_this(kPlantProgram))) {
    throw ktpg::InputError("the driver 'physics' needs the program hako-plant; install MuJoCo, and build again");
  }
  return bodies != 0;
}

void start_plant(LocalFleet& fleet, const std::filesystem::path& run_dir) {
  fleet.start_asset("the physics plant", kPlantProgram);
  const hako::Inspector region(run_dir);
  const auto is_plant = [](const hako::AssetInfo& asset) { return asset.alive && asset.name == physics::kPlantAsset; };
  while (std::ranges::none_of(region.assets(), is_plant)) fleet.tend(std::chrono::milliseconds(5));
}

void add_plant_figures(const std::filesystem::path& run_dir, RunOutcome& outcome) {
  const hako::Inspector region(run_dir);
  const auto channel = region.real_id(physics::kPlantAsset, physics::FiguresPdu::channel().logical_id);
  std::vector<std::byte> bytes;
  physics::FiguresPdu figures;
  if (!channel || !region.read(*channel, bytes) || !unseal(bytes, figures)) {
    throw std::runtime_error("the physics plant's figures cannot be read");
  }
  const auto in_mm = [](double metres) {
    return std::isfinite(metres) ? Figure::Value(1e3 * metres) : Figure::Value();
  };
  outcome.contacts = figures.contacts;
  outcome.extra.insert(outcome.extra.end(),
                       {{"contacts", "contacts", figures.contacts},
                        {"least_clearance_mm", "least clearance", in_mm(figures.least_clearance_m), "mm"},
                        {"tracking_error_max_mm", "worst tracking", in_mm(figures.tracking_error_max_m), "mm"},
                        {"tracking_error_rms_mm", "rms tracking", in_mm(figures.tracking_error_rms_m), "mm"}});
}
}  // namespace hakofleet
