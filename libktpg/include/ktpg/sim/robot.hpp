#pragma once
#include <optional>
#include <vector>

#include "ktpg/fleet/messages.hpp"
#include "ktpg/model/random.hpp"
#include "ktpg/motion/move.hpp"
#include "ktpg/motion/turn.hpp"
#include "ktpg/sim/disturbances.hpp"
#include "ktpg/sim/trace.hpp"

namespace ktpg {
struct RobotSetup {
  RobotId robot = 0;  ///< Selects its stalls and its random stream.
  Limits limits;
  PlaceId place = 0;
  Point position;
  std::optional<double> heading_rad;             ///< Unset: it happens to face its first move.
  std::vector<TurnConstraint> turn_constraints;  ///< From list_turn_constraints(). Commands do not carry them.
};
[[nodiscard]] RobotSetup robot_setup(const Plan& plan, RobotId robot);

/// A robot that follows its profile within its authority and its limits: commands and time in, reports out.
///
/// At each instant, advance() it, apply() its command if that is new, and send what take_report() gives.
class SimulatedRobot {
 public:
  /// All that it needs to carry on in another process. Trivially copyable.
  struct State {
    WaypointNumber waypoint = 0;  ///< The last one reached.
    TraceRow row;                 ///< Of that waypoint.
    Point facing;                 ///< Once any turn has ended; zero if unknown.
    double ready_s = 0;           ///< When that turn, or a stall, ends.
    double clock_s = 0;
    double covered_m = 0;  ///< Along the current lane, at `move_start_s`.
    double move_start_s = 0;
    double arrival_s = kInfinity;  ///< At the next waypoint. Infinite while it may not or cannot go there.
    Move move;
    bool held_back = true;  ///< Whether more authority would change `move`.
    double dip_mps = kInfinity;
    double noise_s = 0;  ///< Added to the current move.
    double delayed_s = 0;
    Random random;
    Command command;
  };
  /// Where it is meant to be: what a tracking controller follows.
  struct Pose {
    Point position;
    Point facing;  ///< Of unit length: the direction that it drives in or is turning to. Zero if unknown.
    double speed_mps = 0;
  };

  /// `placed` is when it was put on the floor, and so its first arrival.
  SimulatedRobot(const RobotSetup& setup, const Disturbances& disturbances, Micros placed = 0);
  /// The robot stopped dead when `saved` was taken, and carries on from rest at `now`.
  SimulatedRobot(const RobotSetup& setup, const Disturbances& disturbances, const State& saved, Micros now);

  void advance(Micros now);
  /// Takes effect at the time last advanced to. An outdated command is ignored.
  void apply(const Command& command);
  /// The newest report that is due, once.
  [[nodiscard]] std::optional<Report> take_report();
  /// kNever while it only waits for a command.
  [[nodiscard]] Micros next_due() const;

  /// The waypoints that it has left behind, oldest first. The caller may move them away.
  [[nodiscard]] std::vector<TraceRow>& rows() { return rows_; }
  /// The last waypoint reached, which follows rows(). It has a departure once the robot has set out.
  [[nodiscard]] TraceRow last_row() const;
  [[nodiscard]] Pose pose() const;
  [[nodiscard]] const State& state() const { return state_; }

 private:
  struct Delivery {
    double at_s;
    Report report;
  };

  [[nodiscard]] const Waypoint& waypoint(WaypointNumber number) const {
    return state_.command.waypoints[number - state_.command.first];
  }
  [[nodiscard]] bool has_set_out(double time_s) const { return state_.row.depart_s < time_s; }
  [[nodiscard]] Move::Sample progress(double time_s) const;
  /// Of the move to the next waypoint, which must be in the course.
  [[nodiscard]] TurnConstraint get_next_turn_constraint() const {
    return turn_constraints_.empty() ? TurnConstraint{} : find_next_turn_constraint();
  }
  [[nodiscard]] TurnConstraint find_next_turn_constraint() const;
  [[nodiscard]] double room_beyond_next() const;
  [[nodiscard]] WaypointNumber nearest_stop() const;
  [[nodiscard]] double draw_noise();
  double interrupt(double time_s);
  void stop_dead(double time_s, double until_s);
  void drive(double time_s, double speed_mps);
  void arrive();
  void report(double time_s, bool instantly = false);

  Limits limits_;
  std::vector<TurnConstraint> turn_constraints_;
  Noise noise_;
  double report_latency_s_;
  double report_loss_;
  std::vector<Stall> stalls_;  ///< Those still to come, the next one last.
  std::vector<Delivery> outbox_;
  std::vector<TraceRow> rows_;
  State state_;
};
}  // namespace ktpg
