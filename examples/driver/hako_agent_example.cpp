// A minimal driver, for a robot that takes one move at a time. Choose it with `driver = "example"`.
//
// A timer stands in for the robot: arming it is "drive to the next waypoint and stop", and its descriptor becoming
// readable is "I am there". A real driver has a socket or a serial port in its place.
#include <sys/timerfd.h>

#include <algorithm>

#include "agents/driver.hpp"
#include "agents/posix.hpp"
#include "ktpg/motion/move.hpp"

namespace {
class ExampleDriver final : public hakofleet::Driver {
 public:
  ExampleDriver(const hakofleet::Assignment& robot, hakofleet::Host& host)
      : limits_(robot.limits), link_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
    host.watch(link_.get());
    // A real driver asks its robot where it is. The planner then finds the waypoint from the place.
    report_ = {.waypoint = ktpg::kNone, .authority = ktpg::kNone, .place = robot.place, .position = robot.position};
  }

  void advance(ktpg::Micros now) override {
    std::uint64_t expirations = 0;
    if (read(link_.get(), &expirations, sizeof expirations) < 0) return;
    ++report_.waypoint;
    report_.place = target_->place;
    report_.position = target_->position;
    report_.arrived_s = ktpg::to_seconds(now);
    has_news_ = true;
    target_.reset();
    drive_on();
  }

  void apply(const ktpg::Command& command) override {
    has_news_ = has_news_ || command.generation != report_.generation;
    report_.generation = command.generation;
    report_.sequence = command.sequence;
    report_.route_revision = command.route_revision;
    // A recall is answered with the authority that the robot keeps: a move under way is finished.
    has_news_ = has_news_ || command.recall != 0;
    if (command.recall != 0 && report_.waypoint != ktpg::kNone) report_.authority = nearest_stop();
    if (command.count == 0) return;

    // After a start it knows only its place, and looks for that among the waypoints.
    for (std::uint32_t number = command.first; report_.waypoint == ktpg::kNone; ++number) {
      if (number > command.authority) return;
      if (command.waypoints.at(number - command.first).place == report_.place) report_.waypoint = number;
    }
    report_.authority = std::max(command.authority, nearest_stop());
    command_ = command;
    drive_on();
  }

  std::optional<ktpg::Report> take_report() override {
    return std::exchange(has_news_, false) ? std::optional(report_) : std::nullopt;
  }

 private:
  [[nodiscard]] ktpg::WaypointNumber nearest_stop() const { return report_.waypoint + (target_ ? 1 : 0); }

  void drive_on() {
    if (target_ || report_.waypoint >= report_.authority) return;
    target_ = command_.waypoints.at(report_.waypoint + 1 - command_.first);
    const double length_m = distance(report_.position, target_->position);
    const ktpg::Micros drive_us = ktpg::to_micros(fastest_time(limits_, {length_m, target_->lane_speed_mps, 0, 0}));
    const itimerspec arrival{.it_value = {drive_us / 1'000'000, drive_us % 1'000'000 * 1000}};
    timerfd_settime(link_.get(), 0, &arrival, nullptr);
  }

  ktpg::Limits limits_;
  hakofleet::FileDescriptor link_;
  ktpg::Command command_;
  ktpg::Report report_;
  std::optional<ktpg::Waypoint> target_;
  bool has_news_ = true;
};
}  // namespace

int main(int argc, char** argv) {
  return hakofleet::run_agent(argc, argv, "example", [](const auto& robot, auto& host, ktpg::Micros /*now*/) {
    return std::make_unique<ExampleDriver>(robot, host);
  });
}
