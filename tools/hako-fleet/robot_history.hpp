#pragma once
#include <optional>
#include <vector>

#include "ktpg/sim/trace.hpp"

namespace hakofleet {
/// From `time_s` on, a robot is in `state`.
struct StateTransition {
  double time_s = 0;
  ktpg::WorkState state = ktpg::WorkState::kWorking;
};

/// What the service knows of one robot. Entries are in the order in which they were stored, and may repeat.
struct RobotHistory {
  /// Here `depart_s` is when the robot set out for the row's place. It equals `arrive_s` where the robot was put there.
  std::vector<ktpg::TraceRow> arrivals;
  std::vector<StateTransition> transitions;
  /// From the robot's status, for use where its arrivals or its transitions have expired.
  std::optional<ktpg::TraceRow> current_row;
  std::optional<ktpg::WorkState> current_state;
};

/// Appends to `result` the rows and annotations of one robot in [from_s, to_s]. The first row is where it was at
/// `from_s`, if `history` tells.
void append_robot_period(RobotHistory history, double from_s, double to_s, ktpg::AnnotatedTrace& result);
}  // namespace hakofleet
