#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/driver.hpp"
#include "ktpg/fleet/options.hpp"
#include "ktpg/fleet/state.hpp"
#include "ktpg/sim/disturbances.hpp"
#include "ktpg/sim/trace.hpp"

// What the daemon stores.
namespace hakofleet {
/// One joining of the fleet. An agent starts its driver afresh when the token changes.
struct Enrolment {
  std::uint64_t token = 0;
  ktpg::PlaceId place = 0;
  std::optional<double> heading_rad;
};

/// The answer to an operation, kept so that a client which lost the connection may repeat its request.
struct Receipt {
  std::string request_id;
  ktpg::TaskId task = 0;
  /// Of the request's content. The digests are a record of their own, which a journal of release 0.1.0 lacks.
  std::optional<std::uint64_t> digest;
};

/// What the "request_digests" record holds for each Receipt that has a digest.
struct RequestDigest {
  std::string request_id;
  std::uint64_t digest = 0;
};

struct FleetRecord {
  std::uint32_t generation = 0;
  ktpg::FleetState state;
  std::vector<Enrolment> enrolments;    ///< One for each robot of `state`.
  std::vector<Receipt> receipts;        ///< The most recent, oldest first.
  std::vector<ktpg::TaskId> cancelled;  ///< The highest.
};

/// The fleet time and the calendar time of the newest write.
struct ClockRecord {
  ktpg::Micros fleet_us = 0;
  std::int64_t unix_us = 0;
  std::uint64_t serial = 0;  ///< Counts the writes of the fleet record.
};

static_assert(static_cast<int>(ktpg::WorkState::kWorking) == 0 && static_cast<int>(ktpg::WorkState::kResting) == 1 &&
                  static_cast<int>(ktpg::WorkState::kRemoved) == 2,
              "the journal stores the values of ktpg::WorkState");

/// An arrival, or a change of ktpg::WorkState at `arrival.arrived_s`. The latter is stored as a place id from
/// kFirstStateCode on, which no layout has.
struct HistoryEntry {
  static constexpr ktpg::PlaceId kFirstStateCode = 0xffff'ff00;

  ktpg::RobotId robot = 0;
  Arrival arrival;

  [[nodiscard]] static HistoryEntry make_transition(ktpg::RobotId robot, ktpg::WorkState state, double time_s) {
    return {robot, {.place = kFirstStateCode + static_cast<ktpg::PlaceId>(state), .arrived_s = time_s}};
  }
  /// Unset for an arrival.
  [[nodiscard]] std::optional<ktpg::WorkState> get_transition() const {
    if (arrival.place < kFirstStateCode) return std::nullopt;
    return static_cast<ktpg::WorkState>(arrival.place - kFirstStateCode);
  }
};

/// What `hako-fleet run` hands to its planner.
struct Job {
  ktpg::Plan plan;
  ktpg::Options options;
  ktpg::Disturbances disturbances;
  bool durable = true;    ///< False where the state directory will not outlive the run.
  bool keeps_all = true;  ///< False where nobody will ask for the whole run, which may last for weeks.
};

/// For FleetRecord, ClockRecord, vectors of HistoryEntry and of RequestDigest, ktpg::LayoutData,
/// ktpg::LayoutConstraints and Job. A layout is encoded without its constraints, and a Receipt without its digest.
template <class Record>
[[nodiscard]] std::string encode(const Record& record);
/// Throws std::runtime_error unless `bytes` are exactly one record.
template <class Record>
[[nodiscard]] Record decode(std::string_view bytes);
}  // namespace hakofleet
