#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

#include "hako/types.hpp"

namespace hako {

struct MasterOptions {
  std::filesystem::path run_dir = default_run_dir();  ///< Created if it is missing, and then removed at the end.
  Capacities capacities;
  Clock clock = Clock::kVirtual;
  Micros delta_us = 1000;         ///< Timing::kStepped assets see world time move in multiples of this,
  Micros max_delay_us = 100'000;  ///< and until it is this far ahead of the slowest of them.
  Micros start_time_us = 0;       ///< World time in a new region. An adopted region keeps its own.
  /// Start a new region no earlier than the time recorded in the files that a killed master left.
  bool continue_recorded_time = false;
  bool hold_time = false;  ///< Begin as after `hold_time(true)`.
  /// An asset that leaves a handshake event unacknowledged for this long is removed, and the state becomes kError.
  std::chrono::microseconds asset_timeout = std::chrono::seconds(30);
  /// Told of deaths, timeouts and damage, as the log ring is. Runs on the master's thread; must not call the Master.
  std::function<void(LogLevel, std::string_view)> on_notice;
};

/// Owns the region in a run directory and serves it from a thread of its own, which takes no signals.
/// Every member may be called from any thread. To use channels in the same process, make a Client.
///
/// If a killed master left a sound region with the same options and live clients, it is adopted: state, time, assets
/// and values stay, and the clients never notice. Otherwise a new one is made in State::kStopped. A region that is
/// deleted or damaged while served is replaced, as by replace_region().
class Master {
 public:
  /// Throws Errc::kMasterExists, kPermission, kNoSpace or kInvalidArgument.
  explicit Master(MasterOptions options);
  Master(const Master&) = delete;
  Master& operator=(const Master&) = delete;
  /// Stops the thread, closes the region (Wake::kClosed) and removes its files.
  ~Master();

  /// Makes the destructor leave the region open and in place, for the next master to adopt.
  void keep_region_on_exit();
  [[nodiscard]] bool adopted() const;

  /// Closes the region (Wake::kClosed) and creates an empty one, which is the only way to free channels. World time
  /// continues, and a region that was running or stopped stays so. Virtual time waits for the live assets with
  /// AssetOptions::hold_when_dead to attach again, until none has for 5 s. Throws Errc::kPermission or kNoSpace.
  void replace_region();

  /// As Client::command.
  void command(Command command);
  [[nodiscard]] State state() const;
  /// Whether the state became `state` within `limit`.
  bool wait_for_state(State state, std::chrono::milliseconds limit) const;
  [[nodiscard]] Micros now() const;

  /// Assets in the table, other than observers. A dead one counts until it is withdrawn.
  [[nodiscard]] std::uint32_t asset_count() const;
  /// While held, virtual time does not advance; turns at the current instant go on. The wall clock ignores it.
  void hold_time(bool held);
  /// Withdraws an asset, dead or alive, from time and the handshake. False if there is none of that name.
  bool remove_asset(std::string_view name);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hako
