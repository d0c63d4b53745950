#include <gtest/gtest.h>

#include "daemon/control/json.hpp"
#include "daemon/journal/job.hpp"
#include "daemon/journal/journal.hpp"
#include "daemon/process/scratch_directory.hpp"

namespace hakofleet {
namespace {
/// The lanes are not sorted by origin, so the Layout has to renumber their constraints.
std::shared_ptr<const ktpg::Layout> make_layout(const ktpg::LayoutConstraints& constraints) {
  return std::make_shared<const ktpg::Layout>(
      ktpg::LayoutData{.positions = {{0, 0}, {4, 0}}, .lanes = {{1, 0}, {0, 1}}, .constraints = constraints});
}

ktpg::LayoutConstraints make_constraints() {
  return {.map_id = "hall",
          .places = {{.place = 1, .vehicles = 2, .heading_rad = 1.5}},
          .lanes = {{.lane = 0, .vehicles = 1, .is_reentry_allowed = false},
                    {.lane = 1,
                     .orientation_rad = 0.01,
                     .is_orientation_global = true,
                     .is_rotation_allowed = false,
                     .max_rotation_radps = 0.25}}};
}

TEST(LayoutConstraints, FollowTheirLaneAndVehicleTypeWhenLanesAreSorted) {
  const auto layout = make_layout(make_constraints());
  EXPECT_FALSE(layout->find_lane_constraint(*layout->find_lane(1, 0), 1)->is_reentry_allowed);
  EXPECT_EQ(layout->find_lane_constraint(*layout->find_lane(1, 0), 2), nullptr);
  EXPECT_EQ(layout->find_lane_constraint(*layout->find_lane(0, 1), 2)->max_rotation_radps, 0.25);
  EXPECT_EQ(layout->find_place_constraint(1, 2)->heading_rad, 1.5);
  EXPECT_EQ(layout->find_place_constraint(1, 1), nullptr);
}

TEST(LayoutConstraints, SurviveTheControlSocket) {
  const auto layout = make_layout(make_constraints());
  const auto reply = nlohmann::json::parse(control::to_line(control::layout_to_json(layout->data())));
  EXPECT_EQ(control::layout_from_json(reply).constraints, layout->data().constraints);
}

TEST(LayoutConstraints, AreAddedToAJournalThatLacksTheRecordAndLeaveItsClockUnchanged) {
  const ScratchDirectory directory;
  Journal::create(directory.path(), *make_layout({}), false);
  Database(Journal::file_in(directory.path()), Database::Mode::kOpen)
      .execute("DELETE FROM records WHERE name = 'constraints'");
  const auto layout = make_layout(make_constraints());
  std::int64_t unix_us = 0;
  {
    Journal journal(directory.path());
    unix_us = journal.clock().unix_us;
    EXPECT_EQ(journal.layout()->data().constraints, ktpg::LayoutConstraints{});
    EXPECT_TRUE(journal.is_for(*layout));
    journal.store_constraints(layout->data().constraints);
  }
  const Journal journal(directory.path());
  EXPECT_EQ(journal.layout()->data().constraints, layout->data().constraints);
  EXPECT_EQ(journal.clock().unix_us, unix_us);
}

TEST(LayoutConstraints, MayChangeBetweenTwoRunsOfOneJob) {
  const ScratchDirectory directory;
  Job job;
  job.plan.layout = make_layout({});
  write_job(directory.path(), job);
  Journal::create(directory.path(), *job.plan.layout, false);
  for (const ktpg::LayoutConstraints& constraints : {make_constraints(), ktpg::LayoutConstraints{}}) {
    job.plan.layout = make_layout(constraints);
    write_job(directory.path(), job);
    EXPECT_EQ(read_job(directory.path()).plan.layout->data().constraints, job.plan.layout->data().constraints);
  }
}
}  // namespace
}  // namespace hakofleet
