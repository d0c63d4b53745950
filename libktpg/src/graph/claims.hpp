#pragma once
#include <memory>

#include "ktpg/model/layout.hpp"
#include "model/buckets.hpp"

namespace ktpg {
/// Something that one robot holds at a time. The first ones are the layout's places.
using Resource = std::uint32_t;

/// What a robot must hold to stand on a place or to drive along a lane.
///
/// Each pair of places or lanes on which two robots could touch is a resource of its own, claimed from both sides.
/// A robot on a lane holds both of its ends, which settles every pair that is nearest at such an end.
class Claims {
 public:
  Claims(std::shared_ptr<const Layout> layout, double largest_radius_m);

  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] const std::shared_ptr<const Layout>& shared_layout() const { return layout_; }
  [[nodiscard]] std::size_t resource_count() const { return resource_count_; }
  [[nodiscard]] double largest_radius_m() const { return largest_radius_m_; }

  /// Held from setting out for `place` until arriving at the next one.
  template <typename Visitor>
  void at(PlaceId place, double radius_m, const Visitor& visit) const {
    visit(place);
    if (place_pairs_.size() != 0) visit_near(place_pairs_[place], radius_m, visit);
  }
  /// Held from setting out until arriving.
  template <typename Visitor>
  void along(PlaceId from, PlaceId to, double radius_m, const Visitor& visit) const {
    if (lane_pairs_.size() != 0)
      visit_near(lane_pairs_[layout_->index_of(*layout_->find_lane(from, to))], radius_m, visit);
  }
  /// All that the move needs: visit(resource, 1) for those kept on arrival, and visit(resource, 0) for the rest.
  template <typename Visitor>
  void of_move(PlaceId from, PlaceId to, double radius_m, const Visitor& visit) const {
    along(from, to, radius_m, [&](Resource resource) { visit(resource, 0U); });
    at(to, radius_m, [&](Resource resource) { visit(resource, 1U); });
  }

  /// Calls visit(resource, gap_m) for each place or lane that passes `place` at `gap_m`, near enough to matter.
  template <typename Visitor>
  void for_each_nearby_pair(PlaceId place, const Visitor& visit) const {
    if (place_pairs_.size() == 0) return;
    for (const Pair& pair : place_pairs_[place]) visit(pair.resource, pair.gap_m);
  }

 private:
  struct Pair {
    Resource resource;
    double gap_m;
  };

  template <typename Visitor>
  void visit_near(std::span<const Pair> pairs, double radius_m, const Visitor& visit) const {
    for (const Pair& pair : pairs) {
      if (pair.gap_m < radius_m + largest_radius_m_) visit(pair.resource);
    }
  }

  std::shared_ptr<const Layout> layout_;
  double largest_radius_m_;
  std::size_t resource_count_;
  Buckets<Pair> place_pairs_;
  Buckets<Pair> lane_pairs_;  ///< Under the first lane between two places, in each direction.
};
}  // namespace ktpg
