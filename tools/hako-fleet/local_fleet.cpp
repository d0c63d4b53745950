#include "tools/hako-fleet/local_fleet.hpp"

#include "agents/posix.hpp"

namespace hakofleet {
using namespace std::chrono_literals;

namespace {
std::vector<std::string> master_arguments(const LocalFleet::Setup& setup) {
  const std::string clock(kClockWords[static_cast<std::size_t>(setup.clock)]);
  std::vector<std::string> arguments{"--state-dir", setup.state_dir, "--job", "--clock", clock};
  if (!setup.driver.empty()) arguments.insert(arguments.end(), {"--driver", setup.driver});
  return arguments;
}
}  // namespace

HeldSignals::HeldSignals() {
  ::sigemptyset(&held_);
  std::signal(SIGCHLD, SIG_DFL);  // If our parent left it ignored, our children could not be waited for.
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::sigaddset(&held_, signal);
  for (const int signal : {SIGHUP, SIGQUIT, SIGPIPE}) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) ::sigaddset(&held_, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool HeldSignals::wait(std::chrono::microseconds limit) {
  const timespec timeout{limit / 1s, limit % 1s / 1ns};
  const int signal = ::sigtimedwait(&held_, nullptr, &timeout);
  if (signal > 0 && signal != SIGCHLD) throw Interrupted{signal};
  return signal == SIGCHLD;
}

LocalFleet::LocalFleet(const Setup& setup, HeldSignals& signals)
    : setup_(setup),
      signals_(signals),
      made_run_dir_(!std::filesystem::exists(setup.run_dir)),
      master_("the master", launch("hako-master", master_arguments(setup))) {}

LocalFleet::~LocalFleet() {
  for_each_asset([](Supervised& asset) { asset.signal(SIGTERM); });
  const auto deadline = Supervised::Clock::now() + 5s;
  for_each_asset(
      [&](Supervised& asset) { asset.stop(ceil<std::chrono::milliseconds>(deadline - Supervised::Clock::now())); });
  master_.stop(10s);
  if (made_run_dir_) ::rmdir(setup_.run_dir.c_str());  // A restarted master does not know that it was made for it.
}

Launch LocalFleet::launch(const std::string& program, const std::vector<std::string>& arguments) const {
  // Standard output is the summary's alone.
  Launch launch{.arguments = {program_beside_this(program), "--run-dir", setup_.run_dir}, .output = STDERR_FILENO};
  if (!setup_.config_file.empty()) launch.arguments.insert(launch.arguments.end(), {"--config", setup_.config_file});
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  return launch;
}

void LocalFleet::start_agent(const std::string& robot, const std::string& driver) {
  // hako-agent leaves the region while it hands over to another driver's program, and virtual time would run on.
  std::string program = "hako-agent-" + driver;
  if (!std::filesystem::exists(program_beside_this(program))) program = "hako-agent";
  agents_.try_emplace(robot, "the agent of robot " + robot,
                      launch(program, {"--state-dir", setup_.state_dir, "--", robot}));
}

void LocalFleet::synchronize_agents(const std::set<std::string>& robots) {
  for (auto& [robot, agent] : agents_) {
    if (!robots.contains(robot)) agent.stop(5s);
  }
  std::erase_if(agents_, [&](const auto& entry) { return !robots.contains(entry.first); });
  for (const std::string& robot : robots) {
    if (!agents_.contains(robot)) start_agent(robot);
  }
}

void LocalFleet::start_asset(const std::string& name, const std::string& program) {
  assets_.try_emplace(program, name, launch(program, {}));
}

void LocalFleet::for_each_asset(const std::function<void(Supervised&)>& visit) {
  for (auto& [program, asset] : assets_) visit(asset);
  for (auto& [robot, agent] : agents_) visit(agent);
}

void LocalFleet::tend(std::chrono::microseconds limit) {
  if (!signals_.wait(limit) && all_running_) return;
  const auto now = Supervised::Clock::now();
  master_.tend(now);
  all_running_ = master_.is_running();
  for_each_asset([&](Supervised& asset) {
    asset.tend(now);
    all_running_ = all_running_ && asset.is_running();
  });
}
}  // namespace hakofleet
