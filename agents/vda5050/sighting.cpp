// What the pilot concludes from the robot's states.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "agents/vda5050/pilot.hpp"

namespace hakofleet::vda5050 {
namespace {
constexpr double kRoundingM = 0.001;
constexpr std::size_t kMostErrorsLogged = 8;
}  // namespace

void Pilot::on_state(State state, ktpg::Micros now) {
  contact_.on_state(state, now);
  log_changes(state);
  is_on_last_node_ = proves_base_completed(state);
  state_ = std::move(state);
  // Manual mode clears every order.
  examined_ = examined_ || !state_->automatic;
  const bool drives_earlier_order = !examined_ && std::ranges::any_of(state_->nodes, &State::NodeAhead::released);
  is_reentering_ = !state_->automatic || (is_reentering_ && !drives_earlier_order);
  is_reentry_refused_ = is_reentry_refused_ && state_->automatic;
  if (order_) follow_order();
  if (examined_ && !recovery_ && knows_its_place()) set_misplaced(is_astray());
  const bool has_strange_order = !order_ && !state_->nodes.empty();
  if (!stopping_ && (misplaced_ || has_strange_order || !state_->automatic || !knows_its_place())) start_over();
  if (order_) confirm_arrivals(now);
}

void Pilot::on_position(const Pose& pose, ktpg::Micros now) {
  if (!order_ || !state_->pose || !pose.initialized || pose.map_id != state_->pose->map_id ||
      track_.distance_to(*layout_, pose.position, track_.first, released_) > config_.deviation_m) {
    return;
  }
  state_->pose = pose;
  confirm_arrivals(now);
}

void Pilot::log_changes(const State& state) {
  const State none;
  const State& before = state_ ? *state_ : none;
  const auto newest = std::span(state.errors).last(std::min(state.errors.size(), kMostErrorsLogged));
  for (const State::Error& error : newest) {
    if (std::ranges::count(before.errors, error.text, &State::Error::text) != 0) continue;
    output_.warnings.push_back(
        fmt::format("it reports {} {}", error.fatal ? "the fatal error" : "the warning", error.text));
  }
  if (state.emergency_stop && !before.emergency_stop) output_.warnings.emplace_back("its emergency stop is active");
  if (state.paused && !before.paused) output_.warnings.emplace_back("it has been paused");
  if (!state.pose && (!state_ || state.last_node_id != before.last_node_id) &&
      !layout_->find_place(state.last_node_id)) {
    output_.warnings.push_back(
        fmt::format("it gives no position, and the layout has no node '{:.200}'", state.last_node_id));
  }
  if (!state.pose || (before.pose && before.pose->map_id == state.pose->map_id)) return;
  if (!state.pose->initialized) {
    output_.warnings.emplace_back("its position is not initialized");
  } else if (!get_map_id().empty() && state.pose->map_id != get_map_id()) {
    output_.warnings.push_back(
        fmt::format("it is on the map '{:.200}', not on '{}'", state.pose->map_id, get_map_id()));
  }
}

/// Whether `state`, the successor of `state_`, shows that the robot has driven its base to the end. A cancel, a restart
/// and manual mode also leave no released node, but they clear the horizon and may stop the robot on an edge.
bool Pilot::proves_base_completed(const State& state) const {
  if (!state.automatic || std::ranges::any_of(state.nodes, &State::NodeAhead::released)) return false;
  if (!state.nodes.empty()) return true;
  if (!state_) return false;
  const auto base_end =
      std::find_if(state_->nodes.rbegin(), state_->nodes.rend(), std::mem_fn(&State::NodeAhead::released));
  if (base_end == state_->nodes.rend()) return is_on_last_node_ && state.last_node_id == state_->last_node_id;
  return state.order_id == state_->order_id && state.last_node_sequence == base_end->sequence;
}

void Pilot::set_misplaced(bool misplaced) {
  if (std::exchange(misplaced_, misplaced) || !misplaced) return;
  output_.warnings.push_back(
      fmt::format("it is at ({:.2f}, {:.2f}), {:.2f} m from where it may be, and its deviation_m is {}; bring it to {}",
                  position().x, position().y, track_.distance_to(*layout_, position(), track_.first, released_),
                  config_.deviation_m, layout_->place_name(track_.places.front())));
}

void Pilot::follow_order() {
  const State& state = *state_;
  if (state.order_id != order_->message.id) {
    if (!order_->accepted) return;
    is_reentering_ = true;
    return start_over();
  }
  order_->accepted = true;
  if (state.order_update == order_->message.update) {
    order_->sent = refusals_ = 0;
    order_->confirmed = released_;
  }
  const ktpg::WaypointNumber number = get_announced_waypoint(order_->first).value_or(0);
  if (number > traversed_ && number <= released_ && state.last_node_id == layout_->place_name(track_[number])) {
    traversed_ = number;
  }
  const bool dropped = traversed_ < order_->confirmed && std::ranges::none_of(state.nodes, &State::NodeAhead::released);
  // The robot may have been in manual mode between two states.
  is_reentering_ = is_reentering_ || dropped;
  if (dropped || state.order_update > order_->message.update) start_over();
}

/// The state's last node, in an order whose sequence id 0 is waypoint `order_first`.
std::optional<ktpg::WaypointNumber> Pilot::get_announced_waypoint(ktpg::WaypointNumber order_first) const {
  // Until the first node is traversed, the last node is still that of the previous order.
  if (!state_->nodes.empty() && state_->nodes.front().sequence <= state_->last_node_sequence) return std::nullopt;
  const std::uint64_t number = std::uint64_t{order_first} + state_->last_node_sequence / 2;
  return number < ktpg::kNone ? std::optional(static_cast<ktpg::WaypointNumber>(number)) : std::nullopt;
}

/// A robot may announce a node from anywhere in its deviation range, while it still covers the space that the fleet
/// would free. So the arrival counts once it is seen on or past the node, or at rest within the range.
void Pilot::confirm_arrivals(ktpg::Micros now) {
  while (awaits_position()) {
    const ktpg::WaypointNumber next = track_.first + 1;
    if (state_->pose) {
      const double ahead_m = track_.distance_to(*layout_, position(), next, released_);
      const double behind_m = track_.distance_to(*layout_, position(), track_.first, next);
      if (ahead_m > behind_m + kRoundingM && (state_->driving || ahead_m > config_.deviation_m)) return;
    } else if (next == traversed_ && state_->driving) {
      return;
    }
    arrive(now);
  }
}

void Pilot::arrive(ktpg::Micros now) {
  track_.drop_before(track_.first + 1);
  traversed_ = std::max(traversed_, track_.first);
  // The history takes only rising times.
  const double time_s = std::max(ktpg::to_seconds(now), arrived_s_ + 1e-6);
  const double set_out_s = released_s_.empty() ? time_s : std::max(arrived_s_, released_s_.front());
  if (!released_s_.empty()) released_s_.erase(released_s_.begin());
  arrived_s_ = time_s;
  arrival_speed_mps_ = state_->driving ? state_->speed_mps.value_or(limits_.max_speed_mps) : 0;
  output_.arrivals.push_back({track_.places.front(), static_cast<float>(arrival_speed_mps_), set_out_s, time_s});
}

/// Ends a stop, once the robot is known to stand on its track without an order.
void Pilot::settle(ktpg::Micros now) {
  if (!contact_.is_fresh() || !state_->automatic || !state_->nodes.empty() || state_->driving) return;
  examined_ = true;
  if (recovery_ || !knows_its_place()) return;
  std::optional<Track::Spot> spot = find_spot();
  set_misplaced(!spot);
  if (!spot) return;
  check_reentry(*spot);
  // The move into a node ends with the turn to its heading, so that move is ordered again.
  if (lacks_required_heading(*spot)) spot = Track::Spot{spot->waypoint - 1, true};
  while (track_.first < spot->waypoint) arrive(now);
  traversed_ = track_.first;
  released_ = track_.first + (spot->beyond ? 1 : 0);
  released_s_.resize(std::min<std::size_t>(released_s_.size(), released_ - track_.first));
  arrival_speed_mps_ = 0;
  if (is_reentry_refused_) return;
  stopping_ = is_reentering_ = false;
  retry_us_ = refusals_ > 0 ? now + refusals_ * resend_us_ : 0;
}

void Pilot::check_reentry(Track::Spot spot) {
  const bool was_refused = is_reentry_refused_;
  is_reentry_refused_ = is_reentering_ && spot.beyond &&
                        !get_lane_constraint(track_[spot.waypoint], track_[spot.waypoint + 1]).is_reentry_allowed;
  if (!is_reentry_refused_ || was_refused) return;
  output_.warnings.push_back(fmt::format(
      "edge {} has reentryAllowed = false, so no order is sent; move the robot to node {} in manual mode",
      edge_id(track_[spot.waypoint], track_[spot.waypoint + 1]), layout_->place_name(track_[spot.waypoint + 1])));
}

/// Whether `spot` is a waypoint that has not been reported yet, and the robot does not have its heading.
bool Pilot::lacks_required_heading(Track::Spot spot) const {
  if (spot.beyond || spot.waypoint == track_.first || !state_->pose) return false;
  const std::optional<double> heading_rad = get_required_heading(track_[spot.waypoint]);
  return heading_rad && bends(ktpg::direction_of(state_->pose->heading_rad), ktpg::direction_of(*heading_rad));
}

/// Empty if neither the configuration nor the layout names a map.
const std::string& Pilot::get_map_id() const {
  return config_.map_id.empty() ? layout_->data().constraints.map_id : config_.map_id;
}

bool Pilot::knows_its_place() const {
  if (!state_->pose) return place_under_robot() != ktpg::kNone;
  return state_->pose->initialized && (get_map_id().empty() || state_->pose->map_id == get_map_id());
}

bool Pilot::is_astray() const {
  if (state_->pose) return track_.distance_to(*layout_, position(), track_.first, released_) > config_.deviation_m;
  const auto within = std::span(track_.places).first(released_ - track_.first + 1);
  return std::ranges::count(within, place_under_robot()) == 0;
}

std::optional<Track::Spot> Pilot::find_spot() const {
  if (state_->pose) return track_.locate(*layout_, position(), config_.deviation_m);
  const auto found = std::ranges::find(track_.places, place_under_robot());
  if (found == track_.places.end()) return std::nullopt;
  const auto number = track_.first + static_cast<std::uint32_t>(found - track_.places.begin());
  return Track::Spot{number, number < released_};
}

ktpg::PlaceId Pilot::place_under_robot() const {
  if (!state_->pose) return layout_->find_place(state_->last_node_id).value_or(ktpg::kNone);
  const std::vector<ktpg::Point>& places = layout_->data().positions;
  const auto away_m = [&](ktpg::Point place) { return distance(place, state_->pose->position); };
  const auto nearest = std::ranges::min_element(places, {}, away_m);
  return away_m(*nearest) <= config_.deviation_m ? static_cast<ktpg::PlaceId>(nearest - places.begin()) : ktpg::kNone;
}

/// The place for a report without a waypoint number, from which the planner concludes that the robot is on no edge.
ktpg::PlaceId Pilot::get_proven_place() const {
  return state_->pose || is_on_last_node_ ? place_under_robot() : ktpg::kNone;
}

ktpg::Point Pilot::position() const {
  if (!knows_its_place()) return layout_->position(track_.places.front());
  return state_->pose ? state_->pose->position : layout_->position(place_under_robot());
}
}  // namespace hakofleet::vda5050
