#pragma once
#include <span>

#include "daemon/journal/journal.hpp"

namespace hakofleet {
/// Gathers arrivals and changes of ktpg::WorkState, and writes them to the journal once for each second of fleet time.
class HistoryWriter {
 public:
  HistoryWriter(Journal& journal, std::size_t place_count) : journal_(journal), place_count_(place_count) {}

  /// Takes those of a robot's `recent` arrivals that are new and make sense.
  void note(ktpg::RobotId robot, std::span<const Arrival> recent, ktpg::Micros now);
  /// Whether `state` differs from the last one that was noted for the robot, or none was.
  [[nodiscard]] bool is_transition(ktpg::RobotId robot, ktpg::WorkState state) const;
  /// Does nothing unless is_transition().
  void note_state(ktpg::RobotId robot, ktpg::WorkState state, ktpg::Micros now);
  void flush_if_due(ktpg::Micros now);
  /// History is not worth stopping the fleet for: what cannot be written is dropped, with a warning.
  void flush(ktpg::Micros now);

 private:
  Journal& journal_;
  std::size_t place_count_;
  std::vector<double> newest_s_;  ///< For each robot.
  std::vector<std::optional<ktpg::WorkState>> states_;
  std::vector<HistoryEntry> unwritten_;
  ktpg::Micros flushed_us_ = 0;
  bool failing_ = false;
};
}  // namespace hakofleet
