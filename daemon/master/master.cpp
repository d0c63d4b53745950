#include "daemon/master/master.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <systemd/sd-daemon.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "daemon/control/protocol.hpp"
#include "daemon/master/state_directory.hpp"
#include "daemon/process/supervised.hpp"
#include "hako/master.hpp"

namespace hakofleet {
namespace {
namespace asio = boost::asio;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

hako::MasterOptions region_options(const ServiceConfig& service, const StateDirectory& state) {
  // Room is left for other assets, such as a physics plant, and for what they watch.
  const std::uint32_t assets = service.max_robots + kOtherAssets;
  return {.run_dir = service.run_directory,
          .capacities = {.assets = assets, .channels = 8 * assets, .watches = 16 * assets},
          .clock = service.clock == Clock::kWall ? hako::Clock::kWall : hako::Clock::kVirtual,
          .start_time_us = state.resume_time(service.clock),
          .continue_recorded_time = state.is_resumed(),
          .on_notice = [](hako::LogLevel level, std::string_view text) {
            spdlog::log(static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level)), "{}",
                        text);
          }};
}

FileDescriptor file_in_memory(std::string_view text) {
  FileDescriptor file(::memfd_create("configuration", MFD_CLOEXEC));
  if (::write(file.get(), text.data(), text.size()) != std::ssize(text)) throw_errno("cannot keep the configuration");
  return file;
}

/// The master holds the socket and its planner answers on it, so clients wait through a planner's restart.
class ControlSocket {
 public:
  explicit ControlSocket(const std::filesystem::path& run_dir)
      : run_dir_(run_dir), path_(control::socket_in(run_dir)), listener_(control::listen_in(run_dir)) {}
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket() { ::unlink(path_.c_str()); }

  [[nodiscard]] int descriptor() const { return listener_.get(); }
  /// Listens anew, under the same descriptor, if somebody deleted the file. Returns whether it did.
  bool repair() {
    if (std::filesystem::is_socket(path_)) return false;
    try {
      return ::dup3(control::listen_in(run_dir_).get(), listener_.get(), O_CLOEXEC) >= 0;
    } catch (const std::system_error&) {
      return false;  // The directory is gone too. The region's keeper restores it, or says why it cannot.
    }
  }

 private:
  std::filesystem::path run_dir_;
  std::filesystem::path path_;
  FileDescriptor listener_;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw_errno("cannot make a pipe");
    reader = FileDescriptor(ends[0]);
    writer = FileDescriptor(ends[1]);
  }
  FileDescriptor reader;
  FileDescriptor writer;
};

class Master {
 public:
  Master(const ServiceSettings& settings, const std::vector<std::string>& arguments, std::string_view config_text)
      : settings_(settings),
        signals_(io_, SIGTERM, SIGINT, SIGCHLD),
        timer_(io_),
        state_(settings),
        region_(region_options(settings.config.service, state_)),
        socket_(settings.config.service.run_directory),
        config_(file_in_memory(config_text)),
        planner_("the planner", planner_launch(arguments),
                 [this](Ending ending) { return handle_planner_exit(ending); }) {
    std::uint64_t watchdog_us = 0;
    if (::sd_watchdog_enabled(0, &watchdog_us) > 0) watchdog_period_ = std::chrono::microseconds(watchdog_us) / 3;
  }

  void run() {
    await_signal();
    tick();
    io_.run();
    ::sd_notify(0, "STOPPING=1");
    spdlog::info("stopping; the robots come to rest at their authority");
    planner_.stop(5s);
  }

 private:
  Launch planner_launch(const std::vector<std::string>& arguments) const {
    Launch launch{.arguments = {program_beside_this("hako-planner")}};
    launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
    for (const auto& [option, descriptor] :
         {std::pair("--listener-fd", socket_.descriptor()), std::pair("--heartbeat-fd", heartbeat_.writer.get()),
          std::pair("--config-fd", config_.get())}) {
      launch.arguments.insert(launch.arguments.end(), {option, std::to_string(descriptor)});
      launch.descriptors.push_back(descriptor);
    }
    return launch;
  }

  bool handle_planner_exit(Ending ending) {
    if (ending.code != kExitRegionExhausted) return false;
    // Virtual time waits for the first heartbeat of the next planner, so those of the last one are discarded.
    region_.hold_time(true);
    is_time_held_ = true;
    while (read_heartbeats()) {
    }
    region_.replace_region();
    spdlog::info("replaced the region at {:.3f} s to free the channels of removed robots",
                 ktpg::to_seconds(region_.now()));
    return true;
  }

  /// Returns whether the pipe held any.
  bool read_heartbeats() {
    std::array<char, 256> beats{};
    return ::read(heartbeat_.reader.get(), beats.data(), beats.size()) > 0;
  }

  void await_signal() {
    signals_.async_wait([this](boost::system::error_code, int signal) {
      if (signal != SIGCHLD) return io_.stop();
      planner_.tend(steady_clock::now());
      await_signal();
    });
  }

  void tick() {
    const steady_clock::time_point now = steady_clock::now();
    if (socket_.repair()) {
      spdlog::warn("the control socket was deleted, and has been made again");
      planner_.signal(SIGTERM);
    }
    planner_.tend(now);
    check_heartbeat(now);
    if (region_.state() == hako::State::kError) throw std::runtime_error("an asset failed the region's handshake");
    if (watchdog_period_ && now - last_ping_ >= *watchdog_period_) {
      ::sd_notify(0, "WATCHDOG=1");
      last_ping_ = now;
    }
    timer_.expires_after(ready_ && planner_.is_running() ? 50ms : 5ms);
    timer_.async_wait([this](boost::system::error_code) { tick(); });
  }

  void check_heartbeat(steady_clock::time_point now) {
    const bool has_heartbeat = read_heartbeats();
    if (has_heartbeat) {
      last_beat_ = now;
      if (is_time_held_) region_.hold_time(false);
      is_time_held_ = false;
      if (!std::exchange(ready_, true)) {
        const std::string status = "serving in " + settings_.config.service.run_directory.string();
        ::sd_notify(0, ("READY=1\nSTATUS=" + status).c_str());
        spdlog::info("{}", status);
      }
    }
    // A job may have been asked to think for as long as it likes, and somebody is watching it.
    const std::chrono::duration<double> silence = now - std::max(last_beat_, planner_.started());
    if (!settings_.is_job && planner_.is_running() && silence.count() > settings_.config.service.planner_timeout_s) {
      spdlog::error("the planner has hung for {:.0f} s", silence.count());
      planner_.signal(SIGKILL);
      last_beat_ = now;
    }
  }

  const ServiceSettings& settings_;
  asio::io_context io_{1};
  asio::signal_set signals_;  // Before anything that a signal must not leave behind.
  asio::steady_timer timer_;
  StateDirectory state_;
  hako::Master region_;
  ControlSocket socket_;
  FileDescriptor config_;
  Pipe heartbeat_;
  Supervised planner_;
  bool ready_ = false;
  bool is_time_held_ = false;
  steady_clock::time_point last_beat_;
  steady_clock::time_point last_ping_;
  std::optional<std::chrono::microseconds> watchdog_period_;
};
}  // namespace

void run_master(const ServiceSettings& settings, const std::vector<std::string>& arguments,
                std::string_view config_text) {
  Master(settings, arguments, config_text).run();
}
}  // namespace hakofleet
