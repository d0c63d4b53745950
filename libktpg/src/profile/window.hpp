#pragma once
#include "graph/tpg.hpp"
#include "profile/margins.hpp"
#include "profile/speed_planner.hpp"

namespace ktpg {
/// One robot's part of a window. Indices count from its last reported waypoint.
struct Strand {
  WaypointNumber origin = 0;
  std::uint32_t committed = 0;  ///< The profile is kept up to here,
  std::uint32_t relied = 0;     ///< and the robot can no longer stop before here.
  std::vector<Checkpoint> points;
  std::vector<double> estimates_s;  ///< The arrival at each point, if waiting cost no speed.
  bool cut = false;                 ///< Its next move lies beyond the horizon.

  [[nodiscard]] std::uint32_t last() const { return static_cast<std::uint32_t>(points.size()) - 1; }
};

/// The part of the graph that one replan covers (WinkTPG): the committed waypoints, a number of waypoints after
/// them, and all that these depend on. It ends early where a robot has to wait until long after the next replan.
class Window {
 public:
  explicit Window(const Options& options) : options_(options), margins_(options.margins, options.safe_probability) {}

  void open(const Tpg& tpg, double now_s);

  [[nodiscard]] Strand& operator[](RobotId robot) { return strands_[robot]; }
  /// The gap to leave on an edge into point `index` of a follower.
  [[nodiscard]] double margin_s(const Tpg& tpg, Gate gate, std::uint32_t index) const {
    const Route& leader = tpg[gate.leader];
    return margins_.between(gate.release - leader.reached, index - 1, leader.delayed_s);
  }

 private:
  void commit(const Tpg& tpg, double now_s);
  void predict(const Route& route, Strand& strand, double now_s) const;
  void grow(const Tpg& tpg, RobotId root, WaypointNumber target, double horizon_s);
  void mark_wanted_times(const Tpg& tpg);

  Options options_;
  Margins margins_;
  std::vector<Strand> strands_;
  std::vector<RobotId> moves_;  ///< Those after the relied ones, each after all that it depends on.
  std::vector<Gate> stack_;
};
}  // namespace ktpg
