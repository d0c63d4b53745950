#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "daemon/service/settings.hpp"

namespace hakofleet {
/// Owns the region, the clock and the control socket, keeps a planner running and tells systemd how it goes, until
/// SIGTERM or SIGINT. Every planner gets `arguments` and `config_text`, whatever happens to the file meanwhile.
void run_master(const ServiceSettings& settings, const std::vector<std::string>& arguments,
                std::string_view config_text);
}  // namespace hakofleet
