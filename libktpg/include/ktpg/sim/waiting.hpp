#pragma once
#include <span>

#include "ktpg/sim/trace.hpp"

namespace ktpg {
/// One row of a trace, beside the same robot alone on the same route.
struct Waiting {
  double free_speed_mps = 0;  ///< On arrival.
  double free_drive_s = 0;    ///< To the next row.
  /// From this arrival to the next, by standing or by going slower, but not by resting. Never negative.
  double lost_s = 0;
};

/// One entry for each of `rows`, which may begin and end in mid-drive. Where no lane joins two rows, as when the robot
/// was carried, no time counts as lost.
///
/// `annotations` is empty, or has an entry for each row. The last row's `lost_s` is the least that the robot can have
/// lost until its RowAnnotation::end_s: infinite for a robot that is permanently working, and zero without an end
/// state.
[[nodiscard]] std::vector<Waiting> waiting_along(std::span<const TraceRow> rows, const RobotPlan& robot,
                                                 const Layout& layout, std::span<const RowAnnotation> annotations = {});
}  // namespace ktpg
