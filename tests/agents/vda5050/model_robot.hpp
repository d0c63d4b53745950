#pragma once
#include <algorithm>
#include <deque>

#include "agents/vda5050/messages.hpp"

namespace hakofleet::vda5050::test {
/// A robot as the standard describes it, at its least helpful: it announces each node from the edge of its deviation
/// range, and stops dead between nodes on a cancel. It counts what the standard tells it to reject.
class ModelRobot {
 public:
  ModelRobot(ktpg::Point start, std::string node) : position(start) { state.last_node_id = std::move(node); }

  void receive(const Outgoing& message) {
    std::visit([this](const auto& content) { take(content); }, message);
    has_news_ = true;
  }

  void drive(double seconds) {
    const bool moves = !legs_.empty() && legs_.front().node.released && !state.paused;
    has_news_ = std::exchange(state.driving, moves) != moves || has_news_;
    if (!moves) return;
    Leg& leg = legs_.front();
    const ktpg::Point way = leg.node.position - position;
    const double left_m = distance(position, leg.node.position);
    const double step_m = (leg.announced && creeps ? kCreepMps : leg.speed_mps) * seconds;
    const double share = left_m > step_m ? step_m / left_m : 1;
    position = {position.x + way.x * share, position.y + way.y * share};
    if (left_m * (1 - share) <= leg.node.deviation_m && !std::exchange(leg.announced, true)) traverse(leg.node);
    if (share == 1) heading_rad = leg.node.heading_rad.value_or(heading_rad);
    if (share == 1) legs_.pop_front();
  }

  /// As on entering or leaving manual mode.
  void clear_order() {
    legs_.clear();
    state.driving = false;
    has_news_ = true;
  }
  void reboot() {
    clear_order();
    state = {.last_node_id = state.last_node_id};
  }
  void announce() { has_news_ = true; }

  [[nodiscard]] std::optional<State> take_state() {
    if (!std::exchange(has_news_, false)) return std::nullopt;
    State now = state;
    if (gives_position) now.pose = Pose{position, heading_rad, map_id};
    for (const Leg& leg : legs_) {
      if (!leg.announced) now.nodes.push_back({leg.node.sequence, leg.node.released});
    }
    return now;
  }

  ktpg::Point position;
  double heading_rad = 0;
  std::string map_id = "floor";
  State state;
  bool gives_position = true;
  bool lists_actions = true;
  bool refuses_orders = false;
  bool creeps = false;  ///< From announcing a node to reaching it.
  int rejections = 0;

 private:
  static constexpr double kCreepMps = 0.1;

  struct Leg {
    Node node;
    double speed_mps = 0;
    bool announced = false;
  };

  void take(const InstantAction& action) {
    if (action.type == InstantAction::Type::kCancelOrder) clear_order();
    if (state.actions.size() > 4) state.actions.erase(state.actions.begin());
    if (lists_actions) state.actions.push_back({action.id});
  }

  void take(const Order& order) {
    const bool is_update = order.id == state.order_id;
    if (is_update && order.update == state.order_update) return;
    const Node& start = order.nodes.front();
    const auto base_end =
        std::ranges::find_if(legs_.rbegin(), legs_.rend(), [](auto& leg) { return leg.node.released; });
    const bool stitches = base_end != legs_.rend()
                              ? base_end->node.id == start.id && base_end->node.sequence == start.sequence
                              : state.last_node_id == start.id && state.last_node_sequence == start.sequence;
    const bool starts_here =
        order.map_id ? distance(position, start.position) <= start.deviation_m : start.id == state.last_node_id;
    const bool is_idle = std::ranges::all_of(legs_, &Leg::announced);
    if (refuses_orders || !state.automatic ||
        !(is_update ? order.update > state.order_update && stitches : is_idle && starts_here && start.sequence == 0)) {
      ++rejections;
      return;
    }
    legs_.erase(base_end.base(), legs_.end());
    state.order_id = order.id;
    state.order_update = order.update;
    if (!is_update) traverse(start);
    for (std::size_t index = 1; index < order.nodes.size(); ++index) {
      legs_.push_back({order.nodes[index], order.edges.at(index - 1).max_speed_mps});
    }
  }

  void traverse(const Node& node) {
    state.last_node_id = node.id;
    state.last_node_sequence = node.sequence;
    has_news_ = true;
  }

  std::deque<Leg> legs_;
  bool has_news_ = false;
};
}  // namespace hakofleet::vda5050::test
