#pragma once
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "daemon/config/values.hpp"
#include "daemon/process/supervised.hpp"

namespace hakofleet {
/// Thrown for Ctrl-C and its like, so that everything is cleaned up on the way out.
struct Interrupted {
  int signal;
};

/// While it lives, the signals that end a run are only noted. Make it before any thread.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// Whether a child has ended. Throws Interrupted.
  bool wait(std::chrono::microseconds limit);

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// A master and agents as children of this process, which does for them what systemd does for a service.
class LocalFleet {
 public:
  struct Setup {
    std::filesystem::path run_dir;
    std::filesystem::path state_dir;  ///< With a job in it.
    std::string config_file;          ///< May be empty.
    Clock clock = Clock::kVirtual;
    std::string driver;  ///< The default one. May be empty.
  };

  LocalFleet(const Setup& setup, HeldSignals& signals);
  LocalFleet(const LocalFleet&) = delete;
  LocalFleet& operator=(const LocalFleet&) = delete;
  ~LocalFleet();

  /// With no `driver`, the agent finds it out.
  void start_agent(const std::string& robot, const std::string& driver = {});
  /// Starts an agent for each of `robots` that has none, and stops the agents of all other robots.
  void synchronize_agents(const std::set<std::string>& robots);
  /// Starts a program that serves many robots, and takes only --run-dir and --config.
  void start_asset(const std::string& name, const std::string& program);
  [[nodiscard]] std::size_t agent_count() const { return agents_.size(); }
  /// Waits up to `limit`, and restarts whatever has died. Throws GaveUp or Interrupted.
  void tend(std::chrono::microseconds limit = {});

 private:
  [[nodiscard]] Launch launch(const std::string& program, const std::vector<std::string>& arguments) const;
  void for_each_asset(const std::function<void(Supervised&)>& visit);

  Setup setup_;
  HeldSignals& signals_;
  bool made_run_dir_;
  Supervised master_;
  std::map<std::string, Supervised> agents_;  ///< By robot name.
  std::map<std::string, Supervised> assets_;  ///< The other assets, by program name.
  bool all_running_ = true;
};
}  // namespace hakofleet
