#pragma once
#include <string>

namespace hako {
class Client;
}

namespace hakofleet {
/// Sends spdlog's lines of `level` and above to standard error, in the form of agents/log_line.hpp.
void start_logging(const std::string& level);

/// While it lives, lines of level info and above also go to the region's log ring, where `hako-cmd plog` finds them.
/// Make and destroy it while no other thread logs.
class RegionLogging {
 public:
  explicit RegionLogging(hako::Client& region);
  RegionLogging(const RegionLogging&) = delete;
  RegionLogging& operator=(const RegionLogging&) = delete;
  ~RegionLogging();
};
}  // namespace hakofleet
