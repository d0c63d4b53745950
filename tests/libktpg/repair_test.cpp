// Repairs of rotations and of footprint conflicts, judged by the waypoints that the robots really visit.
#include "ktpg/route/solve.hpp"
#include "route/skipped_waypoints.hpp"
#include "support/distant_vertices.hpp"
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

/// The waypoints outside the longest common subsequence of `waypoints` and `rows`.
std::size_t count_unvisited(std::span<const Visit> waypoints, std::span<const TraceRow> rows) {
  std::vector<std::size_t> lengths(rows.size() + 1);
  for (const Visit& waypoint : waypoints) {
    const std::vector<std::size_t> previous = lengths;
    for (std::size_t row = 0; row < rows.size(); ++row)
      lengths[row + 1] =
          std::max({lengths[row], previous[row + 1], previous[row] + (rows[row].place == waypoint.place ? 1 : 0)});
  }
  return waypoints.size() - lengths.back();
}

std::size_t count_unvisited(const Plan& plan, const Trace& trace) {
  std::size_t unvisited_count = 0;
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot)
    unvisited_count += count_unvisited(plan.robots[robot].visits, trace[robot]);
  return unvisited_count;
}

Outcome expect_every_waypoint_visited(const Plan& plan) {
  Outcome outcome = run(plan, kQuick);
  expect_safe_arrival(outcome);
  EXPECT_EQ(find_motion_fault(plan, outcome.trace), "");
  EXPECT_EQ(count_unvisited(plan, outcome.trace), 0U);
  return outcome;
}

/// Rooms of 2 by 2 cells, joined by corridors so that no robot can drive around a rotation.
std::shared_ptr<const Layout> make_corridor_layout() {
  return grid({"..##..##..",  //
               "......#...",  //
               "#.###....#",  //
               "#.###.##.#",  //
               "..##..##..",  //
               "..#...#..."});
}

/// Four robots that rotate `rotation_count` times on the cells from (x, 0) to (x + 1, 1).
std::vector<std::vector<Cell>> make_rotating_paths(int x, std::size_t rotation_count) {
  const std::vector<Cell> cycle{{x, 0}, {x + 1, 0}, {x + 1, 1}, {x, 1}};
  std::vector<std::vector<Cell>> paths(cycle.size());
  for (std::size_t robot = 0; robot < paths.size(); ++robot) {
    for (std::size_t step = 0; step <= rotation_count; ++step) paths[robot].push_back(cycle[(robot + step) % 4]);
  }
  return paths;
}

/// A path that alternates between two cells.
std::vector<Cell> make_shuttle_path(Cell first, Cell second, std::size_t waypoint_count) {
  std::vector<Cell> path;
  while (path.size() < waypoint_count) path.push_back(path.size() % 2 == 0 ? first : second);
  return path;
}

TEST(Repair, RotationsBetweenCorridorsKeepEveryWaypoint) {
  std::uint64_t rotation_count = 0;
  for_seeds(12, [&](Random& random) {
    const Plan plan = random_plan(random, make_corridor_layout(), 20 + random.below(8), 80, true);
    rotation_count += expect_every_waypoint_visited(plan).counts.rotations;
  });
  EXPECT_GT(rotation_count, 30U);
}

TEST(Repair, LongRoutesThatRevisitVerticesKeepEveryWaypoint) {
  std::uint64_t rotation_count = 0;
  for_seeds(10, [&](Random& random) {
    const auto layout = random_grid(random, 14, 12, 0.25);
    const Plan plan = random_plan(random, layout, layout->place_count() * 2 / 3, 200, true);
    rotation_count += expect_every_waypoint_visited(plan).counts.rotations;
  });
  EXPECT_GT(rotation_count, 100U);
}

TEST(Repair, ARotationInADeadEndIsMadeAtTheNearestJunction) {
  const Plan plan = plan_on(grid({"..#####.", "........", "#######."}), make_rotating_paths(0, 1));
  EXPECT_EQ(expect_every_waypoint_visited(plan).counts.rotations, 1U);
}

TEST(Repair, AFullLoopWithTwoSideCorridorsRotates) {
  const std::vector<Cell> loop{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {3, 1}, {3, 2}, {2, 2}, {1, 2}, {0, 2}, {0, 1}};
  std::vector<std::vector<Cell>> paths;
  for (std::size_t index = 0; index < loop.size(); ++index)
    paths.push_back({loop[index], loop[(index + 1) % loop.size()]});
  expect_every_waypoint_visited(plan_on(grid({"....##", ".##...", "....##", ".#####"}), paths));
}

TEST(Repair, ARotationOnOneWayEdgesIsAvoidedByWaitingBeforeIt) {
  // Three robots each enter a one-way triangle, drive along one of its edges, and leave it.
  LayoutData data;
  Plan plan;
  for (PlaceId corner = 0; corner < 3; ++corner) {
    const Point direction = direction_of(2.1 * corner);
    const Point exit_direction = direction_of(2.1 * corner + 0.6);
    data.positions.insert(data.positions.end(), {{6 * direction.x, 6 * direction.y},
                                                 {2 * direction.x, 2 * direction.y},
                                                 {6 * exit_direction.x, 6 * exit_direction.y}});
    const PlaceId entry = 3 * corner;
    const PlaceId next_corner = (entry + 4) % 9;
    data.lanes.insert(data.lanes.end(), {{entry, entry + 1}, {entry + 1, next_corner}, {entry + 1, entry + 2}});
    plan.robots.push_back(
        {std::to_string(corner), {{entry, 0}, {entry + 1, 1}, {next_corner, 2}, {next_corner + 1, 3}}});
  }
  plan.layout = std::make_shared<Layout>(std::move(data));
  const Outcome outcome = expect_every_waypoint_visited(plan);
  EXPECT_EQ(outcome.counts.rotations, 1U);
  EXPECT_THAT(outcome.summary.rerouted, IsEmpty());
}

/// Four robots that fill a closed room and rotate back to their starts, so they must skip 16 waypoints. A fifth robot
/// brings the plan to `waypoint_count` waypoints.
Plan make_closed_room_plan(std::size_t waypoint_count) {
  auto paths = make_rotating_paths(0, 4);
  paths.push_back(make_shuttle_path({3, 0}, {3, 1}, waypoint_count - 20));
  return plan_on(grid({"..#.", "..#."}), paths);
}

TEST(Repair, SkipsAtMostOnePercentOfTheWaypoints) {
  const Plan plan = make_closed_room_plan(1600);
  const Outcome outcome = run(plan, kQuick);
  expect_safe_arrival(outcome);
  EXPECT_EQ(count_unvisited(plan, outcome.trace), 16U);

  EXPECT_THAT(refusal([] { run(make_closed_room_plan(1599), kQuick); }),
              AllOf(HasSubstr("robots 0, 1, 2, 3 form a rotation through the cells (x,y) = "), HasSubstr("99 %")));
}

TEST(Repair, MaySkipAnyWaypointButTheLastUnderOptimizedRoutes) {
  expect_safe_arrival(run(make_closed_room_plan(30), {.routes = Freedom::kOptimize, .effort = 0.01}));
}

TEST(Repair, ARefusalNamesTheRotationThatHasNoRepair) {
  // The rotation of robots 0 to 3 has a repair, though no bypass. That of robots 4 to 7 is in a closed room.
  auto paths = make_rotating_paths(0, 1);
  for (std::vector<Cell> path : make_rotating_paths(6, 1)) {
    path.insert(path.begin(), path.front());
    paths.push_back(path);
  }
  EXPECT_THAT(
      refusal([&] {
        run(plan_on(grid({"..##.#..", ".....#..", "####.###"}), paths), kQuick);
      }),
      HasSubstr("robots 4, 5, 6, 7 form a rotation through the cells (x,y) = (6,0) (7,0) (7,1) (6,1) at step 2"));
}

TEST(Repair, CountsSkippedWaypointsByTheLongestCommonSubsequence) {
  for_seeds(200, [](Random& random) {
    Plan plan{.robots = {{}}};
    Routing routing{.paths = {{}}};
    Trace trace(1);
    for (std::size_t count = random.below(12); count > 0; --count) plan.robots[0].visits.push_back({random.below(4)});
    for (std::size_t count = random.below(12); count > 0; --count) {
      routing.paths[0].places.push_back(random.below(4));
      trace[0].push_back({.place = routing.paths[0].places.back()});
    }
    EXPECT_EQ(count_skipped_waypoints(plan, routing), count_unvisited(plan, trace));
  });
}

/// Robots of radius 0.6 m, which exclude each other from adjacent cells.
Plan make_large_robot_plan(const std::vector<std::string_view>& rows, const std::vector<std::vector<Cell>>& paths) {
  Plan plan = plan_on(grid(rows), paths);
  for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.6;
  return plan;
}

TEST(FootprintRepair, AParkedRobotStepsAsideAndComesBack) {
  const std::vector<std::vector<Cell>> paths{{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}}, {{2, 1}}};
  const Outcome outcome = expect_every_waypoint_visited(make_large_robot_plan({".....", "##.##", "##.##"}, paths));
  EXPECT_EQ(outcome.trace[0].size(), 5U);
  EXPECT_EQ(outcome.trace[1].size(), 3U);

  EXPECT_THAT(refusal([&] {
                run(make_large_robot_plan({".....", "##.##"}, paths), kQuick);
              }),
              HasSubstr("robot 0 cannot get to 2,0 without touching robot 1, which has parked on 2,1"));
}

TEST(FootprintRepair, ARefusalNamesTheCycle) {
  // Robot 1 waits in a bay for robot 0 to pass, but the bay is too shallow.
  const Plan plan =
      make_large_robot_plan({".....", "##.##"}, {{{0, 0}, {0, 0}, {0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}},
                                                 {{4, 0}, {3, 0}, {2, 0}, {2, 1}, {2, 1}, {2, 0}, {1, 0}, {0, 0}}});
  EXPECT_THAT(refusal([&] { run(plan, kQuick); }), AllOf(HasSubstr("robots 0, 1 form a cycle"), HasSubstr("(2,0)")));
}

/// `count` plans for small robots, each of which starts where the one before ends.
std::vector<Plan> solve_consecutive_plans(Random& random, const std::shared_ptr<const Layout>& layout,
                                          std::size_t robot_count, std::size_t count) {
  std::vector<Plan> plans;
  std::vector<PlaceId> starts = pick_distant_vertices(random, *layout, robot_count);
  while (plans.size() < count) {
    const std::vector<PlaceId> goals = pick_distant_vertices(random, *layout, robot_count);
    std::vector<Errand> errands;
    for (RobotId robot = 0; robot < robot_count; ++robot)
      errands.push_back({starts[robot], goals[robot], {.radius_m = 0.05}});
    plans.push_back(solve(layout, errands, random()));
    starts = goals;
  }
  return plans;
}

Plan concatenate_plans(std::span<const Plan> plans) {
  Plan whole = plans[0];
  for (const Plan& plan : plans.subspan(1)) {
    float first_step = 0;
    for (const RobotPlan& robot : whole.robots) first_step = std::max(first_step, robot.visits.back().step);
    for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
      for (const Visit& visit : std::span(plan.robots[robot].visits).subspan(1))
        whole.robots[robot].visits.push_back({visit.place, first_step + visit.step});
    }
  }
  return whole;
}

TEST(FootprintRepair, RobotsOfMixedSizesVisitEveryWaypointOnRandomGraphs) {
  std::size_t rerouted_count = 0;
  for_seeds(25, [&](Random& random) {
    Plan plan = concatenate_plans(solve_consecutive_plans(random, random_graph(random, 7), 10, 4));
    for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.4 + 0.6 * random.unit();
    rerouted_count += expect_every_waypoint_visited(plan).summary.rerouted.size();
    Simulation simulation(plan, kQuick);
    EXPECT_GE(least_clearance_m(simulation, plan, kSecond / 10), 0);
  });
  EXPECT_GT(rerouted_count, 25U);
}

TEST(SubmittedPlans, KeepTheirEndsThroughRestartsStallsAndOtherRobotsGoals) {
  for_seeds(40, [](Random& random) {
    const auto layout = random_graph(random, 7);
    std::vector<Plan> plans = solve_consecutive_plans(random, layout, 6, 3);
    for (RobotPlan& robot : plans[0].robots) robot.spec.radius_m = 0.3 + 0.4 * random.unit();
    const Options options{.routes = static_cast<Freedom>(random.below(2)), .effort = 0.02};
    // After 100 s the planner gives up on the stalled robot.
    Simulation simulation(plans[0], options, {.stalls = {{0, 10 * random.unit(), 150.0 * random.below(2)}}});
    Coordinator& fleet = simulation.coordinator();
    std::uint32_t generation = 1;
    for (const Plan& plan : std::span(plans).subspan(1)) {
      simulation.run_until(simulation.now() + random.below(8 * kSecond));
      if (random.below(2) == 0) fleet = Coordinator(layout, fleet.save(), options, ++generation, simulation.now());
      fleet.submit(plan);
    }
    // The others are moved aside for this goal as they become idle.
    fleet.go_to(1, plans.back().robots[2].visits.back().place);
    for (int restart_count = 0; restart_count < 3; ++restart_count) {
      simulation.run_until(simulation.now() + random.below(60 * kSecond));
      fleet = Coordinator(layout, fleet.save(), options, ++generation, simulation.now());
    }
    simulation.run();

    const Trace trace = simulation.take_trace();
    EXPECT_EQ(find_overlap(trace), "");
    if (options.routes == Freedom::kKeep) {
      EXPECT_EQ(count_unvisited(concatenate_plans(plans), trace), 0U);
    }
    for (RobotId robot = 0; robot < trace.size(); ++robot) {
      std::vector<Visit> ends;
      for (const Plan& plan : plans) {
        if (ends.empty() || ends.back().place != plan.robots[robot].visits.back().place)
          ends.push_back(plan.robots[robot].visits.back());
      }
      EXPECT_EQ(count_unvisited(ends, trace[robot]), 0U) << "robot " << robot;
    }
  });
}

TEST(SubmittedPlans, KeepEveryWaypointOfARobotThatContinuesItsOldWaypointNumbers) {
  // Each robot shuttles, rotates and exits. The rotation's detour is later replaced by a change of order.
  const std::vector<Cell> cycle{{1, 1}, {2, 1}, {2, 2}, {1, 2}};
  const std::vector<Cell> outside{{0, 1}, {2, 0}, {3, 2}, {1, 3}};
  const std::vector<Cell> exits{{3, 1}, {2, 3}, {0, 2}, {1, 0}};
  std::vector<std::vector<Cell>> paths;
  for (std::size_t robot = 0; robot < cycle.size(); ++robot) {
    paths.push_back(make_shuttle_path(cycle[robot], outside[robot], 11));
    paths.back().insert(paths.back().end(), {cycle[(robot + 1) % cycle.size()], exits[robot]});
  }
  const Plan plan = plan_on(grid({"....", "....", "....", "...."}), paths);
  Coordinator fleet(Plan{plan.layout}, {});
  fleet.submit(plan);
  constexpr WaypointNumber kFirstNumber = 4;
  for (RobotId robot = 0; robot < cycle.size(); ++robot) {
    fleet.observe(
        robot, {.waypoint = kFirstNumber, .authority = kFirstNumber, .place = plan.robots[robot].visits[0].place}, 0);
  }
  for (Micros now = 0; now < 10 * kSecond; now += kSecond / 10) fleet.step(now);

  const FleetState state = fleet.save();
  for (RobotId robot = 0; robot < cycle.size(); ++robot) {
    ASSERT_EQ(state.robots[robot].first, kFirstNumber);
    std::vector<TraceRow> rows;
    for (const SavedWaypoint& waypoint : state.robots[robot].route) rows.push_back({.place = waypoint.place});
    EXPECT_EQ(count_unvisited(plan.robots[robot].visits, rows), 0U) << "robot " << robot;
  }
}
}  // namespace
}  // namespace ktpg::test
