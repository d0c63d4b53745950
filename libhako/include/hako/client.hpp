#pragma once
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "hako/channel.hpp"
#include "hako/types.hpp"

namespace hako {
namespace detail {
class Region;
}

/// An attachment to a region with no slot in the asset table: Hakoniwa's external reader and writer.
/// Every member may be called from any thread. A child made by fork must exec, or it keeps the attachment alive.
class Client {
 public:
  /// Waits up to `patience` for a master to appear in `run_dir`, and then throws Errc::kNoMaster.
  explicit Client(const std::filesystem::path& run_dir = default_run_dir(), std::chrono::milliseconds patience = {});

  /// Creates the channel, in any state, or opens it if it exists. Throws Errc::kRefused if the existing one is smaller,
  /// has fewer loans or has another exclusive writer.
  Channel create_channel(const ChannelSpec& spec);
  [[nodiscard]] std::optional<Channel> find_channel(std::string_view robot, std::int32_t logical_id) const;
  [[nodiscard]] std::optional<Channel> find_channel(std::uint32_t real_id) const;

  [[nodiscard]] Micros now() const noexcept;  ///< World time.
  [[nodiscard]] Clock clock() const noexcept;
  [[nodiscard]] State state() const noexcept;
  [[nodiscard]] bool ever_started() const noexcept;
  /// The least time that any asset has published, or 0 with no assets.
  [[nodiscard]] Micros min_asset_time() const noexcept;

  /// Begins a change of state, which the master ends once every asset has acknowledged it. Does not wait.
  /// Throws Errc::kRefused if the state does not allow it.
  void command(Command command);

  /// Appends to the region's log ring. Never blocks; text beyond 200 bytes is cut.
  void log(LogLevel level, std::string_view text) noexcept;

 protected:
  std::shared_ptr<detail::Region> region_;
};

}  // namespace hako
