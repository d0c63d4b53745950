// How a new pilot establishes which waypoint its robot is on. A position does not tell two visits to a place apart,
// and both the track file and a restarted planner's journal may be outdated.
#include <algorithm>
#include <map>

#include "agents/vda5050/pilot.hpp"

namespace hakofleet::vda5050 {
namespace {
bool contains(const Track& track, ktpg::WaypointNumber number, ktpg::PlaceId place) {
  return number >= track.first && number <= track.last() && track[number] == place;
}

/// Whether `track` leaves any place by more than one edge.
bool has_multiple_exits(const Track& track) {
  std::map<ktpg::PlaceId, ktpg::PlaceId> successors;
  for (ktpg::WaypointNumber number = track.first; number < track.last(); ++number) {
    const ktpg::PlaceId first_successor = successors.try_emplace(track[number], track[number + 1]).first->second;
    if (first_successor != track[number + 1]) return true;
  }
  return false;
}

/// Whether `state` shows the order of `record`, and no later update.
bool names_stored_order(const State& state, const TrackRecord& record) {
  return record.order && state.order_id == record.order->id && state.order_update <= record.order->update;
}
}  // namespace

void Pilot::recover_numbering(ktpg::Micros now) {
  const std::optional<TrackRecord> stored = recovery_->stored;
  // Until here, track_ holds only the planner's last waypoint.
  const ktpg::WaypointNumber planner_waypoint = track_.first;
  const bool stored_has_waypoint = stored && contains(stored->track, planner_waypoint, track_.places.front());
  const bool stored_is_ahead = stored && stored->track.first > planner_waypoint;
  const std::optional<ktpg::WaypointNumber> announced =
      stored_has_waypoint || stored_is_ahead ? find_announced_waypoint(*stored) : std::nullopt;
  // A planner sends a course only to a robot that it has placed.
  const bool has_course = command_.count != 0 && command_.generation >= recovery_->generation;
  const bool is_parked = is_parked_on_planner_waypoint();
  const std::optional<Track> granted = has_course && !reported_ ? find_granted_track() : std::nullopt;
  if (!is_parked && !announced && !granted && !(has_course && answers_place_report())) return;

  if (!is_parked && announced) {
    track_ = stored->track;
    if (track_.first < planner_waypoint) track_.drop_before(planner_waypoint);
    while (track_.first < *announced) arrive(now);
  } else if (!is_parked && granted) {
    track_ = *granted;
  }
  recovery_.reset();
  if (announced) last_order_ = stored->order;
  traversed_ = track_.first;
  released_ = track_.last();
  take_course();
}

/// A robot that cannot have been granted a move is on the planner's waypoint, or misplaced. A planner that recalls
/// without a course may have an outdated journal, though, and only a position would show the robot on an edge. Without
/// one, neither the stored record nor the robot's order may indicate a later move.
bool Pilot::is_parked_on_planner_waypoint() const {
  if (recovery_->authority != track_.first || reported_) return false;
  if (state_->pose || command_.recall == 0 || command_.count != 0) return true;
  const std::optional<TrackRecord>& stored = recovery_->stored;
  if (stored && stored->track.places.size() > 1) return false;
  return state_->order_id.empty() || (stored && names_stored_order(*state_, *stored));
}

/// All that the planner has granted, from the course of `command_`. Unset if the robot reports no position and a last
/// node would not identify the edge that it may be on.
std::optional<Track> Pilot::find_granted_track() const {
  ktpg::Command grant = command_;
  // A pending recall has already lowered the command's authority.
  if (grant.recall != 0) grant.authority = std::max(grant.authority, recovery_->authority);
  Track track = track_;
  track.extend(grant);
  if (!state_->pose && has_multiple_exits(track)) return std::nullopt;
  return track;
}

/// The waypoint that the robot announced last, if its state proves that it has taken no order since `record` was
/// written. Each order is stored before it is sent, so the record then covers all that the robot can have driven.
std::optional<ktpg::WaypointNumber> Pilot::find_announced_waypoint(const TrackRecord& record) const {
  const State& state = *state_;
  if (!names_stored_order(state, record)) return std::nullopt;
  const std::optional<ktpg::WaypointNumber> number = get_announced_waypoint(record.order->first);
  if (!number || *number > record.track.last()) return std::nullopt;
  const bool is_passed = *number < record.track.first && !state.last_node_id.empty();
  const bool is_on_track =
      *number >= record.track.first && state.last_node_id == layout_->place_name(record.track[*number]);
  return is_passed || is_on_track ? number : std::nullopt;
}

/// Whether the course starts on the place that the last report gave without a waypoint number.
bool Pilot::answers_place_report() const {
  return reported_ && reported_->waypoint == ktpg::kNone && reported_->place == command_.waypoints[0].place;
}

std::optional<TrackRecord> Pilot::get_record() const {
  if (recovery_) return std::nullopt;
  return TrackRecord{track_, last_order_};
}
}  // namespace hakofleet::vda5050
