#include <mutex>
#include <optional>

#include "c_api/report.hpp"
#include "hako/config.hpp"
#include "hako/master.hpp"
#include "hako_conductor.h"

namespace {
std::mutex conductor_mutex;
std::optional<hako::Master> conductor;
}  // namespace

int hako_conductor_start(hako_time_t delta_usec, hako_time_t max_delay_usec) {
  return hako::c_api::or_report(-1, [&] {
    const std::lock_guard lock(conductor_mutex);
    if (conductor) throw hako::Error(hako::Errc::kMasterExists, "this process already runs a conductor");
    const hako::RuntimeConfig config = hako::read_runtime_config();
    hako::MasterOptions options{.run_dir = config.run_dir, .delta_us = delta_usec, .max_delay_us = max_delay_usec};
    options.asset_timeout = config.asset_timeout.value_or(options.asset_timeout);
    options.on_notice = [](hako::LogLevel level, std::string_view text) {
      if (level >= hako::LogLevel::kWarning) std::fprintf(stderr, "hako: %s\n", std::string(text).c_str());
    };
    conductor.emplace(std::move(options));
    return 0;
  });
}

void hako_conductor_stop() {
  const std::lock_guard lock(conductor_mutex);
  conductor.reset();
}
