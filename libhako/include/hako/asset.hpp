#pragma once
#include <chrono>
#include <span>
#include <string>

#include "hako/client.hpp"

// A typical asset:
//
//   hako::Asset asset({.name = "robot-7"});
//   auto report = asset.create_channel({.robot = "robot-7", .logical_id = 0, .size = 64, .writer = "robot-7"});
//   auto orders = asset.create_channel({.robot = "robot-7", .logical_id = 1, .size = 64, .writer = "planner"});
//   asset.watch(orders);
//   for (hako::Micros due = 0;;) {
//     const hako::Wake wake = asset.wait_until(due);
//     if (wake == hako::Wake::kClosed) break;
//     if (wake == hako::Wake::kDue || wake == hako::Wake::kChanged) due = work(asset.now(), orders, report);
//   }

namespace hako {

struct AssetOptions {
  std::string name;  ///< Unique among live assets. A dead asset's name is free at once, and its slot is taken over.
  std::filesystem::path run_dir = default_run_dir();
  std::chrono::milliseconds patience{};  ///< How long to wait for a master to appear.
  Timing timing = Timing::kEvents;
  Phase phase = Phase::kEarly;
  /// If the process dies, virtual time stops at its next turn until an asset of the same name attaches or the master
  /// calls remove_asset. Otherwise, and always under the wall clock, the master withdraws a dead asset.
  bool hold_when_dead = false;
  /// How long a wait may spin before it sleeps. It does not when spinning stops paying, nor when assets outnumber
  /// cores, unless it is Phase::kLate under the virtual clock.
  std::chrono::microseconds spin{50};
};

/// Why a wait ended.
enum class Wake : std::uint8_t {
  kDue,          ///< The time came. Watched channels may have changed too.
  kChanged,      ///< A watched channel changed before the time came.
  kStart,        ///< This and the next two are the handshake's events. The next wait acknowledges them.
  kStop,         ///< Nothing is due until the next start.
  kReset,        ///< World time is 0 again.
  kError,        ///< Some other asset timed out in a handshake.
  kInterrupted,  ///< `interrupt` was called.
  kTimeout,      ///< The wait's limit in real time passed.
  /// Final. The master closed or replaced the region, or removed this asset. To rejoin, destroy the Asset and its
  /// channels and make new ones. A master that is killed and restarted adopts the region, and causes no kClosed.
  kClosed,
};

/// A named participant in the life cycle and in world time. It may attach in any state.
/// Its own members are for one thread, except `interrupt`.
class Asset : public Client {
 public:
  static constexpr std::chrono::microseconds kForever = std::chrono::microseconds::max();

  /// Attaches. A Timing::kEvents asset is running from here to its first wait, so virtual time stands still.
  explicit Asset(const AssetOptions& options);
  Asset(const Asset&) = delete;
  Asset& operator=(const Asset&) = delete;
  ~Asset();

  /// Whether this name belonged to an asset that died in this region.
  [[nodiscard]] bool replaces_dead_asset() const noexcept;

  /// Makes writes to `channel` end this asset's waits; a value already there counts as a change.
  /// Returns the number by which `changed` names it: 0 for the first watch, then 1, and so on.
  std::uint32_t watch(const Channel& channel);

  /// Sleeps until world time reaches `due` (kNever is allowed) or a watched channel is written. Only an observer gets
  /// kDue or kChanged outside State::kRunning.
  ///
  /// Under the virtual clock, Timing::kEvents assets take turns. When all sleep, the kEarly ones that are due or have
  /// a change run together; if there are none, the kLate ones do; if there are none of those, time jumps to the
  /// earliest `due`. So a write wakes its watchers at the same instant, once the writer has gone to sleep.
  Wake wait_until(Micros due, std::chrono::microseconds limit = kForever);
  /// Sleeps until the state is `state`, which gives kDue, or until a handshake event comes.
  Wake wait_for_state(State state, std::chrono::microseconds limit = kForever);
  /// The watches that the last wait found changed, in rising order. Each change is reported once.
  [[nodiscard]] std::span<const std::uint32_t> changed() const noexcept;

  /// Ends the current or the next wait. May be called from any thread and from a signal handler.
  void interrupt() noexcept;

  /// The asset's own time: under Timing::kStepped the last `due` that came, otherwise world time at its last wake.
  [[nodiscard]] Micros own_time() const noexcept;
  /// After a start, virtual time is held until every asset has called this or `wait_until` (asset-driven PDU mode).
  void mark_synced() noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hako
