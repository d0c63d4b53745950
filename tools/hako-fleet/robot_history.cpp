#include "tools/hako-fleet/robot_history.hpp"

#include <algorithm>

namespace hakofleet {
namespace {
using ktpg::kInfinity;
using ktpg::TraceRow;
using ktpg::WorkState;

/// An upper bound on the delay from an arrival to the transition that it causes.
constexpr double kMaxReportLatencySeconds = 1;

bool is_placement(const TraceRow& arrival) { return arrival.depart_s >= arrival.arrive_s; }

/// Returns the transitions in order of time and without repeats. The first is at minus infinity, if any is known.
/// `history.arrivals` is sorted.
std::vector<StateTransition> build_timeline(const RobotHistory& history) {
  std::vector<StateTransition> timeline = history.transitions;
  std::ranges::stable_sort(timeline, {}, &StateTransition::time_s);
  timeline.erase(std::ranges::unique(timeline, {}, &StateTransition::state).begin(), timeline.end());
  if (timeline.empty() && !history.current_state) return {};
  if (timeline.empty() && history.current_state != WorkState::kRemoved) return {{-kInfinity, *history.current_state}};
  if (timeline.empty()) timeline.push_back({kInfinity, WorkState::kRemoved});

  StateTransition& first = timeline.front();
  const auto later = std::ranges::upper_bound(history.arrivals, first.time_s, {}, &TraceRow::arrive_s);
  const double last_arrival_s = later == history.arrivals.begin() ? -kInfinity : std::prev(later)->arrive_s;
  // A planner's start repeats the state, so the removal itself may have been at any time after the last arrival.
  if (first.state == WorkState::kRemoved) first.time_s = last_arrival_s;
  // The state before the first transition has expired. Standing counts as waiting only if the robot drove until then.
  const bool was_driving = first.time_s - last_arrival_s <= kMaxReportLatencySeconds;
  timeline.insert(timeline.begin(), {-kInfinity, was_driving ? WorkState::kWorking : WorkState::kResting});
  return timeline;
}

/// The intervals between an addition and the next removal. Only the last can be unbounded.
std::vector<ktpg::Presence> find_presences(std::span<const StateTransition> timeline) {
  std::vector<ktpg::Presence> presences(1);
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    if (timeline[index].state != WorkState::kRemoved) continue;
    presences.back().end_s = timeline[index].time_s;
    if (index + 1 < timeline.size()) presences.push_back({.begin_s = timeline[index + 1].time_s});
  }
  return presences;
}

/// Removes the arrivals that belong to `presence` from the front of `arrivals`, and returns them without repeats.
/// `next_begin_s` is when the robot is added again.
std::vector<TraceRow> take_arrivals(std::span<const TraceRow>& arrivals, ktpg::Presence presence, double next_begin_s) {
  std::vector<TraceRow> taken;
  for (; !arrivals.empty() && arrivals.front().arrive_s <= presence.end_s; arrivals = arrivals.subspan(1)) {
    TraceRow arrival = arrivals.front();
    // Under the virtual clock, the last arrival, the removal and the next addition can share one instant.
    if (!taken.empty() && arrival.arrive_s == next_begin_s && is_placement(arrival)) break;
    if (arrival.arrive_s < presence.begin_s && !is_placement(arrival)) continue;
    arrival.arrive_s = std::max(arrival.arrive_s, presence.begin_s);
    // A restarted planner stores each robot's last few arrivals again, and a restarted agent its last place.
    if (!taken.empty() && (taken.back().arrive_s == arrival.arrive_s || taken.back().place == arrival.place)) continue;
    taken.push_back(arrival);
  }
  return taken;
}

/// Turns each `depart_s` from the departure towards the row's place into the departure from it.
void shift_departures(std::vector<TraceRow>& rows, double last_departure_s) {
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index].depart_s = index + 1 < rows.size() ? rows[index + 1].depart_s : last_departure_s;
  }
}

/// Drops the rows before the last one that began by `from_s`, and the part of that robot's stay that came before.
void begin_at(std::vector<TraceRow>& rows, double from_s) {
  const auto later = std::ranges::upper_bound(rows, from_s, {}, &TraceRow::arrive_s);
  if (later == rows.begin()) return;
  TraceRow& first = *rows.erase(rows.begin(), later - 1);
  first.arrive_s = std::max(first.arrive_s, std::min(from_s, first.depart_s));
}

/// How much of [begin_s, end_s] is rest. Unset if no rest overlaps that interval or begins in it.
std::optional<double> measure_rest(std::span<const StateTransition> timeline, double begin_s, double end_s) {
  std::optional<double> rest_s;
  auto transition = std::prev(std::ranges::lower_bound(timeline, begin_s, {}, &StateTransition::time_s));
  for (; transition != timeline.end() && transition->time_s <= end_s; ++transition) {
    if (transition->state != WorkState::kResting) continue;
    const double rest_end_s = std::next(transition) == timeline.end() ? kInfinity : std::next(transition)->time_s;
    const double overlap_s = std::min(rest_end_s, end_s) - std::max(transition->time_s, begin_s);
    if (overlap_s > 0 || transition->time_s >= begin_s) rest_s = rest_s.value_or(0) + overlap_s;
  }
  return rest_s;
}

/// `timeline` is not empty.
WorkState get_state_at(std::span<const StateTransition> timeline, double time_s) {
  return std::prev(std::ranges::upper_bound(timeline, time_s, {}, &StateTransition::time_s))->state;
}
}  // namespace

void append_robot_period(RobotHistory history, double from_s, double to_s, ktpg::AnnotatedTrace& result) {
  std::vector<TraceRow>& all_rows = result.trace.emplace_back();
  std::vector<ktpg::RowAnnotation>& annotations = result.annotations.emplace_back();
  std::ranges::stable_sort(history.arrivals, {}, &TraceRow::arrive_s);
  const std::vector<StateTransition> timeline = build_timeline(history);
  const std::vector<ktpg::Presence> presences = find_presences(timeline);
  std::span<const TraceRow> arrivals = history.arrivals;
  for (std::size_t index = 0; index < presences.size(); ++index) {
    const ktpg::Presence presence = presences[index];
    const double next_begin_s = index + 1 < presences.size() ? presences[index + 1].begin_s : kInfinity;
    std::vector<TraceRow> rows = take_arrivals(arrivals, presence, next_begin_s);
    if (rows.empty() && presence.end_s == kInfinity && history.current_row) {
      rows.push_back(*history.current_row);
      rows[0].arrive_s = std::max(rows[0].arrive_s, presence.begin_s);
    }
    const bool is_removed = presence.end_s <= to_s;
    shift_departures(rows, is_removed ? presence.end_s : kInfinity);
    std::erase_if(rows, [&](const TraceRow& row) { return row.arrive_s > to_s; });
    if (rows.empty() || presence.end_s <= from_s) continue;
    begin_at(rows, from_s);

    all_rows.insert(all_rows.end(), rows.begin(), rows.end());
    for (const TraceRow& row : rows) {
      ktpg::RowAnnotation& annotation = annotations.emplace_back();
      if (!timeline.empty()) annotation.rest_s = measure_rest(timeline, row.arrive_s, std::min(row.depart_s, to_s));
    }
    if (timeline.empty()) continue;
    annotations.back().end_state = is_removed ? WorkState::kRemoved : get_state_at(timeline, to_s);
    annotations.back().end_s = std::min(presence.end_s, to_s);
  }
}
}  // namespace hakofleet
