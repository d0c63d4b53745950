#pragma once
#include <algorithm>

#include "graph/routing.hpp"

namespace ktpg {
/// Logical time. A move takes none, so any number of moves can be inserted between two others.
using Tick = std::int64_t;
inline constexpr Tick kInfiniteTick = Tick{1} << 62;

struct ScheduledVertex {
  PlaceId vertex = kNone;
  Tick tick = -kInfiniteTick;  ///< Of the move into `vertex`.
};
using ScheduledRoute = std::vector<ScheduledVertex>;

/// Robots that each wait for the next in a plan's passing order. The last waits for the first, or has parked.
struct Deadlock {
  std::vector<RobotId> robots;
  std::vector<PlaceId> vertices;  ///< The vertex that each of `robots` waits to enter, or has parked on.
  bool is_cycle = true;
  Tick tick = 0;
};

/// A reservation table in logical time. Unlike a Timetable it may contain conflicts: reservations of two robots that
/// overlap on one resource.
class MoveSchedule {
 public:
  /// A closed interval.
  struct Reservation {
    Tick start;
    Tick end;
    RobotId robot;
    Resource resource;
    std::uint32_t release_index;  ///< The index in the robot's route at which it ends.
    Tick max_end = 0;             ///< Over this and all earlier reservations of `resource`, for binary search.
  };

  /// Schedules `plan` in its passing order. Each deadlock in that order becomes a conflict.
  MoveSchedule(const Claims& claims, const Plan& plan);

  [[nodiscard]] const Claims& get_claims() const { return claims_; }
  [[nodiscard]] const ScheduledRoute& get_route(RobotId robot) const { return routes_[robot]; }
  [[nodiscard]] const std::vector<Deadlock>& get_plan_deadlocks() const { return plan_deadlocks_; }
  void set_route(RobotId robot, ScheduledRoute route);

  /// Calls visit(reservation) for those of robots other than `robot` that overlap [start, end], by ascending start.
  template <typename Visitor>
  void for_each_overlap(Resource resource, RobotId robot, Tick start, Tick end, const Visitor& visit) const {
    const std::vector<Reservation>& reservations = reservations_by_resource_[resource];
    auto other = std::ranges::lower_bound(reservations, start, {}, &Reservation::max_end);
    for (; other != reservations.end() && other->start <= end; ++other) {
      if (other->robot != robot && other->end >= start) visit(*other);
    }
  }
  /// The first reservation of a robot other than `robot` that starts after `tick`, or null.
  [[nodiscard]] const Reservation* find_next_reservation(Resource resource, RobotId robot, Tick tick) const;
  /// The reservations of other robots that `robot` would overlap on `route`.
  [[nodiscard]] std::vector<Reservation> find_conflicts(RobotId robot, const ScheduledRoute& route) const;
  [[nodiscard]] std::vector<Reservation> find_conflicts(RobotId robot) const {
    return find_conflicts(robot, routes_[robot]);
  }
  /// All moves by ascending tick. Passes the replay check if there is no conflict.
  [[nodiscard]] Routing make_routing() const;

 private:
  template <typename Visitor>
  void for_each_reservation(RobotId robot, const ScheduledRoute& route, const Visitor& visit) const;
  void rebuild_reservations();
  /// The Type-2 edges into `index` of the route of `robot`, by the order of the reservations' starts.
  [[nodiscard]] std::vector<Gate> find_predecessors(RobotId robot, std::uint32_t index) const;
  void delay_moves_after_predecessors();

  const Claims& claims_;
  std::vector<double> radii_m_;
  std::vector<ScheduledRoute> routes_;
  std::vector<std::vector<Reservation>> reservations_by_resource_;  ///< Each sorted by start.
  std::vector<Deadlock> plan_deadlocks_;
};
}  // namespace ktpg
