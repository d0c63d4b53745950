#include "service_manager.hpp"

#include <dlfcn.h>
#include <systemd/sd-daemon.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace hakofleet {
ServiceManager::ServiceManager() {
  if (std::getenv("NOTIFY_SOCKET") == nullptr) return;
  // Loaded and not linked: it brings six more libraries, which the thousand agents of one run can do without.
  void* const library = ::dlopen("libsystemd.so.0", RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(std::string("cannot talk to systemd: ") + ::dlerror());
  notify_ = reinterpret_cast<decltype(&::sd_notify)>(::dlsym(library, "sd_notify"));
  const auto watchdog = reinterpret_cast<decltype(&::sd_watchdog_enabled)>(::dlsym(library, "sd_watchdog_enabled"));
  if (std::uint64_t limit_us = 0; watchdog(0, &limit_us) > 0) period_ = std::chrono::microseconds(limit_us) / 4;
  notify_(0, "READY=1");
}

std::chrono::microseconds ServiceManager::tend() {
  if (period_ == std::chrono::microseconds::max()) return period_;
  if (const auto now = std::chrono::steady_clock::now(); now - fed_ >= period_) {
    notify_(0, "WATCHDOG=1");
    fed_ = now;
  }
  return period_;
}

void ServiceManager::announce_stop() const {
  if (notify_ != nullptr) notify_(0, "STOPPING=1");
}
}  // namespace hakofleet
