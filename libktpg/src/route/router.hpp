#pragma once
#include "ktpg/model/random.hpp"
#include "route/search.hpp"

namespace ktpg {
/// Who, or what, keeps a robot from its goal.
struct Obstacle {
  RobotId robot = kNone;
  PlaceId place = kNone;
};

/// Changes orders and routes by one means: lifting robots out of a timetable and putting them back by a search.
/// The timetable is free of conflicts after every public call, so the work can stop at any time.
class Router {
 public:
  Router(std::uint64_t seed, std::size_t estimate_bytes) : search_(timetable_, estimate_bytes), random_(seed, kNone) {}

  [[nodiscard]] Timetable& timetable() { return timetable_; }

  /// Lowers the sum of arrival times by large-neighbourhood search, and undoes detours, for about `work` steps.
  void improve(std::uint64_t work);

  /// Routes a robot to its target, sending movable robots out of its way.
  [[nodiscard]] std::optional<Obstacle> route_to_target(RobotId robot);
  /// Ends a robot's route on the nearest place where it is in nobody's way, other than those marked.
  [[nodiscard]] bool park(RobotId robot, const std::vector<bool>& no_parking);
  /// Adds a robot that stands where others have yet to pass: they wait for it to leave.
  [[nodiscard]] bool admit(RobotId robot, Traveller traveller);

  /// Routes a fleet that stands on its starts, by the given routes where it can. Returns a robot that found no way
  /// within a bounded search, in which case the timetable is of no further use.
  [[nodiscard]] std::optional<RobotId> route_all();
  /// Whether any lanes lead to its target.
  [[nodiscard]] bool has_lone_way(RobotId robot);

 private:
  struct Saved {
    RobotId robot;
    std::vector<Stop> stops;
  };

  /// Cuts the robot's route back to its frozen moves. It holds its place just long enough to get away.
  void withdraw(RobotId robot, Millis grace = 0);
  [[nodiscard]] Millis getaway(RobotId robot, Millis grace) const;
  void replace(RobotId robot, std::vector<Stop> stops);
  /// Gives the robot a new way, if there is one.
  [[nodiscard]] bool reinsert(RobotId robot, const Request& request);
  void roll_back(std::span<Saved> saved);

  /// Returns false if nothing is left to gain.
  bool run_round(std::span<const RobotId> robots, std::uint64_t end);
  void add_holders(PlaceId place, double radius_m, Millis from, Millis to, std::size_t size);
  void gather_detour_group(RobotId robot, std::size_t size);
  void add_rivals(RobotId robot, std::size_t size);
  void gather_group(RobotId victim, std::size_t size);
  [[nodiscard]] std::optional<std::vector<Stop>> find_again(RobotId robot, std::span<const Stop> old,
                                                            std::int64_t loss);
  /// Returns the time gained.
  std::int64_t try_group(bool undo_detour);
  [[nodiscard]] std::size_t pick_group_size();

  [[nodiscard]] bool make_way(RobotId robot, Request request, std::vector<bool> kept_clear, int depth,
                              Obstacle& obstacle);
  [[nodiscard]] bool dodge(RobotId robot, const Request& request, std::span<const Stop> way, RobotId other,
                           const std::vector<bool>& kept_clear);
  [[nodiscard]] std::vector<Stop> ghost_route(RobotId robot, Request request);
  [[nodiscard]] std::vector<RobotId> evictees(RobotId robot, unsigned failures, Millis grace);

  Timetable timetable_;
  Search search_;
  Random random_;
  std::vector<Millis> lone_arrival_;
  std::vector<Saved> group_;
  /// For each size of group, the recent gain and work.
  struct Yield {
    double gain = 1;
    double work = 1;
  };
  std::array<Yield, 6> yields_;
};
}  // namespace ktpg
