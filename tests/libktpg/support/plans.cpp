#include "plans.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ktpg::test {
namespace {
double between(Random& random, double low, double high) { return low + (high - low) * random.unit(); }
}  // namespace

std::shared_ptr<const Layout> grid(const std::vector<std::string_view>& rows) {
  std::vector<Cell> cells;
  for (int y = 0; y < std::ssize(rows); ++y) {
    for (int x = 0; x < std::ssize(rows[y]); ++x) {
      if (rows[y][x] != '#') cells.push_back({x, y});
    }
  }
  return std::make_shared<Layout>(make_grid_layout(cells));
}

std::shared_ptr<const Layout> random_grid(Random& random, int width, int height, double obstacles) {
  std::vector<Cell> cells;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (y == 0 || random.unit() >= obstacles) cells.push_back({x, y});
    }
  }
  const Layout all = make_grid_layout(cells);
  PlaceId place = 0;
  std::vector<Cell> joined;
  std::ranges::copy_if(cells, std::back_inserter(joined), [&](Cell) { return all.leads(place++, 0, kAnyVehicle); });
  return std::make_shared<Layout>(make_grid_layout(joined));
}

std::shared_ptr<const Layout> random_graph(Random& random, int side) {
  LayoutData data;
  const auto at = [&](int x, int y) { return static_cast<PlaceId>(y * side + x); };
  const auto join = [&](PlaceId a, PlaceId b, bool both_ways) {
    const auto limit = static_cast<float>(random.unit() < 0.3 ? between(random, 0.4, 1.5) : kInfinity);
    data.lanes.push_back({a, b, limit});
    if (both_ways) data.lanes.push_back({b, a, limit});
  };
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      data.positions.push_back(
          {2.0 * x + between(random, -0.7, 0.7), 2.0 * y + (y % 2 == 0 ? 0 : between(random, -0.9, 0.9))});
      if (x > 0) join(at(x - 1, y), at(x, y), true);
      if (y > 0) join(at(x, y - 1), at(x, y), x == 0 || random.unit() < 0.7);
      if (x > 0 && y > 0 && random.unit() < 0.3) join(at(x - 1, y - 1), at(x, y), false);
      if (x > 0 && y > 0 && random.unit() < 0.3) join(at(x - 1, y), at(x, y - 1), true);
    }
  }
  return std::make_shared<Layout>(std::move(data));
}

std::vector<PlaceId> pick_scattered_places(Random& random, const Layout& layout, std::size_t count) {
  std::vector<PlaceId> places;
  while (places.size() < count) {
    const PlaceId place = random.below(layout.place_count());
    const auto is_far = [&](PlaceId other) { return distance(layout.position(place), layout.position(other)) > 2.5; };
    if (std::ranges::all_of(places, is_far)) places.push_back(place);
  }
  return places;
}

PlaceId cell(const Layout& layout, int x, int y) {
  return layout.find_place(std::to_string(x) + "," + std::to_string(y)).value();
}

Plan plan_on(const std::shared_ptr<const Layout>& layout, const std::vector<std::vector<Cell>>& paths) {
  Plan plan{layout};
  for (const auto& path : paths) {
    RobotPlan robot{.name = std::to_string(plan.robots.size())};
    for (std::size_t step = 0; step < path.size(); ++step) {
      if (step == 0 || path[step] != path[step - 1])
        robot.visits.push_back({cell(*layout, path[step].x, path[step].y), static_cast<float>(step)});
    }
    plan.robots.push_back(std::move(robot));
  }
  return plan;
}

Plan random_plan(Random& random, const std::shared_ptr<const Layout>& layout, std::size_t robots, int steps,
                 bool rotations) {
  Plan plan{layout};
  std::vector<RobotId> occupant(layout->place_count(), kNone);
  while (plan.robots.size() < robots) {
    const PlaceId place = random.below(occupant.size());
    if (occupant[place] != kNone) continue;
    occupant[place] = static_cast<RobotId>(plan.robots.size());
    plan.robots.push_back({.name = std::to_string(plan.robots.size()), .visits = {{place, 0}}});
  }
  const auto here = [&](RobotId robot) { return plan.robots[robot].visits.back().place; };
  for (int step = 1; step <= steps; ++step) {
    std::vector<PlaceId> wish(robots, kNone);
    std::vector<bool> wanted(occupant.size());
    for (RobotId robot = 0; robot < robots; ++robot) {
      const auto& visits = plan.robots[robot].visits;
      const auto lanes = layout->lanes_from(here(robot));
      PlaceId to = lanes[random.below(lanes.size())].to;
      const Point position = layout->position(here(robot));
      for (const Lane& lane : lanes) {
        const bool straight = visits.size() > 1 && !bends(position - layout->position(visits.end()[-2].place),
                                                          layout->position(lane.to) - position);
        if (straight && random.unit() < (rotations ? 0.1 : 0.85)) to = lane.to;
      }
      if (!wanted[to]) wish[robot] = to;
      wanted[to] = true;
    }
    // A robot moves if the chain of those ahead of it ends on a free place, or closes in a ring.
    std::vector<RobotId> movers;
    for (RobotId robot = 0; robot < robots; ++robot) {
      RobotId ahead = robot;
      int length = 0;
      while (ahead != kNone && wish[ahead] != kNone && (length++ == 0 || ahead != robot)) ahead = occupant[wish[ahead]];
      if (ahead == kNone || (rotations && ahead == robot && length > 3)) movers.push_back(robot);
    }
    for (const RobotId robot : movers) occupant[here(robot)] = kNone;
    for (const RobotId robot : movers) {
      occupant[wish[robot]] = robot;
      plan.robots[robot].visits.push_back({wish[robot], static_cast<float>(step)});
    }
  }
  return plan;
}

void mix_fleet(Random& random, Plan& plan) {
  for (RobotPlan& robot : plan.robots) {
    const double quarter_turn_s = between(random, 0.1, 1.5);
    robot.spec.limits = {between(random, 0.5, 3),
                         between(random, 0.3, 2.5),
                         between(random, 0.3, 2.5),
                         quarter_turn_s,
                         quarter_turn_s * between(random, 1, 2),
                         random.unit() < 0.3 ? Drive::kOmnidirectional : Drive::kDifferential};
    robot.heading_rad = between(random, -3, 3);
  }
}
}  // namespace ktpg::test
