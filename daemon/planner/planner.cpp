#include "daemon/planner/planner.hpp"

#include <spdlog/spdlog.h>

#include "agents/turn_file.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
/// Each wakes a process. A robot that waits for another must not wait for hundreds of those as well.
constexpr std::size_t kCommandsPerTurn = 8;

/// A driver's mistake must not reach the coordinator as an index or a number that it cannot use.
ktpg::Report made_safe(ktpg::Report report, const ktpg::Layout& layout) {
  if (report.place >= layout.place_count()) report.place = ktpg::kNone;
  if (report.condition > ktpg::Condition::kManual) report.condition = ktpg::Condition::kFault;
  return report;
}

bool is_finite(const ktpg::Report& report) {
  return std::isfinite(report.speed_mps + report.arrived_s + report.position.x + report.position.y);
}
}  // namespace

Planner::Planner(const ServiceSettings& settings, Journal& journal, hako::Asset& asset)
    : settings_(settings),
      journal_(journal),
      asset_(asset),
      inspector_(settings.config.service.run_directory),
      fleet_(journal, settings, asset.now()),
      history_(journal, settings.first_plan.layout->place_count()),
      vacancies_(settings.first_plan.layout->place_count()) {
  if (!settings_.is_job) add_configured_robots();
  catch_up_with_fleet(now());
}

void Planner::add_configured_robots() {
  for (const ktpg::RobotPlan& robot : settings_.first_plan.robots) {
    if (fleet_.coordinator().was_ever_added(robot.name)) continue;
    try {
      fleet_.operate({}, now(), [&] {
        require_room({&robot, 1});
        fleet_.coordinator().add_robot(robot.name, robot.spec, robot.visits.front().place, robot.heading_rad);
        fleet_.enrol(robot);
        return 0;
      });
    } catch (const std::runtime_error& error) {
      spdlog::error("robot {} of the configuration was not added: {}; use 'hako-fleet add'", robot.name, error.what());
    }
  }
}

void Planner::require_room(std::span<const ktpg::RobotPlan> robots) const {
  auto robot_count = std::ranges::count(fleet_.stored().state.robots, false, &ktpg::SavedRobot::removed);
  for (const ktpg::RobotPlan& robot : robots) robot_count += fleet_.coordinator().find_robot(robot.name) ? 0 : 1;
  const std::uint32_t max_robots = settings_.config.service.max_robots;
  if (robot_count <= max_robots) return;
  throw ktpg::InputError(
      fmt::format("that would make {} robots and the service has room for {}; raise service.max_robots and restart it",
                  robot_count, max_robots));
}

void Planner::run() {
  start_world();
  std::unique_lock lock(mutex_);
  log_stop_alarm();
  while (!stop_requested()) {
    const ktpg::Micros due = next_due();
    lock.unlock();
    const hako::Wake wake = asset_.wait_until(due);
    lock.lock();
    if (wake == hako::Wake::kClosed) break;
    log_stop_alarm();
    // Any other wake may come in the middle of the robots' turn, which a repeatable run must not see.
    if (wake == hako::Wake::kDue || wake == hako::Wake::kChanged) take_turn(now());
  }
  history_.flush(now());
  if (!settings_.is_job || !stop_requested()) return;
  // A private run leaves no file in its run directory.
  fleet_.remove_marker();
  for (const ktpg::RobotId robot : watched_robots_) write_turn_file(settings_.config.service.run_directory, robot, {});
}

void Planner::start_world() {
  // Virtual time would run away from an agent that is still starting, and a run's cost would include the start.
  const bool waits = settings_.is_job || asset_.clock() == hako::Clock::kVirtual;
  for (int round = 1; waits && !asset_.ever_started() && !stop_requested(); ++round) {
    const std::optional<std::string> absent = absent_agent();
    if (!absent) break;
    if (round == 1000) spdlog::warn("time has not started: the agent '{}' is missing", *absent);
    if (asset_.wait_for_state(hako::State::kRunning, std::chrono::milliseconds(10)) == hako::Wake::kClosed) return;
  }
  if (!asset_.ever_started() && !stop_requested()) asset_.command(hako::Command::kStart);
}

std::optional<std::string> Planner::absent_agent() {
  const std::vector<hako::AssetInfo> assets = inspector_.assets();
  const std::lock_guard lock(mutex_);
  catch_up_with_fleet(now());  // An operation may have removed the robot whose agent is missing.
  const std::vector<const hako::AssetInfo*> agents = agents_among(assets);
  for (std::size_t robot = 0; robot < links_.size(); ++robot) {
    if (agents[robot] == nullptr && links_[robot].enrolment != 0) return links_[robot].asset;
  }
  return std::nullopt;
}

ktpg::Micros Planner::next_due() const {
  if (step_wanted_) return now();
  return fleet_.storage_error().empty() ? fleet_.coordinator().next_due() : ktpg::kNever;
}

void Planner::request_step() {
  step_wanted_ = true;
  quiet_patrols_ = 0;
  asset_.interrupt();
}

void Planner::catch_up_with_fleet(ktpg::Micros now) {
  const bool reborn = std::exchange(incarnation_, fleet_.incarnation()) != fleet_.incarnation();
  if (std::exchange(stores_, fleet_.stores().count()) == fleet_.stores().count() && !reborn) return;
  const FleetRecord& stored = fleet_.stored();
  for (ktpg::RobotId robot = 0; robot < stored.state.robots.size(); ++robot) {
    const ktpg::SavedRobot& saved = stored.state.robots[robot];
    if (robot == links_.size()) links_.push_back({.asset = agent_asset(saved.name)});
    Link& link = links_[robot];
    const bool had_channels = link.channels.has_value();
    const bool enrolled_anew = link.enrolment != stored.enrolments[robot].token;
    if (enrolled_anew) {
      if (link.enrolment.value_or(0) != 0) history_.note_state(robot, ktpg::WorkState::kRemoved, now);
      if (!had_channels) open_channels(robot);
      publish_setup(robot);
    }
    if (had_channels && (reborn || enrolled_anew)) {
      link.reports_seen = 0;
      link.silent = false;
      read_report(robot, now);
      update_silence(robot, now);
    }
    note_travel_state(robot, now);
  }
}

void Planner::open_channels(ktpg::RobotId robot) {
  const std::vector<ktpg::SavedRobot>& robots = fleet_.stored().state.robots;
  const std::string& name = robots[robot].name;
  // The agent of a removed robot has to hear of that only if it has joined this region.
  if (robots[robot].removed && !asset_.find_channel(name, SetupPdu::kChannel)) return;
  // The region has eight channels for each asset, and a robot takes three.
  const std::size_t max_linked_count = 2 * (std::size_t{settings_.config.service.max_robots} + kOtherAssets);
  if (watched_robots_.size() >= max_linked_count) {
    history_.flush(now());
    throw RegionExhausted();
  }
  links_[robot].channels =
      Channels{asset_.create_channel(channel_of<ReportPdu>(name)), asset_.create_channel(channel_of<CommandPdu>(name)),
               asset_.create_channel(channel_of<SetupPdu>(name))};
  asset_.watch(links_[robot].channels->reports);
  watched_robots_.push_back(robot);
}

void Planner::note_travel_state(ktpg::RobotId robot, ktpg::Micros now) {
  const ktpg::Coordinator& coordinator = fleet_.coordinator();
  if (links_[robot].enrolment == 0) return history_.note_state(robot, ktpg::WorkState::kRemoved, now);
  const ktpg::WorkState state =
      coordinator.has_travel_pending(robot) ? ktpg::WorkState::kWorking : ktpg::WorkState::kResting;
  if (!history_.is_transition(robot, state)) return;
  // Until the robot has reported, its route starts where the journal last had it.
  const bool is_located =
      links_[robot].reports_seen != 0 && coordinator.status(robot).activity != ktpg::Activity::kUnconfirmed;
  if (is_located) history_.note_state(robot, state, now);
}

void Planner::flush_arrivals(ktpg::RobotId robot) {
  if (robot < links_.size() && links_[robot].channels && incarnation_ == fleet_.incarnation())
    read_report(robot, now());
  history_.flush(now());
}

void Planner::publish_setup(ktpg::RobotId robot) {
  const ktpg::SavedRobot& saved = fleet_.stored().state.robots[robot];
  const Enrolment& enrolment = fleet_.stored().enrolments[robot];
  links_[robot].enrolment = enrolment.token;
  links_[robot].was_enrolled |= enrolment.token != 0;
  if (!links_[robot].channels) return;
  // The driver gets the configured values at once, even where the coordinator cannot apply them yet.
  const ktpg::RobotSpec spec = settings_.get_configured_spec(saved);
  SetupPdu setup = make_setup({.name = saved.name,
                               .robot = robot,
                               .enrolment = enrolment.token,
                               .limits = spec.limits,
                               .radius_m = spec.radius_m,
                               .place = enrolment.place,
                               .position = settings_.first_plan.layout->position(enrolment.place),
                               .heading_rad = enrolment.heading_rad,
                               .disturbances = settings_.config.disturbances,
                               .keep_trace = robot < settings_.traced_robots},
                              settings_.config.fleet.driver_of(saved.name, saved.spec.vehicle_type));
  if (!saved.removed && driver_in(setup) == kSimulatedDriver) {
    const ktpg::Layout& layout = *settings_.first_plan.layout;
    write_turn_file(settings_.config.service.run_directory, robot,
                    list_turn_constraints(layout, layout.vehicle_mask(spec.vehicle_type)));
  }
  send(links_[robot].channels->setups, setup);
}

void Planner::take_turn(ktpg::Micros now) {
  ++turn_;
  catch_up_with_fleet(now);
  for (const std::uint32_t watch : asset_.changed()) read_report(watched_robots_[watch], now);
  if (foreign_generation_ >= fleet_.stored().generation) {
    fleet_.outrank(foreign_generation_, now);
    catch_up_with_fleet(now);
  }
  if (fleet_.storage_error().empty()) try_end_verification();
  const bool wanted = std::exchange(step_wanted_, false);
  if (fleet_.storage_error().empty() && (wanted || fleet_.coordinator().next_due() <= now)) step(now);
  catch_up_with_fleet(now);
  history_.flush_if_due(now);
}

void Planner::read_report(ktpg::RobotId robot, ktpg::Micros now) {
  Link& link = links_[robot];
  ReportPdu pdu;
  const bool is_new = link.channels->reports.dirty();
  if (!receive(link.channels->reports, pdu) || !is_finite(pdu.report)) {
    if (is_new && std::has_single_bit(++counters_.bad_reports)) {
      spdlog::warn("a report of '{}' is damaged, or comes from another release, and is ignored", link.asset);
    }
    return;
  }
  if (pdu.seal.enrolment != link.enrolment || link.enrolment == 0) return;
  link.connected = pdu.connected != 0;
  link.attached = link.attached || is_new;
  update_silence(robot, now);
  history_.note(robot, std::span(pdu.arrivals).first(std::min<std::size_t>(pdu.arrival_count, pdu.arrivals.size())),
                now);
  if (pdu.reports == 0 || pdu.reports == link.reports_seen) return;

  if (std::exchange(link.reports_seen, pdu.reports) != 0) {
    if (pdu.report.place != link.report.place && link.report.place != ktpg::kNone)
      vacancies_[link.report.place] = {turn_, pdu.report.arrived_s};
    if (pdu.latency_s >= 0) counters_.authority_latency.add(pdu.latency_s);
  }
  link.report = made_safe(pdu.report, *settings_.first_plan.layout);
  link.reported_turn = turn_;
  const std::uint32_t generation = link.report.generation;
  if (generation >= fleet_.stored().generation && generation < ktpg::kNone / 2 &&
      std::pair(generation, link.report.sequence) > link.sent) {
    foreign_generation_ = std::max(foreign_generation_, generation);
    return;
  }
  fleet_.coordinator().observe(robot, link.report, now);
  note_travel_state(robot, now);
  ++counters_.reports;
  step_wanted_ = true;
}

void Planner::update_silence(ktpg::RobotId robot, ktpg::Micros now) {
  Link& link = links_[robot];
  const bool silent = !link.attached || !link.connected;
  // An operation may have removed the robot since the last turn.
  if (fleet_.stored().state.robots[robot].removed || std::exchange(link.silent, silent) == silent) return;
  fleet_.coordinator().set_silent(robot, silent, now);
  step_wanted_ = true;
}

void Planner::step(ktpg::Micros now) {
  ktpg::Coordinator& coordinator = fleet_.coordinator();
  const std::span<const ktpg::RobotId> stepped = timer_.step(coordinator, now);
  commanded_.assign(stepped.begin(), stepped.end());
  if (!fleet_.secure(now)) return;

  for (const ktpg::RobotId robot : commanded_) {
    const ktpg::Command& command = coordinator.command(robot);
    const double prompted_s = prompt_of(command, links_[robot].authority);
    if (prompted_s >= 0 || command.recall != 0) {
      send_command(robot, prompted_s, now);
    } else if (!std::exchange(links_[robot].owed, true)) {
      owed_.push_back(robot);
    }
  }
  // Under the virtual clock no report can come in meanwhile.
  std::size_t count = asset_.clock() == hako::Clock::kWall ? kCommandsPerTurn : owed_.size();
  for (; count > 0 && !owed_.empty(); --count, owed_.pop_front()) {
    if (links_[owed_.front()].owed) send_command(owed_.front(), -1, now);
  }
  step_wanted_ = !owed_.empty();
}

void Planner::send_command(ktpg::RobotId robot, double prompted_s, ktpg::Micros now) {
  Link& link = links_[robot];
  link.owed = false;
  if (!link.channels) return;
  outbox_.seal.enrolment = link.enrolment.value_or(0);
  outbox_.command = fleet_.coordinator().command(robot);
  outbox_.prompted_s = prompted_s;
  send(link.channels->commands, outbox_);
  link.authority = outbox_.command.authority;
  link.sent = {outbox_.command.generation, outbox_.command.sequence};
  link.commanded_us = now;
  ++counters_.commands;
}

double Planner::prompt_of(const ktpg::Command& command, ktpg::WaypointNumber old_authority) const {
  const ktpg::WaypointNumber end = std::min(command.authority + 1, command.first + command.count);
  for (ktpg::WaypointNumber number = std::max(old_authority, command.first) + 1; number < end; ++number) {
    const Vacancy& vacancy = vacancies_[command.waypoints[number - command.first].place];
    if (vacancy.turn == turn_) return vacancy.since_s;
  }
  return -1;
}

Journal::HistoryPage Planner::history(double from_s, double to_s, std::int64_t page) {
  if (page == 0) history_.flush(now());
  return journal_.history(from_s, to_s, page);
}
}  // namespace hakofleet
