#pragma once
#include <deque>
#include <map>

#include "route/timetable.hpp"

namespace ktpg {
/// For a goal, the time from the end of each lane for a robot alone on the floor, turns included.
class Estimates {
 public:
  class Table {
   public:
    /// kForever if the goal cannot be reached.
    [[nodiscard]] Millis after(std::uint32_t lane) const {
      return units_[lane] == kUnreachable ? kForever : units_[lane] * unit_;
    }

   private:
    friend class Estimates;
    static constexpr std::uint16_t kUnreachable = 0xffff;
    std::vector<std::uint16_t> units_;
    Millis unit_ = 1;
  };

  /// The oldest tables are dropped beyond `max_bytes`, or two for each robot.
  explicit Estimates(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Valid until the next call. The layout must be the same in every call.
  [[nodiscard]] const Table& to(Timetable& timetable, const Traveller& traveller, PlaceId goal);

 private:
  struct Step {
    std::uint32_t lane;
    std::uint32_t units;
  };
  /// The lanes as one kind of robot drives them.
  struct Network {
    Limits limits;
    VehicleMask vehicle;
    Millis unit;
    Buckets<std::uint32_t> into_place;
    Buckets<Step> before_lane;
  };
  using Key = std::pair<std::size_t, PlaceId>;

  [[nodiscard]] static Network build(const Layout& layout, const Traveller& traveller);

  std::size_t max_bytes_;
  std::vector<Network> networks_;
  std::map<Key, Table> tables_;
  std::deque<Key> ages_;
  std::vector<std::vector<std::uint32_t>> buckets_;
};
}  // namespace ktpg
