// What the pilot tells the robot.
#include <fmt/core.h>

#include <algorithm>

#include "agents/vda5050/pilot.hpp"

namespace hakofleet::vda5050 {
namespace {
/// Each refusal adds one resend period to the wait before the next order, up to this many.
constexpr int kLongestBackOff = 30;

/// So that a limit of 1.2 m/s is not sent as 1.2000000477.
double to_millimetres(double metres) { return std::max(0.001, std::round(metres * 1000) / 1000); }
}  // namespace

bool Pilot::takes_orders() const { return own_condition() == ktpg::Condition::kReady && !state_->field_violation; }

void Pilot::start_over() {
  // An order that is not confirmed may yet arrive, and the cancel then follows on its heels.
  cancel_unseen_ = cancel_unseen_ || (order_ && order_->sent > 0);
  order_.reset();
  stopping_ = true;
  traversed_ = track_.first;
  retry_us_ = 0;
  contact_.doubt();
}

/// Also clears a leftover horizon, with which a robot takes no new order.
void Pilot::cancel(ktpg::Micros now) {
  // A robot without a waypoint number can be placed only on a node, so it first drives to the end of its base.
  if (recovery_ && (state_->driving || std::ranges::any_of(state_->nodes, &State::NodeAhead::released))) return;
  const bool has_order = std::exchange(cancel_unseen_, false) || !state_->nodes.empty();
  if (!has_order || !state_->automatic || !contact_.is_heard()) return;
  if (std::ranges::any_of(state_->actions, [&](const auto& act) { return act.id == cancel_id_ && !act.ended; })) return;
  if (now >= retry_us_) {
    cancel_id_ = fmt::format("{}-cancel-{}", id_prefix_, ++ids_);
    output_.messages.emplace_back(InstantAction{InstantAction::Type::kCancelOrder, cancel_id_});
    retry_us_ = now + resend_us_;
    contact_.doubt();
  }
  due_us_ = retry_us_;
}

void Pilot::resend(ktpg::Micros now) {
  if (!contact_.is_fresh() || !takes_orders()) return;
  if (now >= retry_us_) {
    if (order_->sent > kTries) {
      output_.warnings.push_back(fmt::format("it does not take update {} of order {}; starting over",
                                             order_->message.update, order_->message.id));
      refusals_ = std::min(refusals_ + 1, kLongestBackOff);
      return start_over();
    }
    // Before giving up, make sure that it is not merely the confirmation that is lost.
    if (++order_->sent > kTries) return contact_.doubt();
    output_.messages.emplace_back(order_->message);
    retry_us_ = now + resend_us_;
  }
  due_us_ = retry_us_;
}

void Pilot::release(ktpg::Micros now) {
  const ktpg::WaypointNumber first = track_.first;
  if (command_.count == 0 || command_.recall != 0 || !contact_.is_fresh() || !takes_orders()) return;
  if (command_.authority <= first) refusals_ = 0;
  if (command_.authority < released_ || command_.authority >= command_.first + command_.count) return;
  if (!order_ && now < retry_us_) {
    due_us_ = retry_us_;
    return;
  }
  const auto course = std::span(command_.waypoints).first(command_.count).subspan(first - command_.first);
  const bool stands = !order_ || released_ == first;
  const ktpg::Point facing = stands && state_->pose ? ktpg::direction_of(state_->pose->heading_rad) : ktpg::Point{};
  const std::vector<Pace> paces =
      paces_along(course, *layout_, vehicle_, limits_, facing, stands ? ktpg::to_seconds(now) : arrived_s_);

  ktpg::WaypointNumber base_end = released_;
  for (; base_end < std::min(command_.authority, track_.last()); ++base_end) {
    const ktpg::Micros release_us = ktpg::to_micros(paces[base_end + 1 - first].release_s);
    if (release_us <= now) continue;
    due_us_ = release_us;
    break;
  }
  if (base_end == (order_ ? released_ : first)) {
    // Nothing new to release, but the robot must not keep a horizon that no longer holds.
    const auto ahead = course.subspan(base_end + 1 - first);
    if (!order_ ||
        std::ranges::mismatch(order_->horizon, ahead, {}, {}, &ktpg::Waypoint::place).in1 == order_->horizon.end()) {
      return;
    }
  }
  send_order(course, paces, base_end, now);
}

/// A recall without a course still leaves the robot the edge that it stopped on. It drives to that edge's end, so that
/// it can answer from a waypoint.
void Pilot::complete_edge(ktpg::Micros now) {
  if (released_ == track_.first || !contact_.is_fresh() || !takes_orders()) return;
  if (now < retry_us_) {
    due_us_ = retry_us_;
    return;
  }
  const ktpg::PlaceId from = track_[track_.first];
  const ktpg::PlaceId to = track_[released_];
  const ktpg::Lane* const lane = layout_->find_lane(from, to, vehicle_);
  if (lane == nullptr) return;
  const std::array<ktpg::Waypoint, 2> course{
      {{.place = from, .position = layout_->position(from)}, {.place = to, .position = layout_->position(to)}}};
  const std::array<Pace, 2> paces{
      {{}, {.max_speed_mps = std::min<double>(limits_.max_speed_mps, lane->max_speed_mps)}}};
  send_order(course, paces, released_, now);
  order_->irrevocable = released_;
}

void Pilot::send_order(std::span<const ktpg::Waypoint> course, std::span<const Pace> paces,
                       ktpg::WaypointNumber base_end, ktpg::Micros now) {
  // A new order lets the robot forget the actions of the last.
  const bool is_new = !order_ || (released_ == track_.first && state_->nodes.empty() && !state_->driving);
  if (is_new) {
    order_ = OpenOrder{
        .message = {.id = fmt::format("{}-{}", id_prefix_, ++ids_)}, .first = track_.first, .confirmed = track_.first};
  }
  Order& order = order_->message;
  const ktpg::WaypointNumber from = is_new ? track_.first : released_;
  const auto to = std::min<std::size_t>(base_end + config_.horizon_nodes, track_.first + course.size() - 1);
  // The stitching node must be sent again unchanged. The first node of a new order must count as reached, also by a
  // robot that stopped on the edge after it or has begun to turn, so it has no heading.
  const Node first_node =
      is_new ? Node{.deviation_m =
                        config_.deviation_m + (released_ > from ? distance(position(), course.front().position) : 0)}
             : order.nodes[(2 * (from - order_->first) - order.nodes.front().sequence) / 2];
  order.update += is_new ? 0 : 1;
  order.map_id = get_order_map_id();
  order.nodes.clear();
  order.edges.clear();
  order_->horizon.clear();
  for (ktpg::WaypointNumber number = from; number <= to; ++number) {
    const std::size_t index = number - track_.first;
    const ktpg::Waypoint& waypoint = course[index];
    order.nodes.push_back({layout_->place_name(waypoint.place), 2 * (number - order_->first), number <= base_end,
                           waypoint.position, number == from ? first_node.deviation_m : config_.deviation_m,
                           number == from ? first_node.heading_rad : get_required_heading(waypoint.place)});
    if (number > base_end) order_->horizon.push_back(waypoint.place);
    if (number == from) continue;
    const ktpg::Waypoint& previous = course[index - 1];
    order.edges.push_back({edge_id(previous.place, waypoint.place), to_millimetres(paces[index].max_speed_mps),
                           to_millimetres(distance(previous.position, waypoint.position)),
                           get_lane_constraint(previous.place, waypoint.place)});
  }
  released_ = base_end;
  released_s_.resize(base_end - track_.first, ktpg::to_seconds(now));
  order_->sent = 1;
  last_order_ = SentOrder{order.id, order.update, order_->first};
  due_us_ = retry_us_ = now + resend_us_;
  output_.messages.emplace_back(order);
}

std::optional<std::string> Pilot::get_order_map_id() const {
  if (state_->pose) return state_->pose->map_id;
  // A heading is part of a node's position, so even a robot that reports no position is sent them.
  const bool has_headings = std::ranges::any_of(
      layout_->data().constraints.places,
      [&](const ktpg::PlaceConstraint& constraint) { return (constraint.vehicles & vehicle_) != 0; });
  return has_headings ? std::optional(get_map_id()) : std::nullopt;
}

std::optional<double> Pilot::get_required_heading(ktpg::PlaceId place) const {
  const ktpg::PlaceConstraint* const constraint = layout_->find_place_constraint(place, vehicle_);
  return constraint != nullptr ? std::optional(constraint->heading_rad) : std::nullopt;
}

ktpg::LaneConstraint Pilot::get_lane_constraint(ktpg::PlaceId from, ktpg::PlaceId to) const {
  const ktpg::Lane* const lane = layout_->find_lane(from, to, vehicle_);
  const ktpg::LaneConstraint* const constraint =
      lane != nullptr ? layout_->find_lane_constraint(*lane, vehicle_) : nullptr;
  return constraint != nullptr ? *constraint : ktpg::LaneConstraint{};
}

std::string Pilot::edge_id(ktpg::PlaceId from, ktpg::PlaceId to) const {
  const std::vector<std::string>& names = layout_->data().lane_names;
  const ktpg::Lane* lane = layout_->find_lane(from, to, vehicle_);
  if (lane != nullptr && !names.empty()) return names[layout_->index_of(*lane)];
  return layout_->place_name(from) + '-' + layout_->place_name(to);
}
}  // namespace hakofleet::vda5050
