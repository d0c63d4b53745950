#include "agent.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/attach_retries.hpp"
#include "agents/log_line.hpp"

namespace hakofleet {
namespace {
using std::chrono::microseconds;
using std::chrono::steady_clock;
}  // namespace

/// One attachment to a region.
struct Agent::Link {
  Link(const std::string& robot, const std::filesystem::path& run_dir, Doorbell& bell)
      : asset({.name = agent_asset(robot), .run_dir = run_dir, .hold_when_dead = true}),
        wire(bell, asset),
        reports(asset.create_channel(channel_of<ReportPdu>(robot))),
        commands(asset.create_channel(channel_of<CommandPdu>(robot))),
        setups(asset.create_channel(channel_of<SetupPdu>(robot))) {
    asset.watch(commands);
    asset.watch(setups);
  }

  hako::Asset asset;
  Doorbell::Wire wire;
  hako::Channel reports;
  hako::Channel commands;
  hako::Channel setups;
  bool enrolled = false;  ///< Whether this region's planner has said that the robot is in the fleet.
  bool introduced = false;
};

Agent::Agent(std::string robot, std::string_view driver_name, DriverFactory make_driver, Doorbell& bell)
    : robot_(std::move(robot)), driver_name_(driver_name), make_driver_(std::move(make_driver)), bell_(bell) {}

void Agent::wake() noexcept {
  woken_.store(true);
  bell_.ring();
}

void Agent::watch(int descriptor) {
  if (!descriptors_) descriptors_.emplace([this] { wake(); });
  descriptors_->add(descriptor);
}

void Agent::warn(std::string_view text) const { log_line(kWarningPriority, fmt::format("robot {}: {}", robot_, text)); }

std::optional<std::string> Agent::run() {
  for (AttachRetries retries; !stop_requested() && !other_driver_;) {
    try {
      Link link(robot_, run_dir, bell_);
      retries.succeeded();
      serve(link);
    } catch (const hako::Error& error) {
      retries.wait_out(error, [this](const std::string& text) { warn(text); });
      drive_detached();
      manager_.tend();
    }
  }
  if (stop_requested()) manager_.announce_stop();
  return other_driver_;
}

void Agent::serve(Link& link) {
  origin_.reset();
  for (ktpg::Micros due = ktpg::kNever; !stop_requested() && !other_driver_;) {
    const hako::Wake wake = link.asset.wait_until(due, manager_.tend());
    if (wake == hako::Wake::kClosed) break;
    if (wake != hako::Wake::kDue && wake != hako::Wake::kChanged && wake != hako::Wake::kInterrupted) continue;
    const ktpg::Micros now = link.asset.now();
    if (link.asset.clock() == hako::Clock::kWall) origin_ = steady_clock::now() - microseconds(now);
    if (link.setups.dirty()) take_setup(link, now);
    due = link.enrolled ? exchange(link, now) : ktpg::kNever;
  }
  // The next region has no setup for a removed robot, whose driver would otherwise keep running.
  if (!stop_requested() && link.setups.dirty()) take_setup(link, link.asset.now());
  if (driver_) driver_->attach(nullptr);
}

void Agent::take_setup(Link& link, ktpg::Micros now) {
  SetupPdu setup;
  if (!receive(link.setups, setup)) {
    warn("its setup is damaged, or comes from a planner of another release, and is ignored");
    return;
  }
  link.enrolled = setup.seal.enrolment != 0;
  if (link.enrolled && driver_in(setup) != driver_name_) {
    other_driver_ = driver_in(setup);
    link.enrolled = false;
  }
  const bool is_same_enrolment = setup.seal.enrolment == outbox_.seal.enrolment;
  const bool is_same_spec = setup.limits == limits_ && setup.radius_m == radius_m_;
  if (is_same_enrolment && (is_same_spec || !link.enrolled)) return;
  // A driver brakes by the limits that it was made with, so new ones take a new driver.
  driver_.reset();
  if (!is_same_enrolment) outbox_ = {.seal = {.enrolment = setup.seal.enrolment}};
  if (!link.enrolled) return;
  limits_ = setup.limits;
  radius_m_ = setup.radius_m;
  driver_ = make_driver_(assignment_in(setup, robot_), *this, now);
  driver_us_ = driver_->resumes_at();
  authority_ = 0;
  link.introduced = false;
}

ktpg::Micros Agent::exchange(Link& link, ktpg::Micros now) {
  // After a crash, fleet time resumes from the journal's, which may be a moment behind what the robot has seen.
  if (now < driver_us_) return driver_us_;
  if (!link.introduced) driver_->attach(&link.asset);
  bool commanded = !link.introduced || link.commands.dirty();
  if (commanded && !receive(link.commands, inbox_)) {
    if (link.introduced) warn("a command is damaged, or comes from a planner of another release, and is ignored");
    commanded = false;
  }
  commanded = commanded && inbox_.seal.enrolment == outbox_.seal.enrolment;
  if (commanded && link.introduced && inbox_.prompted_s >= 0) {
    latency_s_ = std::max(latency_s_, ktpg::to_seconds(link.asset.now()) - inbox_.prompted_s);
  }
  if (drive(now, commanded ? &inbox_.command : nullptr) || !link.introduced) send(link.reports, outbox_);
  link.introduced = true;
  return woken_.load() ? now : driver_->next_due();
}

bool Agent::drive(ktpg::Micros now, const ktpg::Command* command) {
  driver_us_ = now;
  woken_.store(false);
  driver_->advance(now);
  if (command != nullptr) {
    driver_->apply(*command);
    if (command->count != 0) {
      if (authority_ <= outbox_.report.waypoint) released_s_ = ktpg::to_seconds(now);
      authority_ = command->authority;
    }
  }
  const std::optional<ktpg::Report> report = driver_->take_report();
  if (descriptors_) descriptors_->rearm();

  arrivals_.clear();
  if (!driver_->take_arrivals(arrivals_) && report) note_arrival(*report);
  for (const Arrival& arrival : arrivals_) {
    if (outbox_.arrival_count == outbox_.arrivals.size()) {
      std::shift_left(outbox_.arrivals.begin(), outbox_.arrivals.end(), 1);
      --outbox_.arrival_count;
    }
    outbox_.arrivals[outbox_.arrival_count++] = arrival;
  }
  if (report) {
    outbox_.report = *report;
    outbox_.latency_s = std::exchange(latency_s_, -1);
    // The process id keeps a restarted agent's first report from looking like its predecessor's.
    outbox_.reports = outbox_.reports != 0 ? outbox_.reports + 1 : static_cast<std::uint64_t>(::getpid()) << 40U;
  }
  const std::uint32_t connected = driver_->is_connected() ? 1 : 0;
  return std::exchange(outbox_.connected, connected) != connected || report.has_value();
}

void Agent::note_arrival(const ktpg::Report& report) {
  if (report.place == ktpg::kNone || (outbox_.reports != 0 && report.place == outbox_.report.place)) return;
  const double set_out_s = std::min(std::max(outbox_.report.arrived_s, released_s_), report.arrived_s);
  arrivals_.push_back({report.place, static_cast<float>(report.speed_mps), set_out_s, report.arrived_s});
}

void Agent::drive_detached() {
  if (!driver_ || !origin_) return;
  const ktpg::Micros now = duration_cast<microseconds>(steady_clock::now() - *origin_).count();
  if (now >= driver_us_) drive(now, nullptr);
}
}  // namespace hakofleet
