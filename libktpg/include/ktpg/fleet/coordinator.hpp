#pragma once
#include <memory>
#include <span>
#include <vector>

#include "ktpg/fleet/messages.hpp"
#include "ktpg/fleet/options.hpp"
#include "ktpg/fleet/status.hpp"

namespace ktpg {
/// The fleet's state machine: reports and time in, commands out. It reads no clock. Use it from one thread.
///
/// At each instant, observe() the new reports in robot order, call step(), and send the commands that it names.
/// Call step() again at next_due(), and after any operation. To survive a crash, store save() whenever revision()
/// has changed, before acknowledging an operation and before sending a command.
class Coordinator {
 public:
  /// Starts `plan`, which may have no robots, at time zero as generation 1. Throws InputError if it cannot be run.
  Coordinator(const Plan& plan, const Options& options);
  /// Carries on from `state`, with a higher generation than any before. Until a robot echoes that generation, it
  /// keeps all the space that the saved order could have granted it. Throws InputError if `state` is inconsistent.
  Coordinator(std::shared_ptr<const Layout> layout, const FleetState& state, const Options& options,
              std::uint32_t generation, Micros now);
  Coordinator(Coordinator&&) noexcept;
  Coordinator& operator=(Coordinator&&) noexcept;
  ~Coordinator();

  /// A repeated or outdated report changes nothing.
  void observe(RobotId robot, const Report& report, Micros now);
  /// Whether the link to the robot is down. A silent robot keeps its authority and gets no more.
  void set_silent(RobotId robot, bool silent, Micros now);
  /// The robots whose command() changed. Valid until the next call.
  std::span<const RobotId> step(Micros now);
  [[nodiscard]] const Command& command(RobotId robot) const;
  /// kNever once only a report or an operation can change anything.
  [[nodiscard]] Micros next_due() const;

  // Operations. Each throws InputError, and changes nothing, if it cannot be accepted.

  /// Appends each route to that of the robot of the same name, which must end where the new one starts and have no
  /// goals queued. Unknown names are added. Idle robots in the way are moved aside. `plan` is on layout().
  TaskId submit(const Plan& plan);
  /// Queued behind the robot's other work. Done once the robot has stood on `place` for `dwell_s`.
  TaskId go_to(RobotId robot, PlaceId place, double dwell_s = 0);
  /// Recalls the robot's authority: it brakes to the nearest waypoint. Not a safety-rated stop.
  void hold(RobotId robot);
  void resume(RobotId robot);
  /// Drops the robot's work. It stops at its authority, or moves on as far as it must to let the others finish.
  void cancel(RobotId robot);
  /// No robot is granted a move on which its footprint touches `place`; those that can still stop short of it do.
  void block(PlaceId place);
  void unblock(PlaceId place);
  /// The name of a removed robot gets its old id back. `place` must be free of every other robot's authority.
  /// A misplaced robot may be added on a place where it was found: it loses its work, and its space is never free.
  RobotId add_robot(const std::string& name, const RobotSpec& spec, PlaceId place, std::optional<double> heading_rad);
  /// Frees all of the robot's space, so it must be off the floor. Refused while it is driving.
  void remove_robot(RobotId robot);
  /// Replaces the robot's limits, radius and vehicle type in the first step() in which that is safe. If the routes do
  /// not fit the new spec, they are planned again, unless a submitted plan prescribes them. Until then the robot is
  /// kMisconfigured, and no robot is granted authority.
  void set_spec(RobotId robot, const RobotSpec& spec);

  // Verification, for a saved state that may be older than what the robots have done, as a backup is.

  /// Call it before the first step(). It recalls all authority, and grants none until end_verification().
  /// `sequence_offset`, below 2^30, must be random: the generation may have been used before, and a report from that
  /// time must not pass for an answer.
  void begin_verification(std::uint32_t sequence_offset);
  /// The first robot that has not yet answered while standing on a waypoint that the saved state allows.
  [[nodiscard]] std::optional<RobotId> find_unverified_robot() const;
  /// Throws InputError while there is an unverified robot.
  void end_verification();

  // Inspection.

  [[nodiscard]] const std::shared_ptr<const Layout>& layout() const;
  [[nodiscard]] std::size_t robot_count() const;  ///< Removed ones included.
  [[nodiscard]] std::optional<RobotId> find_robot(std::string_view name) const;
  /// Unlike find_robot(), true for a removed robot too.
  [[nodiscard]] bool was_ever_added(std::string_view name) const;
  [[nodiscard]] RobotStatus status(RobotId robot) const;
  /// Whether the robot has a route left to drive or a goal that it is not on. False while it is idle or dwelling.
  [[nodiscard]] bool has_travel_pending(RobotId robot) const;
  /// `robot`, the one that it waits for, and so on to the cause.
  [[nodiscard]] std::vector<RobotId> why(RobotId robot) const;
  /// From the last waypoint reported to the end.
  [[nodiscard]] std::vector<PlaceId> route(RobotId robot) const;
  /// When each robot should reach the end of its route; infinite behind a robot that cannot go on by itself.
  /// Takes time in proportion to all the routes.
  [[nodiscard]] std::vector<double> arrival_estimates_s() const;
  [[nodiscard]] std::vector<PlaceId> blocked() const;
  /// Whether the task is neither done nor cancelled.
  [[nodiscard]] bool is_open(TaskId task) const;
  /// Whether every route has been driven and every task is closed.
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] PlanningCounts counts() const;
  /// Those since the last call.
  [[nodiscard]] std::vector<Event> take_events();

  /// Changes with the work, the routes or the order, and not with the robots' progress.
  [[nodiscard]] std::uint64_t revision() const;
  [[nodiscard]] FleetState save() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};
}  // namespace ktpg
