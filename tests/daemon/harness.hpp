#pragma once
#include <csignal>
#include <nlohmann/json.hpp>

#include "agents/pdu.hpp"
#include "daemon/control/client.hpp"
#include "daemon/process/scratch_directory.hpp"
#include "hako/inspector.hpp"
#include "support/inputs.hpp"
#include "support/process.hpp"

// Runs the real programs in a directory of their own, for tests and benchmarks.
namespace hakofleet::test {
using nlohmann::json;

class Workspace {
 public:
  Workspace() {
    for (const fs::path& directory : {temp_dir, runtime_dir}) fs::create_directory(directory);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return root_.path() / name; }
  std::string write(const std::string& name, std::string_view text) const { return write_file(path(name), text); }

  [[nodiscard]] std::unique_ptr<Process> start(const std::string& program, const Words& arguments,
                                               const Words& environment = {}) {
    // A service manager that runs the tests must not hear from their masters.
    const Words own{"-u", "NOTIFY_SOCKET", "TMPDIR=" + temp_dir.string(), "XDG_RUNTIME_DIR=" + runtime_dir.string(),
                    "HAKO_RUN_DIR=" + run_dir.string()};
    return std::make_unique<Process>(path(fmt::format("log-{}", ++started_)), own + environment, program, arguments);
  }
  Result run(const std::string& program, const Words& arguments) { return start(program, arguments)->finish(); }
  [[nodiscard]] Words directories() const { return {"--run-dir", run_dir, "--state-dir", state_dir}; }

  json call(const json& request) const { return client_.call(request); }
  [[nodiscard]] json summary() const { return call({{"request", "summary"}}); }
  [[nodiscard]] json status(const std::string& robot) const {
    return call({{"request", "status"}, {"robot", robot}}).at("robots").at(0);
  }

  [[nodiscard]] bool becomes(const std::string& robot, const std::string& activity) const {
    return eventually([&] { return status(robot)["activity"] == activity; }, 5ms);
  }
  /// Waits until this many robots have told the planner where they are.
  [[nodiscard]] bool hears_from(std::size_t robots) const {
    const auto are_heard = [&] {
      const json now = summary();
      const std::size_t unheard =
          now["activities"]["unconfirmed"].get<std::size_t>() + now["activities"]["silent"].get<std::size_t>();
      return now["robot_count"] >= robots + unheard;
    };
    return eventually(are_heard, 5ms);
  }

  /// Of a live process in our region: "master", or an asset. Zero if there is none just now.
  [[nodiscard]] pid_t pid_of(std::string_view name) const {
    try {
      const hako::Inspector region(run_dir);
      if (name == "master") return region.master().alive ? region.master().pid : 0;
      for (const hako::AssetInfo& asset : region.assets()) {
        if (asset.name == name && asset.alive) return asset.pid;
      }
    } catch (const hako::Error&) {
    }
    return 0;
  }
  /// Whether there was such a process.
  bool signal(std::string_view name, int number) const {
    const pid_t pid = pid_of(name);
    // The id may be that of a process which has just ended.
    const bool ours = read_file(fmt::format("/proc/{}/cmdline", pid)).find(run_dir.string()) != std::string::npos;
    return ours && ::kill(pid, number) == 0;
  }

 private:
  ScratchDirectory root_;
  ScratchDirectory regions_{place_for_regions()};
  int started_ = 0;

 public:
  const fs::path temp_dir = path("tmp");                  ///< The programs' $TMPDIR,
  const fs::path runtime_dir = regions_.path() / "user";  ///< and their $XDG_RUNTIME_DIR.
  const fs::path run_dir = regions_.path() / "run";
  const fs::path state_dir = path("state");

 private:
  control::Client client_{{.run_dir = run_dir, .absence = kPatience, .timeout = kPatience}};
};
}  // namespace hakofleet::test
