#include "route/estimates.hpp"

namespace ktpg {
namespace {
/// A stop between short runs loses less than one at top speed.
constexpr double kStopShare = 0.85;
constexpr std::uint32_t kMaxStepUnits = 4095;
}  // namespace

Estimates::Network Estimates::build(const Layout& layout, const Traveller& traveller) {
  const Limits& limits = traveller.limits;
  const auto way = [&](const Lane& lane) { return layout.position(lane.to) - layout.position(lane.from); };
  const auto seconds = [&](const Lane& lane) {
    return distance(way(lane), {}) / std::min<double>(limits.max_speed_mps, lane.max_speed_mps);
  };
  Network network{limits, traveller.vehicle};
  double shortest_s = kInfinity;
  network.into_place = {layout.place_count(), [&](const auto& add) {
                          for (const Lane& lane : layout.lanes()) {
                            if ((lane.vehicles & traveller.vehicle) == 0) continue;
                            add(lane.to, layout.index_of(lane));
                            shortest_s = std::min(shortest_s, seconds(lane));
                          }
                        }};
  // A unit that divides a grid's lane time adds no error along a straight.
  network.unit = std::isfinite(shortest_s) ? std::max(20, to_millis(shortest_s / std::ceil(shortest_s / 0.1))) : 1;
  const Pace pace(limits, false);
  const double stop_s = kStopShare * (pace.braking_loss_s() + pace.launch_loss_s(0));
  network.before_lane = {
      layout.lanes().size(), [&](const auto& add) {
        for (const Lane& lane : layout.lanes()) {
          const TurnConstraint constraint = get_turn_constraint(layout, lane, traveller.vehicle);
          const double align_s = constraint.requires_alignment(way(lane))
                                     ? stop_s + compute_alignment_s(limits, constraint, way(lane))
                                     : 0;
          const double drive_s = seconds(lane) + align_s;
          std::optional<Point> start_facing;
          if (const PlaceConstraint* start = layout.find_place_constraint(lane.from, traveller.vehicle)) {
            start_facing = direction_of(start->heading_rad);
          }
          for (const std::uint32_t before : network.into_place[lane.from]) {
            const Point way_before = way(layout.lanes()[before]);
            const Point facing = start_facing.value_or(way_before);
            // The stop for an alignment belongs to the lane before.
            const double restart_s = start_facing && bends(way_before, facing) ? 0 : stop_s;
            const double bend_s = bends(facing, way(lane))
                                      ? restart_s + compute_departure_turn_s(limits, constraint, facing, way(lane))
                                      : 0;
            const auto units = static_cast<std::uint32_t>(to_millis(drive_s + bend_s) / network.unit);
            add(layout.index_of(lane), Step{before, std::clamp(units, 1U, kMaxStepUnits)});
          }
        }
      }};
  return network;
}

const Estimates::Table& Estimates::to(Timetable& timetable, const Traveller& traveller, PlaceId goal) {
  const Layout& layout = timetable.layout();
  auto network = std::ranges::find_if(networks_, [&](const Network& known) {
    return known.limits == traveller.limits && known.vehicle == traveller.vehicle;
  });
  if (network == networks_.end()) {
    network = networks_.insert(networks_.end(), build(layout, traveller));
    timetable.spend(2 * layout.lanes().size());
  }
  const Key key(network - networks_.begin(), goal);
  if (const auto known = tables_.find(key); known != tables_.end()) return known->second;
  const std::size_t table_bytes = layout.lanes().size() * sizeof(std::uint16_t) + 1;
  const std::size_t most = std::min<std::size_t>(max_bytes_ / table_bytes, 2 * timetable.size());
  for (; ages_.size() > most; ages_.pop_front()) tables_.erase(ages_.front());
  ages_.push_back(key);
  Table& table = tables_[key];
  table.unit_ = network->unit;
  auto& units = table.units_;
  units.assign(layout.lanes().size(), Table::kUnreachable);

  // Dijkstra's algorithm on a ring of buckets. Times beyond the table's range are all stored as its largest.
  constexpr std::uint32_t kFarthest = Table::kUnreachable - 1;
  buckets_.resize(kMaxStepUnits + 1);
  std::size_t queued = 0;
  std::size_t settled = 0;
  const auto reach = [&](std::uint32_t lane, std::uint32_t total) {
    if (std::min(total, kFarthest) >= units[lane]) return;
    units[lane] = static_cast<std::uint16_t>(std::min(total, kFarthest));
    buckets_[total & kMaxStepUnits].push_back(lane);
    ++queued;
  };
  for (const std::uint32_t lane : network->into_place[goal]) reach(lane, 0);
  for (std::uint32_t total = 0; queued > 0; ++total) {
    auto& bucket = buckets_[total & kMaxStepUnits];
    queued -= bucket.size();
    std::erase_if(bucket, [&](std::uint32_t lane) { return units[lane] != std::min(total, kFarthest); });
    // The front of the wave is all over the memory. Asking for all of it first lets the fetches overlap.
    for (const std::uint32_t lane : bucket) {
      const auto steps = network->before_lane[lane];
      __builtin_prefetch(steps.data());
      __builtin_prefetch(steps.data() + steps.size());
    }
    for (const std::uint32_t lane : bucket) {
      for (const Step step : network->before_lane[lane]) reach(step.lane, total + step.units);
    }
    settled += bucket.size();
    bucket.clear();
  }
  timetable.spend(std::max(settled, units.size() / 64));
  return table;
}
}  // namespace ktpg
