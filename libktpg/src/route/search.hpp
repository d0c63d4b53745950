#pragma once
#include "route/estimates.hpp"
#include "route/lane_times.hpp"

namespace ktpg {
/// Where a robot is to go, from the end of its frozen moves.
struct Request {
  /// A route to keep, which starts with the robot's frozen stops. If empty, any route to `goal`.
  std::span<const Stop> route;
  PlaceId goal = kNone;                           ///< kNone: the nearest place where it can park for good,
  const std::vector<bool>* no_parking = nullptr;  ///< other than these,
  double min_distance_m = 0;                      ///< and this far away.
  Millis not_before = 0;
  Millis latest_arrival = kForever - 1;
  /// Drives through all that moves, and through movable robots at a price: shows who is in the way.
  bool ghost = false;
  double greed = 0.1;  ///< How much worse than the best a free route may be, as a share of its time.
  std::size_t max_labels = 2'000'000;
};

/// Safe-interval search (Phillips and Likhachev, 2011) with Pace's speeds and turns, on a fixed or a free route.
class Search {
 public:
  Search(Timetable& timetable, std::size_t estimate_bytes) : timetable_(timetable), estimates_(estimate_bytes) {}

  /// The robot's frozen stops and a new way on from them, if there is one.
  [[nodiscard]] std::optional<std::vector<Stop>> find(RobotId robot, const Request& request);
  /// When the last search's robot would have arrived if it were alone, roughly.
  [[nodiscard]] Millis lone_arrival() const { return lone_arrival_; }

 private:
  /// An arrival in one safe interval.
  struct Label {
    Stop stop;
    Millis deadline;      ///< The end of the interval: by then it must have reached the next place.
    Millis late_braking;  ///< Added to its parent's arrival, which turned out to be a stop.
    float run_m;
    std::uint32_t state;  ///< The index along a fixed route, or the lane that it came by.
    std::uint32_t parent;
    std::uint32_t sibling;  ///< The previous label of the same state.
    Millis standing;        ///< What orders labels of one state and interval; kForever once it is beaten.
  };
  /// A min-heap that keeps its least key aside: the label just added is mostly the next one taken.
  class Queue {
   public:
    [[nodiscard]] bool empty() const { return front_ == kEmpty && heap_.empty(); }
    void clear() {
      front_ = kEmpty;
      heap_.clear();
    }
    void push(std::uint64_t key);
    std::uint64_t pop();

   private:
    static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};
    std::uint64_t front_ = kEmpty;
    std::vector<std::uint64_t> heap_;
  };
  class FixedWays;
  template <bool kIsConstrained>
  class FreeWays;

  template <typename Ways>
  [[nodiscard]] std::uint32_t explore(const Traveller& traveller, const Request& request, const Ways& ways);
  template <typename Ways>
  void expand(const Traveller& traveller, const Request& request, Label& next, Millis to_go);
  [[nodiscard]] bool admit(Label& label);

  Timetable& timetable_;
  Estimates estimates_;
  LaneTimes lane_times_;
  std::vector<Label> labels_;
  std::vector<std::uint32_t> newest_;  ///< For each state, its newest label, if that label is of this search.
  Queue open_;                         ///< Priorities above label indices.
  Millis goal_free_ = 0;
  Millis lone_arrival_ = 0;
};
}  // namespace ktpg
