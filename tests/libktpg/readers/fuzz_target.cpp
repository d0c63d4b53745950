// Hands any bytes to every reader. The only way out besides success is InputError.
#include <algorithm>
#include <cstdlib>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"
#include "ktpg/readers/trace.hpp"

namespace {
template <typename Read>
void attempt(const Read& read) {
  try {
    (void)read();
  } catch (const ktpg::InputError&) {
    return;
  }
}

/// What Plan promises of its visits, whatever conflicts they hold.
ktpg::Plan well_formed(ktpg::Plan plan) {
  for (const ktpg::RobotPlan& robot : plan.robots) {
    if (robot.visits.empty() || robot.visits.front().step != 0) std::abort();
    const ktpg::Visit* last = nullptr;
    for (const ktpg::Visit& visit : robot.visits) {
      if (visit.place >= plan.layout->place_count()) std::abort();
      if (last != nullptr && (visit.place == last->place || !(visit.step > last->step))) std::abort();
      last = &visit;
    }
  }
  return plan;
}

void require_order(const ktpg::Trace& trace) {
  for (const auto& rows : trace) {
    if (!std::ranges::is_sorted(rows, {}, &ktpg::TraceRow::arrive_s)) std::abort();
    if (std::ranges::adjacent_find(rows, {}, &ktpg::TraceRow::place) != rows.end()) std::abort();
  }
}
}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto floor = ktpg::read_layout({"floor", "3,4\n....\n.@@.\n....\n"});
  const ktpg::Source source{"fuzz", std::string_view(reinterpret_cast<const char*>(data), size)};
  attempt([&] { return ktpg::validate(well_formed(ktpg::read_plan(source, {.axes = ktpg::Axes::kColumnFirst}))); });
  attempt([&] { return ktpg::validate(well_formed(ktpg::read_plan(source, {.layout = floor}))); });
  attempt([&] { return ktpg::read_layout(source); });
  attempt([&] { return ktpg::read_scenario(source, *floor); });
  attempt([&] { require_order(ktpg::read_trace(source)); });
  attempt([&] { require_order(ktpg::read_trace(source, floor.get())); });
  return 0;
}
