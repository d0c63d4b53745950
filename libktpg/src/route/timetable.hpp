#pragma once
#include "graph/closure.hpp"
#include "graph/tpg.hpp"

namespace ktpg {
/// Milliseconds after the snapshot. Whole numbers keep "before" and "after" exact.
using Millis = std::int32_t;
inline constexpr Millis kForever = Millis{1} << 30;
/// Stands for "until somebody does something": the wait for a held robot or a blocked place.
inline constexpr Millis kLongWait = 3'600'000;
constexpr Millis to_millis(double seconds) { return static_cast<Millis>(std::clamp(seconds * 1000 + 0.5, -1e9, 1e9)); }

/// A waypoint, and the move into it, at Pace's times.
struct Stop {
  PlaceId place = kNone;
  Millis turn = 0;  ///< Before the move.
  Millis lead = 0;
  Millis drive = 0;
  Millis claim = -kForever;
  Millis arrive = 0;
  friend bool operator==(const Stop&, const Stop&) = default;
};
/// From the route's last reported waypoint on, without times.
[[nodiscard]] std::vector<Stop> stops_of(const Route& route);

struct Traveller {
  Limits limits;
  double radius_m = 0;
  VehicleMask vehicle = kAnyVehicle;
  Point facing;      ///< These two are at the first stop,
  double run_m = 0;  ///< whose `arrive` is when it can go on.
  WaypointNumber first = 0;
  std::vector<Stop> stops;
  std::uint32_t granted = 0;  ///< Moves that are no longer up to any order.
  std::uint32_t frozen = 0;   ///< Those, and the ones that may be granted while the planning runs.
  PlaceId target = kNone;     ///< kNone: it may park anywhere.
  bool free_route = false;
  bool movable = false;     ///< Whether it may be sent out of another's way.
  std::vector<Stop> given;  ///< The route that it should get back, if it is on a detour.

  [[nodiscard]] bool has_choices() const { return frozen + 1 < stops.size(); }
  [[nodiscard]] Millis arrival() const { return stops.back().arrive; }
  /// How long it waits before the move into stop `index`.
  [[nodiscard]] Millis wait(std::size_t index) const {
    return stops[index].arrive - stops[index].drive - stops[index].turn - stops[index - 1].arrive;
  }
};

/// The fleet at one instant, as a value that another thread can plan on.
struct Snapshot {
  std::shared_ptr<const Claims> claims;
  bool guard = true;
  std::vector<Traveller> travellers;
  std::vector<RobotId> order;
  std::vector<Closure> closures;  ///< Sorted by resource.
  Millis lag = -kForever;         ///< How long the robots go on before a proposal is adopted.
  double allowance_s = 0;
};

/// Who holds each resource when. Robots are lifted out of it and put back, and the times then give a new order.
class Timetable {
 public:
  struct Hold {
    Millis start;
    Millis end;
    RobotId robot;
  };

  /// With every move as early as the snapshot's order allows.
  void load(Snapshot snapshot);
  [[nodiscard]] Routing routing() const;

  struct Timing {
    Millis pause = 0;  ///< No unfrozen move starts before.
    /// Puts each move off for as long as no robot finishes later, which opens gaps for others.
    bool spread = false;
    /// How far a robot that is put back may push the next one's claim. The order stays sound, as every arrival still
    /// follows the release that it needs; the next retiming shows what the push cost.
    Millis give = 0;
  };
  /// Keeps the order, and makes every move as early as it can be.
  void retime(const Timing& timing);

  /// Ends every route where it would wait for a robot that has stopped for good, so that neither those robots nor
  /// the places that they would pass are in anybody's way. Does nothing if a route that must be kept is among them.
  void cut_at_long_waits();

  /// Removes all of the robot's holds.
  void lift(RobotId robot);
  /// Adds the holds of its stops; that of the last ends at `until`.
  void place(RobotId robot, Millis until = kForever);

  [[nodiscard]] const std::shared_ptr<const Claims>& claims() const { return snapshot_.claims; }
  [[nodiscard]] const Layout& layout() const { return snapshot_.claims->layout(); }
  [[nodiscard]] bool guard() const { return snapshot_.guard; }
  [[nodiscard]] RobotId size() const { return static_cast<RobotId>(snapshot_.travellers.size()); }
  [[nodiscard]] Traveller& operator[](RobotId robot) { return snapshot_.travellers[robot]; }
  [[nodiscard]] const Traveller& operator[](RobotId robot) const { return snapshot_.travellers[robot]; }
  [[nodiscard]] std::span<const Hold> holds(Resource resource) const { return lines_[resource]; }
  /// The holds on `resource` that end after `time`.
  [[nodiscard]] std::span<const Hold> holds_after(Resource resource, Millis time) const {
    const auto& line = lines_[resource];
    return {std::ranges::partition_point(line, [&](const Hold& hold) { return hold.end <= time; }), line.end()};
  }
  /// Calls visit(hold) for those of them that are not hidden, in order, for as long as it returns true.
  template <typename Visitor>
  void for_each_visible(Resource resource, Millis time, const Visitor& visit) const {
    for (Hold hold : holds_after(resource, time)) {
      hold.end = std::min(hold.end, hidden_after_[hold.robot]);
      if (hold.end > std::max(hold.start, time) && !visit(hold)) return;
    }
  }
  /// Keeps what the robot holds after `time` from searches: far cheaper than lifting it, for a search that may fail.
  void hide(RobotId robot, Millis time) { hidden_after_[robot] = time; }
  /// When a robot of `radius_m` may first claim it for a move that is not yet granted.
  [[nodiscard]] Millis opens(Resource resource, double radius_m) const {
    return blocked_[resource] && find_closure(snapshot_.closures, resource, radius_m) != nullptr ? kLongWait : 0;
  }
  /// The robot that ends its route there, or near enough to be in the way; else kNone.
  [[nodiscard]] RobotId parked_at(PlaceId place, double radius_m) const;

  /// Counts steps of roughly equal cost, so that budgets do not depend on the machine.
  void spend(std::size_t steps) { work_ += steps; }
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  [[nodiscard]] std::vector<RobotId> order_by_time() const;
  void make_early(Millis pause);
  void make_late();
  void freeze();
  void refill();
  void add(Resource resource, Hold hold);
  /// Calls visit(resource, start, end) for what the robot holds for stop `index`.
  template <typename Visitor>
  void for_each_hold(const Traveller& traveller, std::size_t index, Millis until, const Visitor& visit) const;

  Snapshot snapshot_;
  std::vector<std::vector<Hold>> lines_;
  std::vector<bool> blocked_;  ///< Whether the resource has any closure.
  std::vector<Millis> hidden_after_;
  std::vector<Gate> neighbours_;  ///< Scratch: for each resource, the robot and the stop last seen to use it.
  Millis give_ = 0;
  std::uint64_t work_ = 0;
};
}  // namespace ktpg
