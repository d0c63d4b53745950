#pragma once
#include "graph/claims.hpp"

namespace ktpg {
/// A resource that no robot with a radius above `clearance_m` may claim, because of the blocked or fenced `place`.
struct Closure {
  Resource resource;
  double clearance_m;
  PlaceId place;
};

/// The first of `closures`, which are sorted by resource, that keeps a robot of `radius_m` off `resource`; else null.
[[nodiscard]] inline const Closure* find_closure(std::span<const Closure> closures, Resource resource,
                                                 double radius_m) {
  for (const Closure& closure : std::ranges::equal_range(closures, resource, {}, &Closure::resource)) {
    if (radius_m > closure.clearance_m) return &closure;
  }
  return nullptr;
}
}  // namespace ktpg
