#include "route/skipped_waypoints.hpp"

#include <algorithm>
#include <unordered_map>

namespace ktpg {
namespace {
constexpr std::size_t kWaypointsPerSkip = 100;

/// The length of the longest common subsequence, by Hunt and Szymanski's algorithm.
std::size_t count_visited_in_order(std::span<const Visit> waypoints, std::span<const PlaceId> path) {
  if (std::ranges::equal(waypoints, path, {}, &Visit::place)) return waypoints.size();
  std::unordered_map<PlaceId, std::vector<std::size_t>> descending_indices;
  for (std::size_t index = path.size(); index > 0; --index) descending_indices[path[index - 1]].push_back(index - 1);
  // For each length, the least index in `path` at which a common subsequence of that length ends.
  std::vector<std::size_t> end_indices;
  for (const Visit& waypoint : waypoints) {
    for (const std::size_t index : descending_indices[waypoint.place]) {
      const auto end_index = std::ranges::lower_bound(end_indices, index);
      if (end_index == end_indices.end()) {
        end_indices.push_back(index);
      } else {
        *end_index = index;
      }
    }
  }
  return end_indices.size();
}
}  // namespace

std::size_t get_max_skipped_count(const Plan& plan) {
  std::size_t waypoint_count = 0;
  for (const RobotPlan& robot : plan.robots) waypoint_count += robot.visits.size();
  return waypoint_count / kWaypointsPerSkip;
}

std::size_t count_skipped_waypoints(const Plan& plan, const Routing& routing) {
  std::size_t skipped_count = 0;
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
    const std::vector<Visit>& waypoints = plan.robots[robot].visits;
    skipped_count += waypoints.size() - count_visited_in_order(waypoints, routing.paths[robot].places);
  }
  return skipped_count;
}
}  // namespace ktpg
