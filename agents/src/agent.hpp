#pragma once
#include <chrono>

#include "agents/doorbell.hpp"
#include "agents/pdu.hpp"
#include "descriptor_watch.hpp"
#include "service_manager.hpp"

namespace hakofleet {
/// Carries one robot's commands from the region to its driver and its reports back, for as many masters as come.
class Agent final : public Host {
 public:
  Agent(std::string robot, std::string_view driver_name, DriverFactory make_driver, Doorbell& bell);

  /// Returns on a stop signal, or with the name of the driver if the robot's is not ours.
  std::optional<std::string> run();

  void wake() noexcept override;
  void watch(int descriptor) override;
  void warn(std::string_view text) const override;

 private:
  struct Link;

  void serve(Link& link);
  void take_setup(Link& link, ktpg::Micros now);
  /// Returns when it next needs to be called.
  ktpg::Micros exchange(Link& link, ktpg::Micros now);
  /// Whether `outbox_` changed.
  bool drive(ktpg::Micros now, const ktpg::Command* command);
  void note_arrival(const ktpg::Report& report);
  void drive_detached();

  std::string robot_;
  std::string_view driver_name_;
  DriverFactory make_driver_;
  Doorbell& bell_;
  ServiceManager manager_;
  std::atomic<bool> woken_ = false;
  std::optional<std::string> other_driver_;
  std::optional<DescriptorWatch> descriptors_;
  std::unique_ptr<Driver> driver_;
  ktpg::Limits limits_;  ///< These two are what `driver_` was made with.
  double radius_m_ = 0;
  CommandPdu inbox_;
  ReportPdu outbox_;
  std::vector<Arrival> arrivals_;
  ktpg::WaypointNumber authority_ = 0;
  double released_s_ = 0;  ///< When it was last let go on from the end of its authority.
  double latency_s_ = -1;
  ktpg::Micros driver_us_ = 0;  ///< The latest time that the driver has seen.
  /// Under the wall clock, the monotonic time of fleet time zero.
  std::optional<std::chrono::steady_clock::time_point> origin_;
};
}  // namespace hakofleet
