#include "daemon/planner/history.hpp"

#include <spdlog/spdlog.h>

namespace hakofleet {
namespace {
constexpr double kMostAheadSeconds = 10;
}
void HistoryWriter::note(ktpg::RobotId robot, std::span<const Arrival> recent, ktpg::Micros now) {
  // An arrival in the far future would never expire, and would hide all that follow it.
  const double latest_s = ktpg::to_seconds(now) + kMostAheadSeconds;
  if (robot >= newest_s_.size()) newest_s_.resize(robot + 1, -ktpg::kInfinity);
  for (const Arrival& arrival : recent) {
    if (arrival.arrived_s <= newest_s_[robot] || arrival.arrived_s > latest_s || arrival.place >= place_count_ ||
        !std::isfinite(arrival.arrived_s + arrival.set_out_s + arrival.speed_mps)) {
      continue;
    }
    newest_s_[robot] = arrival.arrived_s;
    unwritten_.push_back({robot, arrival});
  }
}

bool HistoryWriter::is_transition(ktpg::RobotId robot, ktpg::WorkState state) const {
  return robot >= states_.size() || states_[robot] != state;
}

void HistoryWriter::note_state(ktpg::RobotId robot, ktpg::WorkState state, ktpg::Micros now) {
  if (!is_transition(robot, state)) return;
  if (robot >= states_.size()) states_.resize(robot + 1);
  states_[robot] = state;
  unwritten_.push_back(HistoryEntry::make_transition(robot, state, ktpg::to_seconds(now)));
}

void HistoryWriter::flush_if_due(ktpg::Micros now) {
  if (now - flushed_us_ >= 1'000'000) flush(now);
}

void HistoryWriter::flush(ktpg::Micros now) {
  if (unwritten_.empty()) return;
  try {
    journal_.append_history(unwritten_, now);
    failing_ = false;
  } catch (const StorageError& error) {
    if (!std::exchange(failing_, true)) spdlog::warn("{}; the history will have a gap", error.what());
  }
  unwritten_.clear();
  flushed_us_ = now;
}
}  // namespace hakofleet
