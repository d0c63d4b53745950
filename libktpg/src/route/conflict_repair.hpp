#pragma once
#include "route/move_schedule.hpp"

namespace ktpg {
struct ConflictRepairOptions {
  std::size_t max_skipped_count = 0;  ///< Of waypoints, in the whole plan.
  /// The repair fails after this many search labels without a new minimum of the conflict count.
  std::size_t max_stalled_work = 3'000'000;
  std::uint64_t seed = 0;
};

/// A routing without conflicts in which every robot ends on its last waypoint and visits the others in order, or else
/// the deadlock of `plan` on which the repair failed. Only robots that have a conflict are replanned.
/// The robots' starts must not conflict, nor may their ends.
[[nodiscard]] std::variant<Routing, Deadlock> repair_conflicts(const Claims& claims, const Plan& plan,
                                                               const ConflictRepairOptions& options);
}  // namespace ktpg
