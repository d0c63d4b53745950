#pragma once
#include "ktpg/fleet/options.hpp"
#include "route/router.hpp"

namespace ktpg {
struct Runnable {
  Routing routing;
  std::size_t rotations = 0;  ///< Repaired.
};

/// Throws InputError if two robots would touch on their first places, or on their last.
void require_room_to_stand(const Plan& plan, const Claims& claims);

/// A routing that carries out `plan`: its own if that can be driven, else, if `options` allow, a repaired one.
/// Throws InputError, naming the robots, if there is none.
[[nodiscard]] Runnable make_runnable(const Plan& plan, std::span<const Rotation> rotations, const Tpg& parked,
                                     const Options& options);
}  // namespace ktpg
