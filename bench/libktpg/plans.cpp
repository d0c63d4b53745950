#include "plans.hpp"

#include <algorithm>
#include <numeric>

#include "ktpg/model/random.hpp"
#include "ktpg/route/solve.hpp"

namespace ktpg::bench {
Plan warehouse_plan(std::size_t robots) {
  const int height = 4 * static_cast<int>(std::sqrt(static_cast<double>(robots)) * 0.8) + 2;
  std::vector<Cell> cells;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < 2 * height; ++x) {
      if (y % 4 < 2 || x % 12 < 2 || x + 2 >= 2 * height) cells.push_back({x, y});
    }
  }
  Random random(robots, 0);
  std::vector<PlaceId> places(cells.size());
  std::iota(places.begin(), places.end(), 0U);
  for (std::size_t i = 0; i < 2 * robots; ++i) std::swap(places[i], places[i + random.below(places.size() - i)]);
  const RobotSpec instant{
      .limits = {.max_speed_mps = 1, .accel_mps2 = 1000, .brake_mps2 = 1000, .drive = Drive::kOmnidirectional}};
  std::vector<Errand> errands;
  errands.reserve(robots);
  for (std::size_t i = 0; i < robots; ++i) errands.push_back({places[i], places[robots + i], instant});
  Plan plan = solve(std::make_shared<Layout>(make_grid_layout(cells)), errands);
  for (RobotPlan& robot : plan.robots) robot.spec = {};
  return plan;
}

Plan tiled(const Plan& plan, int copies) {
  const auto& positions = plan.layout->data().positions;
  const int pitch = static_cast<int>(positions.back().y) + 2;
  Plan result;
  std::vector<Cell> cells;
  for (int copy = 0; copy < copies; ++copy) {
    for (RobotPlan robot : plan.robots) {
      robot.name = std::to_string(result.robots.size());
      for (Visit& visit : robot.visits) visit.place += static_cast<PlaceId>(cells.size());
      result.robots.push_back(std::move(robot));
    }
    for (const Point position : positions)
      cells.push_back({static_cast<int>(position.x), static_cast<int>(position.y) + copy * pitch});
  }
  result.layout = std::make_shared<Layout>(make_grid_layout(cells));
  return result;
}

Plan repeated(const Plan& plan, int times) {
  float length = 0;
  for (const RobotPlan& robot : plan.robots) length = std::max(length, robot.visits.back().step + 1);
  Plan result = plan;
  for (std::size_t robot = 0; robot < plan.robots.size(); ++robot) {
    const auto& once = plan.robots[robot].visits;
    auto& visits = result.robots[robot].visits;
    for (int time = 1; time < times; ++time) {
      const float start = length * static_cast<float>(time);
      for (std::size_t k = 1; k < once.size(); ++k) {
        const std::size_t back = once.size() - k;
        visits.push_back(time % 2 == 0 ? Visit{once[k].place, start + once[k].step}
                                       : Visit{once[back - 1].place, start + length - once[back].step});
      }
    }
  }
  return result;
}
}  // namespace ktpg::bench
