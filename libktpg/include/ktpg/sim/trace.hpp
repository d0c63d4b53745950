#pragma once
#include <array>
#include <iosfwd>
#include <span>
#include <vector>

#include "ktpg/model/plan.hpp"

namespace ktpg {
/// A waypoint that a robot really reached.
struct TraceRow {
  Point position;
  double arrive_s = 0;
  double depart_s = kInfinity;
  PlaceId place = kNone;
  float speed_mps = 0;  ///< On arrival.
  /// The lowest speed to which it slowed on the way here before speeding up again; negative if it did not.
  float dip_mps = -1;
};

/// One list of rows for each robot.
using Trace = std::vector<std::vector<TraceRow>>;

enum class WorkState : std::uint8_t {
  kWorking,  ///< The robot has a route to drive or a goal to reach.
  kResting,  ///< It is idle, or dwells on a goal.
  kRemoved,
};
inline constexpr std::array<std::string_view, 3> kWorkStateNames{"working", "resting", "removed"};
/// The state of a CSV row that is no waypoint. Such a row puts the robot far off the floor, so that a program which
/// reads only the first six columns finds it on no place while it is not part of the fleet.
inline constexpr std::string_view kAbsentStateName = "absent";

/// What a row's times do not tell.
struct RowAnnotation {
  /// How long the robot was in WorkState::kResting on the row's place. Zero for a goal without a dwell.
  std::optional<double> rest_s;
  /// Set on a robot's last row, and on the last row before each removal: its state at `end_s`.
  std::optional<WorkState> end_state;
  double end_s = kInfinity;  ///< The time of the removal, or the end of the period. Infinite if the state is permanent.
};
/// Either empty, or one entry for each row of a Trace.
using Annotations = std::vector<std::vector<RowAnnotation>>;

struct AnnotatedTrace {
  Trace trace;
  Annotations annotations;
};

/// CSV with the columns robot,x,y,arrive,depart,speed. Unless `annotations` is empty, rest,state,end follow.
void write_csv(const Trace& trace, std::ostream& out, const Annotations& annotations = {});

struct Summary {
  std::size_t robots = 0;
  std::size_t arrived = 0;
  double cost_s = 0;  ///< The sum of the times of each robot's last arrival.
  double free_run_s = 0;
  double makespan_s = 0;
  double mean_speed_mps = 0;    ///< Distance driven over cost.
  std::size_t stops = 0;        ///< Falls below 0.1 m/s, other than to turn or to finish.
  std::size_t hard_brakes = 0;  ///< Losses of half the top speed or more in one go, other than to turn or to finish.
  std::size_t conflicts = 0;    ///< Holds that began while another robot held the same or a touching place.
  std::vector<RobotId> unfinished;
  std::vector<RobotId> rerouted;  ///< Those that left their given route.
};

/// Judges what the robots did, from their own rows alone.
[[nodiscard]] Summary summarize(const Plan& plan, const Trace& trace);

/// Marks the robots in `summary.unfinished` as permanently working and the others as resting. Empty if all finished.
[[nodiscard]] Annotations annotate_unfinished_run(const Trace& trace, const Summary& summary);

/// The time during which a robot is on the floor.
struct Presence {
  double begin_s = -kInfinity;
  double end_s = kInfinity;
};
/// As Summary::conflicts. `presences` has an entry for each robot, or is empty if all are always on the floor.
[[nodiscard]] std::size_t count_conflicts(const Plan& plan, const Trace& trace,
                                          std::span<const Presence> presences = {});

struct EdgeCount {
  std::size_t edges = 0;     ///< Pairs of consecutive visits to one place by different robots.
  std::size_t violated = 0;  ///< Those whose follower set out before its leader had left.
};
/// `trace` is of a complete run that kept the plan's routes and order.
[[nodiscard]] EdgeCount count_violated_edges(const Plan& plan, const Trace& trace);
}  // namespace ktpg
