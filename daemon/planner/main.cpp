#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "daemon/planner/requests.hpp"
#include "daemon/service/logging.hpp"
#include "daemon/service/run_daemon.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
/// What the master leaves open for us.
struct Inheritance {
  int listener = -1;
  int heartbeat = -1;
  int config = -1;
};

int serve(const ServiceArguments& arguments, const Inheritance& inherited) {
  if (::fcntl(inherited.listener, F_GETFD) < 0) throw ktpg::InputError("start hako-master, which starts this program");
  Doorbell& bell = ring_on_stop_signals();
  ServiceSettings settings =
      load_settings(arguments, ktpg::read_text({fmt::format("/proc/self/fd/{}", inherited.config)}));
  const ServiceConfig& service = settings.config.service;
  // A run's summary says what went wrong; its alarms are in the region's log.
  start_logging(settings.is_job ? "error" : service.log_level);

  Journal journal(service.state_directory, settings.journal);
  if (!settings.is_job) settings.set_layout(journal.layout());
  hako::Asset asset({.name = std::string(kPlannerAsset),
                     .run_dir = service.run_directory,
                     .patience = std::chrono::seconds(2),
                     .phase = hako::Phase::kLate,
                     .hold_when_dead = true,
                     .spin = std::chrono::microseconds(300)});
  const Doorbell::Wire wire(bell, asset);
  const RegionLogging region_logging(asset);
  Planner planner(settings, journal, asset);
  spdlog::info("planner generation {} has {} robots at {:.3f} s", planner.fleet().stored().generation,
               planner.fleet().coordinator().robot_count(), ktpg::to_seconds(planner.now()));

  Requests requests(planner, settings);
  const auto on_tick = [&] {
    // The patrol takes the planner's lock, so a beat vouches for both threads.
    planner.patrol();
    std::ignore = ::write(inherited.heartbeat, ".", 1);
  };
  const control::Server server(
      FileDescriptor(inherited.listener), requests,
      {.max_clients = service.max_clients,
       .client_timeout = std::chrono::milliseconds(std::llround(service.client_timeout_s * 1e3)),
       .tick_period = std::chrono::milliseconds(1000 / Planner::kPatrolsPerSecond),
       .on_tick = on_tick});
  planner.run();
  return 0;
}
}  // namespace
}  // namespace hakofleet

int main(int argc, char** argv) {
  using namespace hakofleet;
  Program program("hako-planner", "Coordinates the fleet and keeps its journal. hako-master starts and restarts it.",
                  "hako-master --config /etc/hakofleet/hakofleet.toml");
  ServiceArguments arguments;
  Inheritance inherited;
  add_service_options(program, arguments);
  const auto descriptor = [&](const std::string& name, int& value) {
    program.option(name, "FD", "From the master",
                   [&value](std::string_view text) { value = static_cast<int>(parse_count(text, INT_MAX)); });
  };
  descriptor("--listener-fd", inherited.listener);
  descriptor("--heartbeat-fd", inherited.heartbeat);
  descriptor("--config-fd", inherited.config);
  program.action([&] {
    return run_daemon([&] {
      try {
        return serve(arguments, inherited);
      } catch (const RegionExhausted&) {
        return kExitRegionExhausted;
      }
    });
  });
  return program.run(argc, argv);
}
