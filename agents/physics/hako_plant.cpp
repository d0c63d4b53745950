#include "agents/physics/plant_asset.hpp"
#include "daemon/config/config.hpp"
#include "tools/common/command_line.hpp"

int main(int argc, char** argv) {
  using namespace hakofleet;
  Program program("hako-plant", "Simulates, in MuJoCo, the bodies of the robots whose driver is 'physics'.",
                  "hako-plant --config /etc/hakofleet/hakofleet.toml");
  std::string run_dir;
  std::string config_file;
  program.option("--run-dir", "DIR",
                 "The master's run directory [the configuration's, $HAKO_RUN_DIR, or /run/hakofleet]", run_dir);
  program.option("--config", "FILE", "The fleet's configuration, for [physics] and the run directory", config_file);
  program.action([&] {
    Config config = config_file.empty() ? Config{} : read_config({config_file});
    if (!run_dir.empty()) config.service.run_directory = run_dir;
    physics::run_plant(config.service.run_directory, config.physics);
    return kExitSuccess;
  });
  return program.run(argc, argv);
}
