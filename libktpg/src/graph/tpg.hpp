#pragma once
#include "graph/route.hpp"

namespace ktpg {
/// The temporal plan graph of a running fleet. Only edges between consecutive claims on a resource are kept.
class Tpg {
 public:
  Tpg(std::shared_ptr<const Claims> claims, bool guard) : claims_(std::move(claims)), guard_(guard) {}

  [[nodiscard]] const std::shared_ptr<const Claims>& claims() const { return claims_; }
  [[nodiscard]] const Layout& layout() const { return claims_->layout(); }
  [[nodiscard]] bool guard() const { return guard_; }
  [[nodiscard]] RobotId size() const { return static_cast<RobotId>(routes_.size()); }
  [[nodiscard]] Route& operator[](RobotId robot) { return routes_[robot]; }
  [[nodiscard]] const Route& operator[](RobotId robot) const { return routes_[robot]; }
  [[nodiscard]] bool is_open(Gate gate) const { return routes_[gate.leader].reached >= gate.release; }

  /// The first edge into the robot's waypoint that is not yet open, or null.
  [[nodiscard]] const Gate* shut_gate(RobotId robot, WaypointNumber number) const {
    for (const Gate& gate : routes_[robot].gates_into(number)) {
      if (!is_open(gate)) return &gate;
    }
    return nullptr;
  }

  /// Calls visit(robot, waypoint) for each move that is still to be made, after all the moves that it depends on.
  template <typename Visitor>
  void for_each_move(const Visitor& visit) const {
    std::vector<WaypointNumber> at(size());
    for (RobotId robot = 0; robot < size(); ++robot) at[robot] = routes_[robot].first;
    for (const RobotId robot : order_) {
      if (++at[robot] > routes_[robot].reached && !routes_[robot].nodes.empty()) visit(robot, at[robot]);
    }
  }

  /// What is left, from each robot's last reported waypoint.
  [[nodiscard]] Routing remaining() const;

  /// The moves of remaining() that are granted, in their order.
  [[nodiscard]] std::vector<RobotId> granted_moves() const;

  /// `proposal`, made from an earlier remaining(), with all that has been granted since put first.
  /// Unset if the two no longer fit together.
  [[nodiscard]] std::optional<Routing> reconcile(const Routing& proposal) const;

  /// Takes over a routing that has no clash and starts where the robots are, and drops the passed waypoints.
  /// Returns the robots whose way ahead changed.
  std::vector<RobotId> assign(const Routing& routing);

  /// The robot has no edges, and no robot has one to it, until the next assign().
  void put(RobotId robot, Route route);
  /// Gives the robot's last reported waypoint another number. The edges are out of date until the next assign().
  void renumber(RobotId robot, WaypointNumber number);
  /// Makes room for robots of this size. Throws InputError, and is then of no use, if that would separate robots
  /// that are already allowed to be nearer.
  void allow_radius(double radius_m);
  /// Rebuilds the edges after a radius has changed. False, and the graph is then of no use, if the order has a
  /// conflict or a granted move would have to wait.
  [[nodiscard]] bool rebuild_edges();
  /// Recomputes the resources if `radius_m` exceeds the largest so far. Call rebuild_edges() if it returns true.
  [[nodiscard]] bool extend_resources(double radius_m);

 private:
  std::shared_ptr<const Claims> claims_;
  bool guard_;
  std::vector<Route> routes_;
  std::vector<RobotId> order_;
};

/// The graph of a plan's robots, each parked on its start.
[[nodiscard]] Tpg parked_fleet(const Plan& plan, std::shared_ptr<const Claims> claims, bool guard);
[[nodiscard]] inline Tpg parked_fleet(const Plan& plan, bool guard) {
  return parked_fleet(plan, std::make_shared<Claims>(plan.layout, largest_radius_m(plan)), guard);
}
}  // namespace ktpg
