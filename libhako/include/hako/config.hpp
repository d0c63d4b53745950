#pragma once
// Hakoniwa's JSON files. Link hako::config.
#include <chrono>
#include <optional>
#include <vector>

#include "hako/channel.hpp"

namespace hako {

/// The channels of a PDU definition file, compact or legacy, in the order in which Hakoniwa creates them. Entries that
/// repeat a robot's channel id are dropped. Throws Errc::kInvalidArgument, naming the file and the entry.
[[nodiscard]] std::vector<ChannelSpec> read_pdu_definitions(const std::filesystem::path& path);

struct RuntimeConfig {
  std::filesystem::path run_dir;
  std::optional<std::chrono::microseconds> asset_timeout;
};

/// Reads the file named by HAKO_CONFIG_PATH, or `system_file` if that is not set. A missing file gives the defaults.
/// HAKO_RUN_DIR overrides `core_mmap_path`, and a live master in `default_dir` overrides that of `system_file`.
[[nodiscard]] RuntimeConfig read_runtime_config(
    const std::filesystem::path& system_file = "/etc/hakoniwa/cpp_core_config.json",
    const std::filesystem::path& default_dir = default_run_dir());

}  // namespace hako
