#pragma once
// What hako-cmd prints, as text or as one line of JSON. Names come from the region, so they may hold any bytes.
#include <chrono>
#include <span>

#include "hako/inspector.hpp"

namespace hako::cmd {

enum class Format { kText, kJson };

struct Snapshot {
  MasterInfo master;
  std::vector<AssetInfo> assets;
  std::vector<ChannelInfo> channels;
  std::chrono::steady_clock::time_point taken;
};

/// Escapes control characters, so that a name cannot steer the terminal or pass for a second line.
[[nodiscard]] std::string printable(std::string_view text);

[[nodiscard]] std::string render_command(Command command, State state, Format format);
[[nodiscard]] std::string render_status(const MasterInfo& master, Format format);
[[nodiscard]] std::string render_assets(std::span<const AssetInfo> assets, Format format);
[[nodiscard]] std::string render_tables(const std::filesystem::path& run_dir, const Snapshot& snapshot, Format format);
[[nodiscard]] std::string render_log(const LogRecord& record, Format format);
[[nodiscard]] std::string render_value(std::uint32_t real_id, Sample sample, std::span<const std::byte> value,
                                       Format format);
/// As text, the `rows` assets and channels that most need attention.
[[nodiscard]] std::string render_top(const Snapshot& before, const Snapshot& after, std::size_t rows, Format format);

}  // namespace hako::cmd
