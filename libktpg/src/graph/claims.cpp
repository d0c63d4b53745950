#include "graph/claims.hpp"

#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/geometry/algorithms/intersects.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>

#include "ktpg/model/error.hpp"

namespace ktpg {
namespace {
namespace geometry = boost::geometry;
using Box = geometry::model::box<geometry::model::point<double, 2, geometry::cs::cartesian>>;

constexpr std::size_t kMaxPairs = 20'000'000;

/// A place, which has equal ends, or the lanes between two places.
struct Element {
  PlaceId a;
  PlaceId b;
  friend auto operator<=>(Element, Element) = default;
};

struct NearPair {
  Element one;
  Element other;
  double gap_m;
};

std::vector<Element> elements_of(const Layout& layout) {
  std::vector<Element> elements;
  for (PlaceId place = 0; place < layout.place_count(); ++place) elements.push_back({place, place});
  for (const Lane& lane : layout.lanes())
    elements.push_back({std::min(lane.from, lane.to), std::max(lane.from, lane.to)});
  std::ranges::sort(elements);
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
  return elements;
}

/// Infinite where holding the ends already keeps the two apart.
double own_gap(const Layout& layout, Element one, Element other) {
  if (one.a == other.a || one.a == other.b || one.b == other.a || one.b == other.b) return kInfinity;
  if (other.a == other.b) std::swap(one, other);
  const Point p = layout.position(one.a);
  const Point q = layout.position(one.b);
  const Point r = layout.position(other.a);
  const Point s = layout.position(other.b);
  if (other.a == other.b) return distance(p, r);
  if (one.a == one.b) return dot(p - r, s - r) > 0 && dot(p - s, r - s) > 0 ? distance_to_segment(p, r, s) : kInfinity;
  const bool crossing = cross(q - p, r - p) * cross(q - p, s - p) < 0 && cross(s - r, p - r) * cross(s - r, q - r) < 0;
  return crossing ? 0 : kInfinity;
}

std::vector<NearPair> find_near_pairs(const Layout& layout, double reach_m) {
  const std::vector<Element> elements = elements_of(layout);
  const auto box_of = [&](Element element, double margin) {
    const Point p = layout.position(element.a);
    const Point q = layout.position(element.b);
    return Box({std::min(p.x, q.x) - margin, std::min(p.y, q.y) - margin},
               {std::max(p.x, q.x) + margin, std::max(p.y, q.y) + margin});
  };
  using Entry = std::pair<Box, std::size_t>;
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < elements.size(); ++i) entries.emplace_back(box_of(elements[i], 0), i);
  const geometry::index::rtree<Entry, geometry::index::linear<16>> tree(entries);
  std::vector<NearPair> pairs;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    entries.clear();
    tree.query(geometry::index::intersects(box_of(elements[i], reach_m)), std::back_inserter(entries));
    for (const auto& [box, j] : entries) {
      const double gap_m = j > i ? own_gap(layout, elements[i], elements[j]) : kInfinity;
      if (gap_m < reach_m) pairs.push_back({elements[i], elements[j], gap_m});
    }
    if (pairs.size() > kMaxPairs) {
      throw InputError(
          "the robots are too large for this layout: over 20 million pairs of places and lanes would "
          "exclude each other; check the units of the radius and of the positions");
    }
  }
  return pairs;
}
}  // namespace

Claims::Claims(std::shared_ptr<const Layout> layout, double largest_radius_m)
    : layout_(std::move(layout)), largest_radius_m_(largest_radius_m), resource_count_(layout_->place_count()) {
  const auto& grid = layout_->data().grid;
  if (largest_radius_m == 0 || (grid && grid->cell_size_m >= 2 * largest_radius_m)) return;
  const std::vector<NearPair> pairs = find_near_pairs(*layout_, 2 * largest_radius_m);
  const auto each_side = [&](const auto& visit) {
    auto resource = static_cast<Resource>(layout_->place_count());
    for (const NearPair& pair : pairs) {
      visit(pair.one, Pair{resource, pair.gap_m});
      visit(pair.other, Pair{resource++, pair.gap_m});
    }
  };
  place_pairs_ = Buckets<Pair>(layout_->place_count(), [&](const auto& add) {
    each_side([&](Element element, Pair pair) {
      if (element.a == element.b) add(element.a, pair);
    });
  });
  lane_pairs_ = Buckets<Pair>(layout_->lanes().size(), [&](const auto& add) {
    each_side([&](Element element, Pair pair) {
      for (const Lane* lane : {layout_->find_lane(element.a, element.b), layout_->find_lane(element.b, element.a)}) {
        if (lane) add(layout_->index_of(*lane), pair);
      }
    });
  });
  resource_count_ += pairs.size();
}
}  // namespace ktpg
