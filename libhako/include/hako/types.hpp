#pragma once
#include <cstdint>
#include <filesystem>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hako {

/// World time, and spans of it, in microseconds.
using Micros = std::int64_t;
inline constexpr Micros kNever = std::numeric_limits<Micros>::max();

/// Changes whenever the region's binary layout does. Programs of different layouts refuse to meet.
inline constexpr std::uint32_t kLayoutVersion = 2;
inline constexpr std::uint32_t kMaxAssets = 32'768;
inline constexpr std::uint32_t kMaxLoans = 8;
inline constexpr std::size_t kMaxNameBytes = 256;

/// The simulation's state, with Hakoniwa's numbers. kTerminated means that the master closed the region.
enum class State : std::uint8_t { kStopped, kRunnable, kRunning, kStopping, kResetting, kError, kTerminated };
enum class Command : std::uint8_t { kStart, kStop, kReset };

enum class Clock : std::uint8_t {
  kVirtual,  ///< Moves only as the assets allow, and as fast as they allow.
  kWall,     ///< Follows the monotonic clock while the state is kRunning, and waits for nobody.
};

/// How an asset takes part in world time.
enum class Timing : std::uint8_t {
  kEvents,    ///< Virtual time stands still while it runs, and then jumps to the next time at which anybody is due.
  kStepped,   ///< Hakoniwa's rule: virtual time runs up to `max_delay_us` ahead of the asset's own time.
  kObserver,  ///< No part in time or in the handshake. It can still watch channels and wait.
};

/// At one virtual instant, a kLate asset gets its turn only when no kEarly asset runs or is due.
enum class Phase : std::uint8_t { kEarly, kLate };

enum class LogLevel : std::uint8_t { kDebug, kInfo, kWarning, kError };

/// The sizes of a region's tables, chosen when the master starts.
struct Capacities {
  std::uint32_t assets = 1024;     ///< At most kMaxAssets. About 1 KiB each.
  std::uint32_t channels = 8192;   ///< About 400 bytes each.
  std::uint32_t watches = 16'384;  ///< Calls of Asset::watch, over all assets.
  std::uint32_t receive_events = 4096;
  std::uint32_t log_entries = 1024;
  std::uint32_t pdu_mebibytes = 1024;  ///< Address space for channel buffers. Only what channels use is allocated.

  bool operator==(const Capacities&) const = default;
};

enum class Errc : std::uint8_t {
  kInvalidArgument,
  kNoMaster,
  kMasterExists,
  kLayoutMismatch,
  kPermission,
  kNoSpace,
  kTableFull,
  kNameTaken,
  kRefused,
  kDamaged,
  kSystem,
};

/// Everything that libhako throws. The message names the object, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

/// The environment variable HAKO_RUN_DIR, or else /run/hakofleet.
[[nodiscard]] std::filesystem::path default_run_dir();

/// Lower-case names, such as "running".
[[nodiscard]] std::string_view to_string(State state);
[[nodiscard]] std::string_view to_string(Command command);
[[nodiscard]] std::string_view to_string(Clock clock);
[[nodiscard]] std::string_view to_string(Timing timing);
[[nodiscard]] std::string_view to_string(LogLevel level);

}  // namespace hako
