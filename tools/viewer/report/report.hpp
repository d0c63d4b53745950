#pragma once
#include <iosfwd>

#include "tools/common/figures.hpp"
#include "tools/viewer/report/recording.hpp"

namespace hakofleet::viewer {
/// The figures of the run's own summary that a trace can bear out, the time lost to waiting, and the robots
/// that are still waiting when the trace ends.
[[nodiscard]] Figures report_figures(const Recording& recording);
/// One HTML page that needs no other file.
void write_report(const Recording& recording, const Figures& figures, std::string_view title, std::ostream& out);
}  // namespace hakofleet::viewer
