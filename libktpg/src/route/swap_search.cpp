#include "route/swap_search.hpp"

#include <algorithm>
#include <array>

namespace ktpg {
namespace {
constexpr std::size_t kMaxOmittedEdges = 4;

/// Uniform-cost search for a swap of two adjacent robots. All other robots are interchangeable, as they only return.
class SwapSearch {
 public:
  SwapSearch(const Configuration& start, RobotId first, RobotId second, std::size_t max_work)
      : start_(start),
        pair_{first, second},
        search_(
            start, [this](RobotId robot) { return is_in_pair(robot) ? robot : kNone; }, max_work) {}

  std::vector<EdgeMove> find_moves() {
    while (search_.has_next_state()) {
      search_.load_next_state();
      const std::vector<EdgeMove> exchange = find_exchange();
      if (!exchange.empty()) return wrap_in_approach(exchange);
      if (is_pair_close()) expand_state();
    }
    return {};
  }

 private:
  [[nodiscard]] bool is_in_pair(RobotId robot) const { return robot == pair_[0] || robot == pair_[1]; }
  [[nodiscard]] RobotId get_partner(RobotId robot) const { return robot == pair_[0] ? pair_[1] : pair_[0]; }

  /// A move of one robot of the pair is undone by the other, so both must be allowed on its edge.
  [[nodiscard]] bool is_reversible(const EdgeMove& move) const {
    const auto is_allowed = [&](RobotId robot) {
      return start_.layout.find_lane(move.from, move.to, start_.vehicles[robot]) != nullptr &&
             start_.layout.find_lane(move.to, move.from, start_.vehicles[robot]) != nullptr;
    };
    return is_in_pair(move.robot) ? std::ranges::all_of(pair_, is_allowed) : is_allowed(move.robot);
  }

  /// Whether at most one vertex is between the robots of the pair.
  [[nodiscard]] bool is_pair_close() const {
    const PlaceId second = search_.get_vertex(pair_[1]);
    return std::ranges::any_of(start_.layout.lanes_from(search_.get_vertex(pair_[0])), [&](const Lane& lane) {
      return lane.to == second || start_.layout.find_lane(lane.to, second) != nullptr;
    });
  }

  /// The six moves that swap the pair, if one of them is on a junction with the other and two free vertices beside it.
  [[nodiscard]] std::vector<EdgeMove> find_exchange() const {
    for (const RobotId leader : pair_) {
      const RobotId follower = get_partner(leader);
      const PlaceId junction = search_.get_vertex(leader);
      const PlaceId entry = search_.get_vertex(follower);
      if (!is_reversible({leader, junction, entry})) break;
      PlaceId first_exit = kNone;
      for (const Lane& lane : start_.layout.lanes_from(junction)) {
        if (search_.get_occupant(lane.to) != kNone || lane.to == first_exit ||
            !is_reversible({leader, junction, lane.to}))
          continue;
        if (first_exit != kNone) {
          return {{leader, junction, first_exit}, {follower, entry, junction}, {follower, junction, lane.to},
                  {leader, first_exit, junction}, {leader, junction, entry},   {follower, lane.to, junction}};
        }
        first_exit = lane.to;
      }
    }
    return {};
  }

  /// The moves to the current state, `exchange`, and those moves in reverse with the robots of the pair swapped.
  [[nodiscard]] std::vector<EdgeMove> wrap_in_approach(std::span<const EdgeMove> exchange) const {
    const std::vector<EdgeMove>& approach = search_.get_moves();
    std::vector<EdgeMove> moves = approach;
    moves.insert(moves.end(), exchange.begin(), exchange.end());
    for (auto move = approach.rbegin(); move != approach.rend(); ++move)
      moves.push_back({is_in_pair(move->robot) ? get_partner(move->robot) : move->robot, move->to, move->from});
    return moves;
  }

  /// A robot of the pair moves to a free neighbour, or an occupied neighbour is vacated.
  void expand_state() {
    const auto is_push_allowed = [&](const EdgeMove& move) { return !is_in_pair(move.robot) && is_reversible(move); };
    for (const RobotId robot : pair_) {
      for (const Lane& lane : start_.layout.lanes_from(search_.get_vertex(robot))) {
        const EdgeMove move{robot, lane.from, lane.to};
        if (!is_reversible(move)) continue;
        if (search_.get_occupant(lane.to) == kNone) {
          search_.add_state({move}, 0);
          continue;
        }
        for (std::vector<EdgeMove>& push : search_.find_pushes(lane.to, is_push_allowed))
          search_.add_state(std::move(push), 0);
      }
    }
  }

  const Configuration& start_;
  std::array<RobotId, 2> pair_;
  ConfigurationSearch search_;
};

/// Takes the robot on `cycle[first]` backwards around the cycle.
std::vector<EdgeMove> swap_backwards(Configuration configuration, std::span<const PlaceId> cycle, std::size_t first,
                                     std::size_t max_work) {
  std::vector<EdgeMove> moves;
  for (std::size_t index = first + cycle.size(); index > first + 1; --index) {
    RobotId& robot = configuration.occupants[cycle[index % cycle.size()]];
    RobotId& other = configuration.occupants[cycle[(index - 1) % cycle.size()]];
    const std::vector<EdgeMove> swap_moves = SwapSearch(configuration, robot, other, max_work).find_moves();
    if (swap_moves.empty()) return {};
    moves.insert(moves.end(), swap_moves.begin(), swap_moves.end());
    std::swap(robot, other);
  }
  return moves;
}
}  // namespace

std::vector<EdgeMove> rotate_by_swaps(const Configuration& start, std::span<const PlaceId> cycle,
                                      std::size_t max_work) {
  // A cycle of n robots takes n - 1 swaps, so any one of its edges can be omitted.
  for (std::size_t first = 0; first < std::min(cycle.size(), kMaxOmittedEdges); ++first) {
    std::vector<EdgeMove> moves = swap_backwards(start, cycle, first, max_work);
    if (!moves.empty()) return moves;
  }
  return {};
}
}  // namespace ktpg
