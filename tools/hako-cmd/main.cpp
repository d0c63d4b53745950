#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "commands.hpp"
#include "hako/config.hpp"

namespace {
using namespace hako::cmd;

void report_truncation(int /*signal*/) {
  constexpr std::string_view kMessage = "ERROR: a file of the region was cut short while it was being read\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

std::string example_text(const std::string& words) { return "Example:\n  hako-cmd " + words; }

/// Parsing a verb sets `chosen` to what it does.
void add_verbs(CLI::App& app, Options& options, std::function<void(const Options&)>& chosen) {
  // A verb is the first word of its example.
  const auto verb = [&](const std::string& example, const std::string& help, std::function<void(const Options&)> run) {
    return app.add_subcommand(example.substr(0, example.find(' ')), help)
        ->footer(example_text(example))
        ->callback([&chosen, run = std::move(run)] { chosen = run; });
  };
  const auto command_verb = [&](hako::Command command, const std::string& help) {
    verb(fmt::format("{} --wait", to_string(command)), help, [command](const Options& given) {
      give(command, given);
    })->add_flag("--wait", options.wait, "Return once every asset has acknowledged");
  };
  const auto channel_verb = [&](const std::string& example, const std::string& help, void (*run)(const Options&)) {
    CLI::App* added = verb(example, help, run);
    added->add_option("real_id", options.real_id, "The channel, as real_cid prints it")->required();
    return added;
  };
  const auto add_count = [&](CLI::App* to) { to->add_option("-n,--count", options.count, "End after this many"); };

  command_verb(hako::Command::kStart, "Start the simulation");
  command_verb(hako::Command::kStop, "Stop it");
  command_verb(hako::Command::kReset, "Reset a stopped simulation, or clear an error");
  verb("status", "Print the state", status);
  verb("ls", "List the assets", list_assets);
  CLI::App* find = verb("real_cid forklift-7 0", "Print a channel's real id, or -1", real_cid);
  find->add_option("robot", options.robot, "The robot's name")->required();
  find->add_option("logical_id", options.logical_id, "The channel's id within that robot")->required();
  channel_verb("dump 12 > value.bin", "Write a channel's bytes to standard output", dump);
  channel_verb("restore 12 value.bin", "Write a file into a channel", restore)
      ->add_option("file", options.file, "Its new bytes")
      ->required();
  verb("pmeta", "Print the master, asset and channel tables", print_meta);
  verb("jmeta", "Print the tables as JSON", [](Options given) {
    given.format = Format::kJson;
    print_meta(given);
  });
  verb("plog --follow", "Print the log ring", print_log)
      ->add_flag("-f,--follow", options.follow, "Go on as records arrive");
  CLI::App* watch = verb("top --rows 5", "Show the assets, their lag and the channels' rates", top);
  add_count(watch);
  watch->add_option("--interval", options.interval_s, "Seconds between updates")
      ->check(CLI::Range(0.001, 3600.0))
      ->capture_default_str();
  watch->add_option("--rows", options.rows, "Rows in each table")->capture_default_str();
  add_count(channel_verb("echo 12 -n 3", "Print a channel's value as it changes", echo));
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGBUS, report_truncation);
  Options options;
  std::function<void(const Options&)> chosen;
  CLI::App app("Controls and inspects a libhako region.", "hako-cmd");
  app.set_version_flag("-v,--version",
                       fmt::format("hako-cmd version {}\nlayout version {}", HAKOFLEET_VERSION, hako::kLayoutVersion));
  app.add_option("--run-dir", options.run_dir,
                 "The master's run directory [HAKO_RUN_DIR, Hakoniwa's core_mmap_path, or /run/hakofleet]");
  app.add_flag_callback(
      "--json", [&] { options.format = Format::kJson; }, "Print JSON, one value a line");
  app.footer(example_text("top --run-dir /run/hakofleet"))->fallthrough()->require_subcommand(1);
  add_verbs(app, options, chosen);

  try {
    app.parse(argc, argv);
    if (options.run_dir.empty()) options.run_dir = hako::read_runtime_config().run_dir;
    chosen(options);
    return 0;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0 || !app.get_subcommands().empty()) return app.exit(error) == 0 ? 0 : 1;
    if (!app.remaining().empty()) fmt::print(stderr, "Unknown command: {}\n", printable(app.remaining().front()));
    fmt::print(stderr, "{}", app.help());
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const hako::Error*>(&error);
    const bool no_master = known != nullptr && known->code() == hako::Errc::kNoMaster;
    fmt::print(stderr, "ERROR: {}{}\n", no_master ? "Not found hako-master on this PC\n" : "", printable(error.what()));
  }
  return 1;
}
