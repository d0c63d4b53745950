#pragma once
#include <optional>
#include <string>
#include <vector>

#include "ktpg/fleet/messages.hpp"
#include "ktpg/model/layout.hpp"

namespace hakofleet::vda5050 {
/// The part of its route that a robot holds: from the last waypoint reported to the last one granted.
struct Track {
  /// Where on the track a robot stands.
  struct Spot {
    ktpg::WaypointNumber waypoint = 0;
    bool beyond = false;  ///< On the way to the next one.
  };

  [[nodiscard]] ktpg::WaypointNumber last() const { return first + static_cast<std::uint32_t>(places.size()) - 1; }
  [[nodiscard]] ktpg::PlaceId operator[](ktpg::WaypointNumber number) const { return places[number - first]; }

  /// Takes on the command's course up to its authority. False if that contradicts the track, which it then replaces.
  bool extend(const ktpg::Command& command);
  void drop_before(ktpg::WaypointNumber number);
  void drop_after(ktpg::WaypointNumber number);

  /// From `point` to the nearest of the lanes between two waypoints, which may be the same.
  [[nodiscard]] double distance_to(const ktpg::Layout& layout, ktpg::Point point, ktpg::WaypointNumber from,
                                   ktpg::WaypointNumber to) const;
  /// The earliest spot within `tolerance_m` of `point`.
  [[nodiscard]] std::optional<Spot> locate(const ktpg::Layout& layout, ktpg::Point point, double tolerance_m) const;

  friend bool operator==(const Track&, const Track&) = default;

  ktpg::WaypointNumber first = 0;
  std::vector<ktpg::PlaceId> places;  ///< At least one, and at most a command's capacity.
};

/// Identifies an order message.
struct SentOrder {
  std::string id;
  std::uint32_t update = 0;
  ktpg::WaypointNumber first = 0;  ///< The waypoint with sequence id 0.
  friend bool operator==(const SentOrder&, const SentOrder&) = default;
};

/// What an agent stores for its successor.
struct TrackRecord {
  Track track;
  std::optional<SentOrder> order;  ///< The last one sent. A robot's state that names it proves the record current.
  friend bool operator==(const TrackRecord&, const TrackRecord&) = default;
};
}  // namespace hakofleet::vda5050
