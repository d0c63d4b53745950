#pragma once
#include <string_view>

#include "ktpg/model/plan.hpp"
#include "ktpg/model/random.hpp"

namespace ktpg::test {
/// One string for each row; '#' is an obstacle.
std::shared_ptr<const Layout> grid(const std::vector<std::string_view>& rows);
/// With about this share of obstacles, all free cells joined.
std::shared_ptr<const Layout> random_grid(Random& random, int width, int height, double obstacles);
/// A bent lattice with diagonals that cross, one-way lanes and speed limits. Every place can be reached.
std::shared_ptr<const Layout> random_graph(Random& random, int side);

/// Places over 2.5 m apart, so that any two robots can stand on them.
std::vector<PlaceId> pick_scattered_places(Random& random, const Layout& layout, std::size_t count);

PlaceId cell(const Layout& layout, int x, int y);
/// Each robot's cell at each step.
Plan plan_on(const std::shared_ptr<const Layout>& layout, const std::vector<std::vector<Cell>>& paths);

/// Robots that wander, mostly straight on, and follow each other closely.
Plan random_plan(Random& random, const std::shared_ptr<const Layout>& layout, std::size_t robots, int steps,
                 bool rotations = false);
/// Gives each robot its own limits, drive and heading.
void mix_fleet(Random& random, Plan& plan);
}  // namespace ktpg::test
