#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>

#include "daemon/master/check.hpp"
#include "daemon/master/master.hpp"
#include "daemon/service/logging.hpp"
#include "daemon/service/run_daemon.hpp"

namespace hakofleet {
namespace {
int serve(const ServiceArguments& arguments, const std::vector<std::string>& words, bool only_check) {
  constexpr std::uint64_t kMaxConfigBytes = 32'000'000;
  const std::string text =
      arguments.config_file.empty() ? "" : ktpg::read_text({arguments.config_file}, kMaxConfigBytes);
  ServiceSettings settings = load_settings(arguments, text);
  if (!settings.is_job && !settings.config.layout.file.empty())
    settings.set_layout(read_layout(settings.config.layout));
  if (only_check) {
    const ktpg::Plan& plan = settings.first_plan;
    check_start(settings);
    fmt::print("the configuration is valid: {}\n",
               plan.layout
                   ? fmt::format("{} places, {} robots with a start", plan.layout->place_count(), plan.robots.size())
                   : "the layout is the journal's");
    return 0;
  }
  start_logging(settings.is_job ? "warning" : settings.config.service.log_level);
  ::umask(S_IRWXO);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then one more way for a disk to be full.
  run_master(settings, words, text);
  return 0;
}
}  // namespace
}  // namespace hakofleet

int main(int argc, char** argv) {
  using namespace hakofleet;
  Program program("hako-master",
                  "The fleet service: owns the shared region, the clock and the control socket, and runs the planner.",
                  "hako-master --config /etc/hakofleet/hakofleet.toml --check\n"
                  "hako-master --map floor.map --run-dir /tmp/fleet/run --state-dir /tmp/fleet/state");
  ServiceArguments arguments;
  bool only_check = false;
  program.flag("--check", "Check the configuration, the layout and the journal, change nothing, and exit", only_check);
  add_service_options(program, arguments);
  program.action([&] { return run_daemon([&] { return serve(arguments, {argv + 1, argv + argc}, only_check); }); });
  return program.run(argc, argv);
}
