#pragma once
#include "fleet/guard.hpp"

namespace ktpg {
/// Turns reports into positions, and notices robots that are not where they can be, or not on time.
class Tracker {
 public:
  Tracker(Fleet& fleet, Guard& guard) : fleet_(fleet), guard_(guard) {}

  /// Returns whether the report was news.
  bool observe(RobotId robot, const Report& report);
  /// Only for a change.
  void set_silent(RobotId robot, bool silent);
  /// What can still happen without a report or an operation.
  struct Forecast {
    bool has_pending_timeout = false;  ///< An alarm will be raised unless a report comes first.
    bool has_moving_robot = false;     ///< A robot should be between two waypoints now.
    bool has_alarm = false;
  };
  /// Looks for overdue robots, and for the whereabouts of unnumbered ones. To be called about once a second while a
  /// timeout is pending, and after each report or command.
  Forecast watch();
  /// Lowers what uncertain robots may have been granted, in the light of what the others have reported.
  void narrow_uncertain();
  void unfence(RobotId robot);
  /// For a change to the blocked or the fenced places.
  void on_closures_changed();

  /// Raises or clears the robot's alarm event if its state has changed.
  void update_alarm(RobotId robot);

  void note_upset() { upset_ = true; }
  /// Whether, since the last call, a robot has got into trouble or out of it.
  [[nodiscard]] bool take_upset() { return std::exchange(upset_, false); }
  /// Whether, since the last call, a robot has fallen well behind its profile.
  [[nodiscard]] bool take_drift() { return std::exchange(drifted_, false); }

 private:
  enum class Whereabouts : std::uint8_t { kOnRoute, kUnknown, kElsewhere };

  [[nodiscard]] Whereabouts locate(RobotId robot, const Report& report, WaypointNumber& number);
  [[nodiscard]] bool vouch(RobotId robot, WaypointNumber granted);
  void accept(RobotId robot, WaypointNumber number, const Report& report, bool answers);
  void advance(RobotId robot, WaypointNumber number, const Report& report);
  void fence(RobotId robot, const Report& report);

  void place_unnumbered();
  /// For a robot with authority and no alarm. Returns whether it should have set out by now.
  bool check_arrival_timeout(RobotId robot);

  Fleet& fleet_;
  Guard& guard_;
  std::map<RobotId, Report> unplaced_;  ///< Reports of a place alone, which wait for the robots ahead to report.
  bool upset_ = false;
  bool drifted_ = false;
};

/// The alarm that the robot's state amounts to, or kIdle.
[[nodiscard]] Activity alarm_of(const Member& member);
}  // namespace ktpg
