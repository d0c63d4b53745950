#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hako/channel.hpp"
#include "hako/types.hpp"

namespace hako {
namespace detail {
class Region;
}

struct MasterInfo {
  bool alive = false;
  std::int32_t pid = 0;  ///< For people only: it may belong to another pid namespace.
  State state = State::kStopped;
  Clock clock = Clock::kVirtual;
  Micros time_us = 0;
  Micros delta_us = 0;
  Micros max_delay_us = 0;
  bool time_held = false;
  bool asset_driven = false;  ///< The PDU mode: time waits until every asset is `synced`.
  std::uint64_t turns = 0;    ///< How often the virtual clock has woken assets.
  std::uint64_t pdu_bytes_used = 0;
  Capacities capacities;
};

struct AssetInfo {
  std::uint32_t id = 0;
  std::string name;
  std::int32_t pid = 0;
  Timing timing = Timing::kEvents;
  Phase phase = Phase::kEarly;
  bool alive = false;
  bool withdrawn = false;   ///< Dead or removed, and no longer waited for.
  bool holds_time = false;  ///< Virtual time is waiting for this asset.
  bool synced = false;
  std::optional<Command> event;  ///< The handshake event that it has yet to acknowledge.
  Micros time_us = 0;            ///< Its own time, as of its last wait.
  Micros due_us = kNever;
  Micros silent_us = 0;  ///< Real time since it last began a wait.
};

struct ChannelInfo {
  std::uint32_t id = 0;
  std::string robot;
  std::int32_t logical_id = 0;
  std::string label;
  std::uint64_t offset = 0;  ///< In the PDU segment.
  std::size_t size = 0;
  std::uint32_t loans = 0;
  std::uint32_t loans_out = 0;
  bool exclusive = false;
  bool being_written = false;
  std::uint64_t version = 0;
};

struct LogRecord {
  std::uint64_t sequence = 0;
  std::int64_t unix_time_us = 0;
  Micros world_time_us = 0;
  LogLevel level = LogLevel::kInfo;
  std::string source;
  std::string text;
};

/// A read-only view of a region, with or without a live master. It takes no lock, and trusts nothing that it reads.
class Inspector {
 public:
  explicit Inspector(const std::filesystem::path& run_dir = default_run_dir());

  [[nodiscard]] MasterInfo master() const;
  [[nodiscard]] std::vector<AssetInfo> assets() const;      ///< In slot order.
  [[nodiscard]] std::vector<ChannelInfo> channels() const;  ///< By real id.
  [[nodiscard]] std::optional<ChannelInfo> channel(std::uint32_t real_id) const;
  [[nodiscard]] std::optional<std::uint32_t> real_id(std::string_view robot, std::int32_t logical_id) const;
  /// Replaces `value` with the channel's. Nothing if there is no such channel, or a writer outran every attempt.
  std::optional<Sample> read(std::uint32_t real_id, std::vector<std::byte>& value) const;
  /// The records still in the ring whose sequence is `from` or more, oldest first.
  [[nodiscard]] std::vector<LogRecord> log(std::uint64_t from = 0) const;
  /// Whether the region was closed or deleted, so that nothing more will happen in it.
  [[nodiscard]] bool closed() const;

 private:
  std::shared_ptr<detail::Region> region_;
};

/// Whether `run_dir` holds a region whose master is alive. False if the region cannot be opened.
[[nodiscard]] bool has_live_master(const std::filesystem::path& run_dir);

}  // namespace hako
