#pragma once
#include "ktpg/readers/source.hpp"
#include "ktpg/sim/trace.hpp"

namespace hakofleet::viewer {
/// A trace on its floor. A robot that was removed and added again is one more robot each time, with the same name.
struct Recording {
  ktpg::Trace trace;
  ktpg::Annotations annotations;  ///< Empty if the file has none.
  std::size_t robot_count = 0;    ///< Of the robots that have rows, each counted once.
  ktpg::Plan plan;                ///< Has a robot for each of the trace's.
  bool has_plan = false;  ///< Otherwise `plan` only repeats the trace, and nobody knows where the robots were bound.
  /// Every robot is there from time zero, keeps to the lanes, is never removed, and rests only on its last place.
  bool is_whole = false;
  bool has_jumps = false;  ///< Two consecutive rows of a robot have no lane between them.
};

/// A run of `plan`. Throws ktpg::InputError, also if the trace is of another plan.
[[nodiscard]] Recording read_recording(const ktpg::Source& trace, ktpg::Plan plan);
/// Without a `layout` the floor is what the robots drove over: cells of `frame` if they fit, or else a graph.
[[nodiscard]] Recording read_recording(const ktpg::Source& trace, const ktpg::Layout* layout, ktpg::GridFrame frame);
}  // namespace hakofleet::viewer
