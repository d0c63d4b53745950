#include "tools/viewer/live/follower.hpp"

#include <gmock/gmock.h>

namespace hakofleet::viewer {
namespace {
/// Places 0 to 5, a metre apart on a line, without a profile.
ktpg::Command straight_ahead(ktpg::WaypointNumber authority) {
  ktpg::Command command{.authority = authority, .count = 6};
  for (ktpg::PlaceId place = 0; place < command.count; ++place) {
    command.waypoints[place] = {.place = place, .lane_speed_mps = 2, .top_speed_mps = 2, .position = {1.0 * place, 0}};
  }
  return command;
}

TEST(Follower, EstimateStopsAtTheAuthorityAndStartsWhenThatWasGranted) {
  Follower follower;
  follower.observe({.place = 0}, {}, straight_ahead(0), 30);
  EXPECT_EQ(follower.estimate({}).size(), 1U);

  follower.observe({.place = 0}, {}, straight_ahead(1), 30.25);
  const std::vector<Passage> estimate = follower.estimate({});
  ASSERT_EQ(estimate.size(), 2U);
  EXPECT_EQ(estimate[0].depart_s, 30);
  EXPECT_NEAR(estimate[1].arrive_s, 32, 1e-9);
  EXPECT_EQ(estimate[1].speed_mps, 0);
}

TEST(Follower, LateRobotIsNotDrawnPastTheWaypointThatItOwes) {
  Follower follower;
  follower.observe({.place = 0}, {}, straight_ahead(5), 0.5);
  EXPECT_EQ(follower.estimate({}).back().place, 3U);
  follower.observe({.place = 0}, {}, straight_ahead(5), 5);
  EXPECT_EQ(follower.estimate({}).back().place, 1U);
}

TEST(Follower, KeepsWhatWasPlannedBesideWhatHappened) {
  ktpg::Command command = straight_ahead(2);
  command.waypoints[1].arrive_s = command.waypoints[1].depart_s = 1.5;
  command.waypoints[2].arrive_s = command.waypoints[2].depart_s = 3;
  Follower follower;
  follower.observe({.place = 0}, {}, command, 0);

  command.waypoints[1].arrive_s = command.waypoints[1].depart_s = 4;
  command.waypoints[2].arrive_s = command.waypoints[2].depart_s = 6;
  const std::vector<Arrival> arrivals{{.place = 0}, {.place = 1, .speed_mps = 1, .set_out_s = 2.5, .arrived_s = 4}};
  for (const double now_s : {4.0, 4.2}) follower.observe({.waypoint = 1, .place = 1}, arrivals, command, now_s);

  std::vector<std::pair<ktpg::PlaceId, double>> planned;
  for (const Passage& passage : follower.planned()) planned.emplace_back(passage.place, passage.arrive_s);
  EXPECT_EQ(planned, (decltype(planned){{0, 0}, {1, 1.5}, {1, 4}, {2, 6}}));
  ASSERT_EQ(follower.actual().size(), 2U);
  EXPECT_EQ(follower.actual()[0].depart_s, 2.5);
  EXPECT_EQ(follower.actual()[1].arrive_s, 4);
}

TEST(Follower, CommandThatDoesNotCoverTheReportGivesNoCourse) {
  ktpg::Command command = straight_ahead(ktpg::kNone);
  command.first = 10;
  command.count = 1000;
  for (const ktpg::WaypointNumber waypoint : {0U, 42U, ktpg::kNone}) {
    Follower follower;
    follower.observe({.waypoint = waypoint}, {}, command, 0);
    EXPECT_TRUE(follower.course().empty());
    EXPECT_TRUE(follower.estimate({}).empty());
  }
}
}  // namespace
}  // namespace hakofleet::viewer
