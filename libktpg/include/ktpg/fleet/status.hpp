#pragma once
#include <string>
#include <string_view>

#include "ktpg/fleet/state.hpp"

namespace ktpg {
enum class Activity : std::uint8_t {
  kIdle,
  kDriving,
  kWaiting,   ///< For another robot to leave a place, or for the one that suspends all grants.
  kBlocked,   ///< Its next move would touch a blocked place.
  kDwelling,  ///< On a goal.
  kRouting,   ///< It has a goal, and no way there yet.
  kHeld,
  kRemoved,
  // The rest are alarms.
  kUnconfirmed,  ///< It has not said where it is since the coordinator started.
  kOverdue,      ///< It has authority, and should have reached its next waypoint by now.
  kSilent,
  kFault,
  kManual,
  kMisplaced,      ///< It is not where it can be. It stays put, and the place where it was found is blocked.
  kMisconfigured,  ///< Its new RobotSpec cannot be applied yet. No robot is granted authority until it is.
  kStopped,        ///< It has work, and the coordinator is not being stepped. Only the coordinator's caller sets this.
};
inline constexpr std::size_t kActivityCount = static_cast<std::size_t>(Activity::kStopped) + 1;
constexpr bool is_alarm(Activity activity) { return activity >= Activity::kUnconfirmed; }
/// "idle", "driving" and so on.
[[nodiscard]] std::string_view to_string(Activity activity);

struct RobotStatus {
  std::string name;
  Activity activity = Activity::kIdle;
  PlaceId place = kNone;  ///< The last one reported.
  double arrived_s = 0;   ///< There.
  WaypointNumber waypoint = 0;
  WaypointNumber authority = 0;
  PlaceId destination = kNone;  ///< The end of its route.
  std::size_t queued_goals = 0;
  RobotId waits_for = kNone;  ///< kWaiting, and kRouting if a robot is in the way.
  PlaceId waits_at = kNone;   ///< The place that it needs, when waiting or routing; the blocked one when blocked.
};

struct Event {
  enum class Kind : std::uint8_t { kTaskDone, kTaskCancelled, kAlarm, kAlarmCleared };
  Kind kind = Kind::kTaskDone;
  RobotId robot = kNone;
  TaskId task = 0;
  Activity alarm = Activity::kIdle;
};

struct PlanningCounts {
  std::uint64_t replans = 0;     ///< Of the speed profiles.
  std::uint64_t reorders = 0;    ///< Proposals adopted.
  std::uint64_t rejections = 0;  ///< Proposals that the fleet had outrun.
  std::uint64_t rotations = 0;   ///< Repaired.
};
}  // namespace ktpg
