#pragma once
#include <array>
#include <type_traits>

#include "ktpg/model/units.hpp"

// Both messages are cumulative snapshots: a link may skip some and lose nothing.
namespace ktpg {
struct Waypoint {
  PlaceId place = kNone;
  float lane_speed_mps = 0;  ///< The limit on the way here, the robot's own included.
  float top_speed_mps = 0;   ///< The most that bends, limits and the goal allow at this point.
  double speed_mps = 0;      ///< The profile: be here at `arrive_s` with this speed, and leave at `depart_s`.
  double arrive_s = 0;       ///< Both times are zero where there is no profile: drive as fast as allowed.
  double depart_s = 0;
  Point position;
};

struct Command {
  static constexpr std::uint32_t kCapacity = 32;

  std::uint32_t generation = 0;      ///< Of the coordinator; higher after each restart.
  std::uint32_t sequence = 0;        ///< Rises with every change within a generation.
  std::uint32_t route_revision = 0;  ///< Rises when the route beyond the authority is replaced or extended.
  std::uint32_t course = 0;          ///< Rises when `first`, `count` or `waypoints` change.
  /// The last waypoint that the robot may reach; it always keeps a speed from which it can stop there.
  WaypointNumber authority = 0;
  /// 1 if `authority` is lower than before, or with a `count` of zero, if there is none any more. The robot stops
  /// as early as it can, and reports the authority that it kept.
  std::uint32_t recall = 0;
  WaypointNumber first = 0;  ///< The number of waypoints[0]: one that the robot has reported reaching.
  std::uint32_t count = 0;   ///< Zero asks for a report. Unless it is a recall too, the robot goes on as it was.
  /// 1 under the guard: a late robot may outrun the profile's speeds. 0: they are all that keeps it safe.
  std::uint32_t may_hurry = 1;
  std::array<Waypoint, kCapacity> waypoints;  ///< Reach at least to the authority.
};

enum class Condition : std::uint32_t {
  kReady,
  kFault,   ///< Cannot drive. It keeps its authority, as it may be anywhere within it.
  kManual,  ///< A person has taken over.
};

/// Sent at the start, on each arrival, on a change of condition, on a new generation and on a recall.
struct Report {
  std::uint32_t generation = 0;  ///< These three echo the last command applied; zero before the first.
  std::uint32_t sequence = 0;
  std::uint32_t route_revision = 0;
  WaypointNumber waypoint = 0;   ///< The last one reached. kNone if the robot knows only its `place`.
  WaypointNumber authority = 0;  ///< The last one that it may still reach. kNone if it cannot say yet.
  PlaceId place = kNone;         ///< Of `waypoint`. kNone if the robot is on no known place.
  Condition condition = Condition::kReady;
  double speed_mps = 0;  ///< On arrival.
  double arrived_s = 0;
  Point position;  ///< At the time of the report. With no `place`, the places around it are blocked.
  double heading_rad = 0;
};

static_assert(std::is_trivially_copyable_v<Command> && std::is_trivially_copyable_v<Report>, "they cross processes");
}  // namespace ktpg
