#pragma once
#include "daemon/service/settings.hpp"

namespace hakofleet {
/// Throws what a start with `settings` would. It works on a private copy of the journal, so it changes nothing and
/// may run beside the service.
void check_start(const ServiceSettings& settings);
}  // namespace hakofleet
