#pragma once
#include <gmock/gmock.h>

#include <sstream>

#include "ktpg/readers/read.hpp"
#include "libktpg/support/refusal.hpp"

namespace ktpg::samples {
/// Every plan in samples/ is this one, on floor.map.
inline constexpr std::string_view kPlan = "0: 0,0@0 1,0@1 2,0@3; 1: 3,2@0 2,2@1; ";

inline std::string text_of(const std::string& name) {
  return read_text({HAKOFLEET_SOURCE_DIR "/tests/libktpg/readers/samples/" + name});
}

inline std::shared_ptr<const Layout> layout_of(std::string_view text) { return read_layout({"in", text}); }
inline std::shared_ptr<const Layout> floor() { return layout_of(text_of("floor.map")); }
inline Plan plan_of(std::string_view text, const ReadOptions& options = {}) { return read_plan({"in", text}, options); }

inline std::string spell(const Plan& plan) {
  std::ostringstream out;
  for (const RobotPlan& robot : plan.robots) {
    out << robot.name << ':';
    for (const Visit& visit : robot.visits) out << ' ' << plan.layout->place_name(visit.place) << '@' << visit.step;
    out << "; ";
  }
  return out.str();
}

inline std::string replaced(std::string text, std::string_view old, std::string_view by) {
  EXPECT_THAT(text, testing::HasSubstr(std::string(old)));
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + by.size())) {
    text.replace(at, old.size(), by);
  }
  return text;
}

using test::refusal;
inline std::string plan_refusal(std::string_view text, const ReadOptions& options = {}) {
  return refusal([&] { plan_of(text, options); });
}
inline std::string layout_refusal(std::string_view text) {
  return refusal([&] { layout_of(text); });
}
}  // namespace ktpg::samples
