#pragma once
#include <deque>
#include <mutex>

#include "agents/doorbell.hpp"
#include "agents/pdu.hpp"
#include "daemon/planner/durable_fleet.hpp"
#include "daemon/planner/durations.hpp"
#include "daemon/planner/history.hpp"
#include "daemon/service/settings.hpp"
#include "hako/inspector.hpp"
#include "ktpg/fleet/replan_timer.hpp"

namespace hakofleet {
/// Since this planner started.
struct PlannerCounters {
  std::uint64_t reports = 0;
  std::uint64_t commands = 0;
  std::uint64_t bad_reports = 0;
  Durations replans;
  Durations authority_latency;  ///< From a robot's arrival until the next one's agent has the place that it left.
};

/// Too many of the region's channels belong to removed robots. Only a new region frees them.
class RegionExhausted : public std::runtime_error {
 public:
  RegionExhausted() : std::runtime_error("the channels of removed robots have filled the region") {}
};

/// Joins the fleet to the agents through the region. run() is for one thread; the others lock mutex() to use the rest.
class Planner {
 public:
  static constexpr std::uint64_t kPatrolsPerSecond = 5;
  /// Agents get two seconds to find a new region.
  static constexpr std::uint64_t kAttachCheckCount = 2 * kPatrolsPerSecond;

  Planner(const ServiceSettings& settings, Journal& journal, hako::Asset& asset);

  /// Until a stop signal, or the end of the region. Throws RegionExhausted, as the constructor does.
  void run();
  /// The chores that go by real time: noticing dead agents, a disk with room again, or a fleet that is stuck.
  /// Call it without the lock.
  void patrol();

  [[nodiscard]] std::mutex& mutex() { return mutex_; }
  [[nodiscard]] DurableFleet& fleet() { return fleet_; }
  /// Has the coordinator stepped soon, as it must be after an operation.
  void request_step();
  /// Throws ktpg::InputError if adding those of `robots` that are new would exceed service.max_robots.
  void require_room(std::span<const ktpg::RobotPlan> robots) const;
  /// Writes all of the robot's arrivals to the history. Call it before ending the robot's enrolment, after which no
  /// planner accepts them from its channel.
  void flush_arrivals(ktpg::RobotId robot);
  /// Whether `hako-cmd stop`, or a failed handshake, keeps the planner and the agents from running.
  [[nodiscard]] bool is_stopped() const;
  /// Running agents whose robots the journal lacks. They keep the fleet unverified.
  [[nodiscard]] const std::vector<std::string>& get_unknown_robots() const { return unknown_robots_; }
  [[nodiscard]] Journal::HistoryPage history(double from_s, double to_s, std::int64_t page);
  [[nodiscard]] ktpg::Micros now() const { return asset_.now(); }
  [[nodiscard]] const PlannerCounters& counters() const { return counters_; }
  /// Whether nothing more will happen without an operation.
  [[nodiscard]] bool is_at_rest() const { return quiet_patrols_ >= 3; }

 private:
  struct Channels {
    hako::Channel reports;
    hako::Channel commands;
    hako::Channel setups;
  };

  struct Link {
    std::string asset;
    std::optional<Channels> channels;        ///< Unset for a removed robot that has none in this region.
    std::optional<std::uint64_t> enrolment;  ///< As last published.
    bool was_enrolled = false;               ///< At any time since this planner started.
    std::uint64_t reports_seen = 0;
    ktpg::Report report;
    ktpg::WaypointNumber authority = 0;
    std::pair<std::uint32_t, std::uint32_t> sent;  ///< The last command's generation and sequence.
    ktpg::Micros commanded_us = 0;
    std::uint64_t reported_turn = 0;
    bool owed = false;  ///< Its newest command is yet to be sent.
    bool attached = true;
    bool connected = true;
    bool silent = false;
  };

  /// When a place was last reported left.
  struct Vacancy {
    std::uint64_t turn = 0;
    double since_s = 0;
  };

  void add_configured_robots();
  void start_world();
  [[nodiscard]] std::optional<std::string> absent_agent();
  [[nodiscard]] std::vector<const hako::AssetInfo*> agents_among(const std::vector<hako::AssetInfo>& assets) const;
  void catch_up_with_fleet(ktpg::Micros now);
  void open_channels(ktpg::RobotId robot);
  void note_travel_state(ktpg::RobotId robot, ktpg::Micros now);
  /// Whether only the check for agents of unknown robots keeps the fleet unverified.
  [[nodiscard]] bool awaits_agents() const;
  void try_end_verification();
  void log_stop_alarm();
  void publish_setup(ktpg::RobotId robot);
  void take_turn(ktpg::Micros now);
  void read_report(ktpg::RobotId robot, ktpg::Micros now);
  void update_silence(ktpg::RobotId robot, ktpg::Micros now);
  /// Recalls, and authority that a robot was waiting for, go out at once. Other commands queue.
  void step(ktpg::Micros now);
  void send_command(ktpg::RobotId robot, double prompted_s, ktpg::Micros now);
  /// As CommandPdu::prompted_s.
  [[nodiscard]] double prompt_of(const ktpg::Command& command, ktpg::WaypointNumber old_authority) const;
  [[nodiscard]] ktpg::Micros next_due() const;

  const ServiceSettings& settings_;
  Journal& journal_;
  hako::Asset& asset_;
  hako::Inspector inspector_;
  std::mutex mutex_;
  DurableFleet fleet_;
  HistoryWriter history_;
  std::vector<Link> links_;                    ///< By robot.
  std::vector<ktpg::RobotId> watched_robots_;  ///< By watch number.
  std::vector<std::string> unknown_robots_;
  bool was_stopped_ = false;
  std::uint64_t incarnation_ = 0;
  std::uint64_t stores_ = 0;
  std::uint64_t turn_ = 0;
  std::uint32_t foreign_generation_ = 0;  ///< The highest in which a robot echoed a command that we never sent.
  std::vector<Vacancy> vacancies_;        ///< By place.
  bool step_wanted_ = false;
  std::vector<ktpg::RobotId> commanded_;
  std::deque<ktpg::RobotId> owed_;
  CommandPdu outbox_;
  PlannerCounters counters_;
  ktpg::ReplanTimer timer_{std::chrono::steady_clock::now, [this](double seconds) { counters_.replans.add(seconds); }};
  std::uint64_t health_check_count_ = 0;
  std::uint64_t patrolled_turn_ = 0;
  int quiet_patrols_ = 0;
};
}  // namespace hakofleet
