#pragma once
#include "daemon/control/client.hpp"
#include "ktpg/sim/trace.hpp"

namespace hakofleet {
/// The journal's arrivals in [from_s, to_s], by robot id.
[[nodiscard]] ktpg::Trace fetch_history(const control::Client& client, double from_s, double to_s);
}  // namespace hakofleet
