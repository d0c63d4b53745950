#include <bitset>

#include "profile/speed_planner.hpp"
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
TEST(Move, TakesTheTimeAskedWithinItsLimitsAndCanStopWhereItMust) {
  for_seeds(500, [](Random& random) {
    const Limits limits{
        .max_speed_mps = 2, .accel_mps2 = 0.3 + 2 * random.unit(), .brake_mps2 = 0.3 + 2 * random.unit()};
    const double length = 0.2 + 5 * random.unit();
    const double entry = random.below(4) == 0 ? 0 : 2 * random.unit();
    const double exit = std::clamp(2 * random.unit(), speed_after_braking(limits, entry, length),
                                   speed_after(entry, length, limits.accel_mps2));
    const Stretch stretch{length, 2, entry, exit};
    const double seconds =
        std::lerp(fastest_time(limits, stretch), std::min(slowest_time(limits, stretch), 20.0), random.unit());
    Move move(limits, stretch, seconds);
    EXPECT_NEAR(move.duration_s(), seconds, 1e-8);

    const double beyond = std::max(braking_distance(limits, entry) - length, 0.0) + 3 * random.unit();
    move.keep_able_to_stop(limits, beyond);
    const double dt = move.duration_s() / 50.0000001;
    for (int i = 1; i <= 50; ++i) {
      const Move::Sample now = move.at(i * dt);
      const double accel = (now.speed_mps - move.at((i - 1) * dt).speed_mps) / dt;
      ASSERT_TRUE(accel <= limits.accel_mps2 + 1e-6 && accel >= -limits.brake_mps2 - 1e-6 && now.speed_mps <= 2 + 1e-9);
      ASSERT_LE(now.covered_m + braking_distance(limits, now.speed_mps), length + beyond + 1e-6);
    }
    EXPECT_NEAR(move.at(50 * dt).covered_m, length, 1e-5);
    EXPECT_NEAR(move.at(50 * dt).speed_mps, move.exit_mps(), 1e-5);
  });
}

/// The least time for the reference robot to drive `opens_s.size()` cells from `speed` to rest, found by trying
/// every sequence of accelerations -1, 0 and 1 in steps of 0.1 s. Cell k may not be left before opens_s[k].
double exhaustive_time(const std::vector<double>& opens_s, int speed, bool guard) {
  constexpr int kTopSpeed = 20;
  constexpr int kCell = 200;
  using Positions = std::bitset<8 * kCell + 1>;
  std::vector<Positions> reached(kTopSpeed + 1);
  reached[speed].set(0);
  for (int tick = 1;; ++tick) {
    const auto shut = std::ranges::find_if(opens_s, [&](double open_s) { return open_s > tick / 10.0 - 0.05; });
    const int fence = static_cast<int>(shut - opens_s.begin()) * kCell;
    std::vector<Positions> next(kTopSpeed + 1);
    for (int to = 0; to <= kTopSpeed; ++to) {
      for (int from = std::max(0, to - 1); from <= std::min(kTopSpeed, to + 1); ++from)
        next[to] |= reached[from] << (from + to);
      const int most = fence - (guard ? to * to : 0);
      next[to] &= most < 0 ? Positions() : ~Positions() >> (8 * kCell - most);
    }
    reached = next;
    if (reached[0][opens_s.size() * kCell]) return tick / 10.0;
  }
}

double planned_time(const std::vector<double>& opens_s, double speed, bool guard) {
  std::vector<Checkpoint> points(opens_s.size() + 1);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const double top = std::min(2.0, std::sqrt(2.0 * static_cast<double>(opens_s.size() - k)));
    points[k] = {.along_m = static_cast<double>(k), .lane_speed_mps = 2, .top_speed_mps = static_cast<float>(top)};
  }
  points[0].speed_mps = speed;
  SpeedPlanner planner;
  planner.reset({}, guard, points, 0, 0);
  for (const double open_s : opens_s) planner.extend(open_s);
  for (std::size_t k = 0; k < opens_s.size(); ++k) EXPECT_GE(points[k].depart_s, opens_s[k] - 1e-6);
  return points.back().arrive_s;
}

TEST(SpeedPlanner, IsAsFastAsAnExhaustiveSearch) {
  for_seeds(40, [](Random& random) {
    const int speed = random.below(2) == 0 ? 0 : 20;
    std::vector<double> opens_s(4 + random.below(5));
    for (std::size_t k = speed / 10; k < opens_s.size(); ++k)
      opens_s[k] = random.below(2) == 0 ? 0 : random.below(70) / 10.0;
    const double planned_s = planned_time(opens_s, speed / 10.0, false);
    const double searched_s = exhaustive_time(opens_s, speed, false);
    EXPECT_LE(planned_s, searched_s + 1e-3) << "from speed " << speed << " through " << testing::PrintToString(opens_s);
    EXPECT_GE(planned_s, searched_s - 0.25) << "faster than the steps of the search can explain";
  });
}

TEST(SpeedPlanner, UnderTheGuardIsWithinATenthOfASecondOfAnExhaustiveSearch) {
  for_seeds(20, [](Random& random) {
    std::vector<double> opens_s(4 + random.below(5));
    opens_s[random.below(opens_s.size())] = random.below(70) / 10.0;
    const double planned_s = planned_time(opens_s, 0, true);
    const double searched_s = exhaustive_time(opens_s, 0, true);
    EXPECT_LE(planned_s, searched_s + 0.1);
    EXPECT_GE(planned_s, searched_s - 0.25);
  });
}

TEST(SpeedPlanner, KeepsADeadlineAtTheCostOfItsRunUp) {
  std::vector<Checkpoint> points(11);
  for (std::size_t k = 0; k < points.size(); ++k)
    points[k] = {.along_m = static_cast<double>(k), .lane_speed_mps = 2, .top_speed_mps = 2};
  SpeedPlanner planner;
  planner.reset({}, false, points, 0, 0);
  for (int k = 0; k < 6; ++k) planner.extend(0);
  points[5].deadline_s = 4.6;
  planner.extend(30);
  EXPECT_LE(points[5].arrive_s, 4.6);
  EXPECT_NEAR(points[6].depart_s, 30, 1e-6);
  EXPECT_NEAR(points[6].speed_mps, std::sqrt(2.0), 1e-6);
}
}  // namespace
}  // namespace ktpg::test
