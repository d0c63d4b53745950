#pragma once
#include <fmt/format.h>

#include <vector>

#include "support/files.hpp"

namespace hako::bench {
inline std::string robot_name(std::size_t robot) { return fmt::format("robot-{}", robot); }

/// A PDU definition file that gives each robot the 64-byte channel 0.
inline std::filesystem::path write_pdu_definitions(const std::filesystem::path& folder, std::size_t robots) {
  std::vector<std::string> entries(robots);
  for (std::size_t robot = 0; robot < robots; ++robot) {
    entries[robot] = fmt::format(R"({{"name": "{}", "shm_pdu_readers": [], "shm_pdu_writers": )"
                                 R"([{{"org_name": "pose", "type": "Pose", "channel_id": 0, "pdu_size": 64}}]}})",
                                 robot_name(robot));
  }
  return support::write_file(folder / "pdus.json", fmt::format(R"({{"robots": [{}]}})", fmt::join(entries, ",")));
}
}  // namespace hako::bench
