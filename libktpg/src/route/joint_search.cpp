#include "route/joint_search.hpp"

#include <algorithm>

namespace ktpg {
namespace {
constexpr double kHeuristicWeight = 3;

class JointSearch {
 public:
  JointSearch(const Configuration& start, std::span<const PlaceId> cycle, std::size_t max_work)
      : start_(start), search_(start, std::identity(), max_work) {
    for (RobotId robot = 0; robot < start.vehicles.size(); ++robot) targets_.push_back(search_.get_vertex(robot));
    for (std::size_t index = 0; index < cycle.size(); ++index) {
      const RobotId robot = cycle_robots_.emplace_back(start.occupants[cycle[index]]);
      targets_[robot] = cycle[(index + 1) % cycle.size()];
      mean_edge_m_ += get_target_distance_m(robot, cycle[index]) / static_cast<double>(cycle.size());
    }
  }

  std::vector<EdgeMove> find_moves() {
    while (search_.has_next_state()) {
      search_.load_next_state();
      const std::vector<RobotId> robots = find_displaced_robots();
      if (robots.empty()) return search_.get_moves();
      double remaining_m = 0;
      for (const RobotId robot : robots) remaining_m += get_target_distance_m(robot, search_.get_vertex(robot));
      for (const RobotId robot : robots) add_moves(robot, remaining_m);
    }
    return {};
  }

 private:
  [[nodiscard]] double get_target_distance_m(RobotId robot, PlaceId vertex) const {
    return distance(start_.layout.position(vertex), start_.layout.position(targets_[robot]));
  }

  [[nodiscard]] std::vector<RobotId> find_displaced_robots() const {
    std::vector<RobotId> robots = cycle_robots_;
    for (const EdgeMove& move : search_.get_moves()) robots.push_back(move.robot);
    std::erase_if(robots, [&](RobotId robot) { return search_.get_vertex(robot) == targets_[robot]; });
    std::ranges::sort(robots);
    robots.erase(std::unique(robots.begin(), robots.end()), robots.end());
    return robots;
  }

  /// `robot` moves to a neighbour, after pushing aside the robot that is there.
  void add_moves(RobotId robot, double remaining_m) {
    const auto is_push_allowed = [&](const EdgeMove& move) {
      return move.robot != robot && start_.layout.find_lane(move.from, move.to, start_.vehicles[move.robot]) != nullptr;
    };
    for (const Lane& lane : start_.layout.lanes_from(search_.get_vertex(robot))) {
      if ((lane.vehicles & start_.vehicles[robot]) == 0) continue;
      for (std::vector<EdgeMove>& moves : search_.find_pushes(lane.to, is_push_allowed)) {
        moves.push_back({robot, lane.from, lane.to});
        double next_remaining_m = remaining_m;
        for (const EdgeMove& move : moves)
          next_remaining_m += get_target_distance_m(move.robot, move.to) - get_target_distance_m(move.robot, move.from);
        search_.add_state(std::move(moves), kHeuristicWeight * next_remaining_m / mean_edge_m_);
      }
    }
  }

  const Configuration& start_;
  ConfigurationSearch search_;
  std::vector<RobotId> cycle_robots_;
  std::vector<PlaceId> targets_;  ///< For each robot.
  double mean_edge_m_ = 0;        ///< Of the cycle.
};
}  // namespace

std::vector<EdgeMove> rotate_by_joint_search(const Configuration& start, std::span<const PlaceId> cycle,
                                             std::size_t max_work) {
  return JointSearch(start, cycle, max_work).find_moves();
}
}  // namespace ktpg
