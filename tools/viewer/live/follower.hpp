#pragma once
#include <map>
#include <span>
#include <vector>

#include "agents/driver.hpp"
#include "ktpg/fleet/messages.hpp"

namespace hakofleet::viewer {
/// A waypoint with its times, be they reported, planned or estimated.
struct Passage {
  ktpg::PlaceId place = ktpg::kNone;
  double arrive_s = 0;
  double depart_s = 0;
  double speed_mps = 0;
};

/// What an onlooker can tell of one robot from glances at its reports and commands. It reads no clock.
class Follower {
 public:
  void observe(const ktpg::Report& report, std::span<const Arrival> arrivals, const ktpg::Command& command,
               double now_s);

  /// The command's waypoints from the last one reported. Empty if the two do not match.
  [[nodiscard]] std::span<const ktpg::Waypoint> course() const { return course_; }
  /// How many of course(), after the first, the robot may reach.
  [[nodiscard]] std::size_t granted() const { return granted_; }

  /// Robots report only on arrival, so the motion since is estimated: the first few of course(), within the authority.
  [[nodiscard]] std::vector<Passage> estimate(const ktpg::Limits& limits) const;
  /// The recent arrivals.
  [[nodiscard]] std::span<const Passage> actual() const { return actual_; }
  /// The profile ahead, and behind it each move as it was last planned. A waypoint stands twice where the move from it
  /// belongs to a later profile than the move to it.
  [[nodiscard]] std::vector<Passage> planned() const;

 private:
  struct Planned {
    Passage coming;
    Passage going;
  };

  ktpg::Report report_;
  std::vector<ktpg::Waypoint> course_;
  std::size_t granted_ = 0;
  double now_s_ = 0;
  double held_until_s_ = 0;  ///< When it was last seen without authority to move.
  std::vector<Passage> actual_;
  std::map<ktpg::WaypointNumber, Planned> planned_;
};
}  // namespace hakofleet::viewer
