#pragma once
#include "fleet/fleet.hpp"

namespace ktpg {
/// Grants authority and writes the commands. It grants a waypoint only when every earlier occupant has reported
/// leaving it, and only as far ahead as the robot needs for braking.
class Guard {
 public:
  explicit Guard(Fleet& fleet) : fleet_(fleet) {}

  /// Asks a new robot, or one that an earlier coordinator drove, where it is.
  void greet(RobotId robot);
  /// Has serve() look at the robot.
  void wake(RobotId robot);
  /// For a robot that has advanced: wakes it, and those that waited for that.
  void on_progress(RobotId robot);
  /// Has the next command start at the last waypoint reported.
  void renew_course(RobotId robot) { links_[robot].stale_course = true; }
  /// For a new graph or new profiles.
  void refresh_all();

  /// Asks the robot to stop at `waypoint`, or as soon after as it can. Its space stays granted until it answers.
  void recall(RobotId robot, WaypointNumber waypoint);
  /// Asks a robot whose numbers mean nothing to us to stop as soon as it can.
  void halt(RobotId robot);
  /// As halt(), for every robot, with sequence and course numbers that continue from `sequence_offset`.
  void halt_all(std::uint32_t sequence_offset);
  /// Recalls every authority that reaches into a closed place.
  void recall_from_closed();
  /// Whether this is the robot's answer to a greeting or a recall.
  [[nodiscard]] bool answers(RobotId robot, const Report& report) const;
  void on_answer(RobotId robot, WaypointNumber authority);

  [[nodiscard]] std::span<const RobotId> awake() const { return awake_; }
  /// Serves the robots that are awake, and returns those whose command changed.
  std::span<const RobotId> serve();
  [[nodiscard]] const Command& command(RobotId robot) const { return commands_[robot]; }

 private:
  struct Link {
    bool awake = false;
    bool stale_course = false;
    bool new_profile = false;  ///< To go out with its next command.
    bool changed = false;
    std::uint32_t question = 0;  ///< The sequence number of an unanswered greeting or recall.
    WaypointNumber ceiling = 0;  ///< The authority to send until it is answered.
    RobotId waits_for = kNone;   ///< In whose `followers` it is.
    struct Follower {
      RobotId robot;
      WaypointNumber release;
    };
    std::vector<Follower> followers;
  };

  [[nodiscard]] WaypointNumber needed(const Route& route) const;
  void ask_to_stop(RobotId robot, WaypointNumber waypoint);
  void grant(RobotId robot, WaypointNumber needed);
  void write_course(RobotId robot);
  void write_command(RobotId robot, WaypointNumber needed);

  Fleet& fleet_;
  std::vector<Link> links_;
  std::vector<Command> commands_;
  std::vector<RobotId> awake_;
  std::vector<RobotId> changed_;
};
}  // namespace ktpg
