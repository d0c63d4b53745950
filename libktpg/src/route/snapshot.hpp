#pragma once
#include "route/timetable.hpp"

namespace ktpg {
/// A robot that is on time, and bound for the end of its route.
[[nodiscard]] Traveller traveller_of(const Route& route, const Layout& layout, double now_s);
[[nodiscard]] Snapshot snapshot_of(const Tpg& tpg, double now_s);

/// The stops of a robot that drives `visits` from the start of `parked`.
[[nodiscard]] std::vector<Stop> stops_of(Route parked, std::span<const Visit> visits, const Tpg& tpg);
}  // namespace ktpg
