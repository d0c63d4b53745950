#pragma once
#include <string_view>

// The files of web/, joined at build time into pages that load nothing else.
namespace hakofleet::viewer {
extern const std::string_view kLivePage;
/// A report is its run, as JSON, between these two.
extern const std::string_view kReportHead;
extern const std::string_view kReportTail;
}  // namespace hakofleet::viewer
