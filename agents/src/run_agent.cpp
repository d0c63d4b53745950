#include <fmt/core.h>
#include <getopt.h>

#include <csignal>

#include "agent.hpp"
#include "agents/log_line.hpp"
#include "directories.hpp"
#include "file_error.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
constexpr const char* kUsage =
    R"(Connects one robot to the fleet, through the driver that the fleet's configuration gives it.
It waits for the master and for the robot to be added, and outlives restarts of both.

Usage: {0} [OPTIONS] ROBOT

Options:
  --run-dir DIR     The master's run directory (default: the configuration's, $HAKO_RUN_DIR, or /run/hakofleet)
  --state-dir DIR   Where the driver may keep files (default: the configuration's, or /var/lib/hakofleet)
  --config FILE     The fleet's configuration, for those directories and for drivers that have settings
  -h, --help        Print this and exit
  --version         Print the version and exit

Example:
  {0} --run-dir /run/hakofleet forklift-7
)";

struct Arguments {
  std::string robot;
  Directories directories;
  std::filesystem::path config_file;
  std::optional<int> exit_code;  ///< Set if there is nothing more to do.
};

// getopt rather than CLI11, which would double the program's size and its start-up time.
Arguments parse(int argc, char** argv) {
  const std::array<option, 6> options{{{"run-dir", required_argument, nullptr, 'r'},
                                       {"state-dir", required_argument, nullptr, 's'},
                                       {"config", required_argument, nullptr, 'c'},
                                       {"help", no_argument, nullptr, 'h'},
                                       {"version", no_argument, nullptr, 'v'},
                                       {}}};
  Arguments arguments;
  for (int letter = 0; (letter = ::getopt_long(argc, argv, "h", options.data(), nullptr)) != -1;) {
    if (optarg != nullptr && *optarg == '\0') throw ktpg::InputError("an option's value is empty; see --help");
    if (letter == 'r') arguments.directories.run_dir = optarg;
    if (letter == 's') arguments.directories.state_dir = optarg;
    if (letter == 'c') arguments.config_file = optarg;
    if (letter == 'h') fmt::print(kUsage, program_invocation_short_name);
    if (letter == 'v') fmt::print("{} {}\n", program_invocation_short_name, HAKOFLEET_VERSION);
    if (letter == 'h' || letter == 'v' || letter == '?') return {.exit_code = letter == '?' ? 2 : 0};
  }
  if (optind + 1 != argc) throw ktpg::InputError("give the name of one robot; see --help");
  arguments.robot = argv[optind];
  return arguments;
}

[[noreturn]] void hand_over(const std::string& driver, std::string_view own, char** argv) {
  std::string program = driver == kSimulatedDriver ? "hako-agent" : "hako-agent-" + driver;
  if (program == program_invocation_short_name) {
    throw ktpg::InputError(fmt::format("{} calls its driver '{}'; the two names must agree", program, own));
  }
  argv[0] = program.data();
  std::signal(SIGHUP, SIG_IGN);  // exec would reset the handler to the default action, which terminates.
  ::execv(program_beside_this(program).c_str(), argv);
  if (is_permanent_file_error(errno)) ::execvp(program.c_str(), argv);
  if (!is_permanent_file_error(errno)) throw_errno("cannot start " + program);
  throw ktpg::InputError(
      fmt::format("the driver '{}' needs the program {}, which is neither beside this one nor on "
                  "the PATH; install it, or correct the configuration",
                  driver, program));
}
}  // namespace

int run_agent(int argc, char** argv, std::string_view driver, const DriverFactory& make_driver) {
  std::string subject;
  try {
    const Arguments arguments = parse(argc, argv);
    if (arguments.exit_code) return *arguments.exit_code;
    subject = fmt::format("robot {}: ", arguments.robot);
    Doorbell& bell = ring_on_stop_signals();
    const Directories directories = resolve_directories(arguments.directories, arguments.config_file,
                                                        {hako::default_run_dir(), "/var/lib/hakofleet"});
    std::optional<std::string> other_driver;
    {
      Agent agent(arguments.robot, driver, make_driver, bell);
      agent.run_dir = directories.run_dir;
      agent.state_dir = directories.state_dir;
      agent.config_file = arguments.config_file;
      other_driver = agent.run();
    }
    if (other_driver && !stop_requested()) hand_over(*other_driver, driver, argv);
    return 0;
  } catch (const std::exception& error) {
    log_line(kErrorPriority, subject + error.what());
    return dynamic_cast<const ktpg::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
}  // namespace hakofleet
