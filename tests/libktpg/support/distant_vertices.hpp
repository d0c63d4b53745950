#pragma once
#include <algorithm>

#include "ktpg/model/layout.hpp"
#include "ktpg/model/random.hpp"

namespace ktpg::test {
/// `count` vertices, each more than 2.5 m from the others, so that any two robots can stand on them.
inline std::vector<PlaceId> pick_distant_vertices(Random& random, const Layout& layout, std::size_t count) {
  std::vector<PlaceId> vertices;
  while (vertices.size() < count) {
    const PlaceId vertex = random.below(layout.place_count());
    const auto is_near = [&](PlaceId other) {
      return distance(layout.position(vertex), layout.position(other)) <= 2.5;
    };
    if (std::ranges::none_of(vertices, is_near)) vertices.push_back(vertex);
  }
  return vertices;
}
}  // namespace ktpg::test
