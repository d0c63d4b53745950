#pragma once
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ktpg/fleet/messages.hpp"
#include "ktpg/model/robot_spec.hpp"
#include "ktpg/sim/robot.hpp"

namespace hako {
class Asset;
}

// How a kind of robot joins the fleet: implement Driver, and call run_agent from main. See docs/drivers.md.
namespace hakofleet {
/// A waypoint reached, for the fleet's history.
struct Arrival {
  ktpg::PlaceId place = ktpg::kNone;
  float speed_mps = 0;
  double set_out_s = 0;  ///< When the robot left the waypoint before.
  double arrived_s = 0;
};

/// Stands between one robot and the fleet. All members are called on the agent's main thread, and must not block.
///
/// Whenever something happens, the agent calls advance(), then apply() if there is a new command, and then the rest.
/// A driver outlives restarts of the planner and the master. If it throws, the agent logs the message and exits: with
/// code 2 for a ktpg::InputError, which asks not to be restarted, and otherwise with 1.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Catch up with the robot. `now` is fleet time, and never goes back.
  virtual void advance(ktpg::Micros now) = 0;
  /// Commands are snapshots: some may be skipped, and the newest comes again after a restart.
  virtual void apply(const ktpg::Command& command) = 0;
  /// A report, once, on each occasion that ktpg::Report lists. It is sent as soon as this returns.
  [[nodiscard]] virtual std::optional<ktpg::Report> take_report() = 0;
  /// When advance() is next needed even if nothing happens.
  [[nodiscard]] virtual ktpg::Micros next_due() const { return ktpg::kNever; }

  /// While false, the robot counts as silent: it keeps its authority, gets no more, and raises an alarm.
  [[nodiscard]] virtual bool is_connected() const { return true; }
  /// For a driver that knows when its robot sets out: appends the arrivals since the last call and returns true.
  /// Otherwise they are taken from the reports, and the robot is assumed to have left as soon as it might.
  virtual bool take_arrivals(std::vector<Arrival>& /*arrivals*/) { return false; }
  /// For a driver that remembers a fleet time from an earlier process: it is left alone until then.
  [[nodiscard]] virtual ktpg::Micros resumes_at() const { return 0; }
  /// For a driver whose robot is another asset: the agent's own, in each region that it joins, and null on leaving.
  /// A write to a channel that it watches has advance() called.
  virtual void attach(hako::Asset* /*asset*/) {}
};

/// What the fleet knows about the robot.
struct Assignment {
  std::string name;
  ktpg::RobotId robot = 0;
  /// Stays the same across restarts, and changes when the robot is removed and added again.
  std::uint64_t enrolment = 0;
  ktpg::Limits limits;
  double radius_m = 0;
  ktpg::PlaceId place = 0;  ///< Where it stood when it was added. It may have driven far since.
  ktpg::Point position;
  std::optional<double> heading_rad;
  ktpg::Disturbances disturbances;  ///< For simulated robots.
  bool keep_trace = false;          ///< Likewise: whether `hako-fleet run` will ask for every row.
};

[[nodiscard]] inline ktpg::RobotSetup robot_setup(const Assignment& assignment) {
  return {assignment.robot, assignment.limits, assignment.place, assignment.position, assignment.heading_rad};
}

/// The agent's services. It outlives the driver.
class Host {
 public:
  /// Has advance() called soon. Safe from any thread.
  virtual void wake() noexcept = 0;
  /// Has advance() called whenever `descriptor` is readable, until it is closed.
  virtual void watch(int descriptor) = 0;
  /// One line in the agent's log, behind the robot's name. Safe from any thread.
  virtual void warn(std::string_view text) const = 0;

  std::filesystem::path run_dir;      ///< For control::Client, which gives the layout.
  std::filesystem::path state_dir;    ///< Survives a reboot. It may not exist yet.
  std::filesystem::path config_file;  ///< The agent itself reads only those two from it. Empty if none was given.

 protected:
  ~Host() = default;
};

using DriverFactory = std::function<std::unique_ptr<Driver>(const Assignment&, Host&, ktpg::Micros now)>;

/// The whole of an agent program, which must be named `hako-agent-DRIVER`. Returns its exit code.
/// If the fleet's configuration gives the robot another driver, that driver's program replaces this one.
int run_agent(int argc, char** argv, std::string_view driver, const DriverFactory& make_driver);
}  // namespace hakofleet
