// Live operations, restarts and restored backups on metric graphs with mixed radii, judged by sampled positions.
#include "support/expect.hpp"

namespace ktpg::test {
namespace {
constexpr RobotId kRobotCount = 7;
constexpr Micros kSamplePeriod = 50'000;

/// A fleet whose coordinator is stored at each revision, as the service does, and whose robots are watched.
class MonitoredFleet {
 public:
  explicit MonitoredFleet(Random& random)
      : random_(random),
        plan_(make_idle_fleet(random)),
        simulation_(plan_, kQuick,
                    {.report_latency_s = 1.5 * random.unit(), .report_loss = 0.6 * random.below(2), .seed = random()}),
        coordinator_(simulation_.coordinator()) {
    run_for(1);
  }

  void apply_random_operation() {
    const RobotId robot = random_.below(kRobotCount);
    const PlaceId place = random_.below(plan_.layout->place_count());
    const std::uint32_t choice = random_.below(12);
    if (choice == 0) coordinator_.hold(robot);
    if (choice == 1) coordinator_.cancel(robot);
    if (choice == 2) coordinator_.block(place);
    if (choice == 3 && !coordinator_.blocked().empty()) coordinator_.unblock(coordinator_.blocked().front());
    if (choice == 4 || choice == 5) coordinator_.resume(robot);
    if (choice > 5) coordinator_.go_to(robot, place, 2 * random_.unit());
    run_for(2 * random_.unit());
  }

  void restart() { restore(saved_states_.back()); }

  /// Restores a random earlier state, and acts as the manual tells an operator to.
  void restore_backup() {
    restore(saved_states_[random_.below(saved_states_.size())]);
    coordinator_.begin_verification(random_.below(1U << 30U));
    for (int second = 0; second < 60 && coordinator_.find_unverified_robot(); ++second) {
      coordinator_.go_to(random_.below(kRobotCount), get_place(random_.below(kRobotCount)));
      run_for(1);
    }
    if (coordinator_.find_unverified_robot()) add_misplaced_robots();
    for (int second = 0; second < 60 && coordinator_.find_unverified_robot(); ++second) run_for(1);
    coordinator_.end_verification();
    run_for(1);
  }

  /// Enlarges a robot in the way that a restart with another configuration does.
  void enlarge_robot() {
    const RobotId robot = random_.below(kRobotCount);
    RobotSpec spec = plan_.robots[robot].spec;
    spec.radius_m = 0.75;
    coordinator_.set_spec(robot, spec);
    for (int second = 0; second < 60 && coordinator_.save().robots[robot].spec.radius_m != spec.radius_m; ++second) {
      run_for(1);
    }
    if (coordinator_.status(robot).activity == Activity::kMisconfigured) {
      coordinator_.set_spec(robot, plan_.robots[robot].spec);
    } else {
      plan_.robots[robot].spec = spec;
    }
    run_for(0.1);
  }

  /// Returns how many robots have finished their work. The others must be waiting for a route.
  int finish() {
    for (RobotId robot = 0; robot < kRobotCount; ++robot) coordinator_.resume(robot);
    for (const PlaceId place : coordinator_.blocked()) coordinator_.unblock(place);
    least_clearance_m_ = std::min(least_clearance_m_, least_clearance_m(simulation_, plan_, kSamplePeriod));
    int idle_count = 0;
    for (RobotId robot = 0; robot < kRobotCount; ++robot) {
      const RobotStatus status = coordinator_.status(robot);
      EXPECT_THAT(status.activity, testing::AnyOf(Activity::kIdle, Activity::kRouting)) << "robot " << robot;
      EXPECT_EQ(status.place, get_place(robot));
      idle_count += status.activity == Activity::kIdle ? 1 : 0;
    }
    return idle_count;
  }

  [[nodiscard]] double get_least_clearance_m() const { return least_clearance_m_; }

 private:
  static Plan make_idle_fleet(Random& random) {
    Plan plan{random_graph(random, 7)};
    for (const PlaceId place : pick_scattered_places(random, *plan.layout, kRobotCount)) {
      plan.robots.push_back({.name = std::to_string(plan.robots.size()), .visits = {{place, 0}}});
    }
    mix_fleet(random, plan);
    for (RobotPlan& robot : plan.robots) robot.spec.radius_m = 0.2 + 0.4 * random.unit();
    return plan;
  }

  [[nodiscard]] PlaceId get_place(RobotId robot) { return simulation_.robot(robot).last_row().place; }

  void restore(FleetState state) {
    for (RobotId robot = 0; robot < kRobotCount; ++robot) state.robots[robot].spec = plan_.robots[robot].spec;
    coordinator_ = Coordinator(plan_.layout, state, kQuick, ++generation_, simulation_.now());
    saved_states_.push_back(std::move(state));
    saved_revision_ = coordinator_.revision();
  }

  void add_robot(RobotId robot) {
    const RobotPlan& own = plan_.robots[robot];
    const PlaceId place = get_place(robot);
    coordinator_.add_robot(own.name, own.spec, place, std::nullopt);
    simulation_.attach({robot, own.spec.limits, place, plan_.layout->position(place)});
  }

  void add_misplaced_robots() {
    bool is_refused = false;
    for (RobotId robot = 0; robot < kRobotCount && !is_refused; ++robot) {
      if (coordinator_.status(robot).activity != Activity::kMisplaced) continue;
      is_refused = refusal([&] { add_robot(robot); }) != "accepted";
    }
    if (!is_refused) return;
    for (RobotId robot = 0; robot < kRobotCount; ++robot) coordinator_.remove_robot(robot);
    for (RobotId robot = 0; robot < kRobotCount; ++robot) add_robot(robot);
  }

  void run_for(double seconds) {
    const Micros end = simulation_.now() + to_micros(seconds);
    do {
      simulation_.run_until(simulation_.now() + kSamplePeriod);
      least_clearance_m_ = std::min(least_clearance_m_, measure_clearance_m(simulation_, plan_));
      if (coordinator_.revision() != saved_revision_) saved_states_.push_back(coordinator_.save());
      saved_revision_ = coordinator_.revision();
    } while (simulation_.now() < end);
  }

  Random& random_;
  Plan plan_;
  Simulation simulation_;
  Coordinator& coordinator_;
  std::vector<FleetState> saved_states_;
  std::uint64_t saved_revision_ = 0;
  std::uint32_t generation_ = 1;
  double least_clearance_m_ = kInfinity;
};

/// Runs random operations, with `disrupt` after about one in `period` of them.
void expect_no_contact(std::uint32_t period, void (MonitoredFleet::*disrupt)()) {
  double least_clearance_m = kInfinity;
  int idle_count = 0;
  int robot_count = 0;
  for_seeds(20, [&](Random& random) {
    MonitoredFleet fleet(random);
    for (int step = 0; step < 60; ++step) {
      fleet.apply_random_operation();
      if (random.below(period) == 0) (fleet.*disrupt)();
    }
    idle_count += fleet.finish();
    robot_count += kRobotCount;
    EXPECT_GE(fleet.get_least_clearance_m(), 0);
    least_clearance_m = std::min(least_clearance_m, fleet.get_least_clearance_m());
  });
  EXPECT_LT(least_clearance_m, 0.3) << "the robots never came near enough to test anything";
  EXPECT_GE(idle_count, 0.9 * robot_count);
}

TEST(LiveProperties, OperationsAndRestartsNeverLetRobotsTouch) { expect_no_contact(6, &MonitoredFleet::restart); }

TEST(LiveProperties, RestoredBackupsNeverLetRobotsTouch) { expect_no_contact(20, &MonitoredFleet::restore_backup); }

TEST(LiveProperties, ALargerRadiusIsKeptClearOnceItIsApplied) { expect_no_contact(20, &MonitoredFleet::enlarge_robot); }

TEST(LiveProperties, NoFootprintTouchesABlockedPlace) {
  double least_gap_m = kInfinity;
  for_seeds(30, [&](Random& random) {
    const auto layout = random_graph(random, 7);
    const std::vector<PlaceId> places = pick_scattered_places(random, *layout, 9);
    const std::span<const PlaceId> blocked = std::span(places).subspan(2);
    Plan plan{layout};
    for (const RobotId robot : {0U, 1U}) {
      plan.robots.push_back({std::to_string(robot), {{places[robot], 0}}, {}, {.radius_m = 0.3 + 0.6 * random.unit()}});
    }
    Simulation simulation(plan, kQuick);
    for (const PlaceId place : blocked) simulation.coordinator().block(place);
    for (int goal = 0; goal < 20; ++goal) {
      for (const RobotId robot : {0U, 1U}) {
        simulation.coordinator().cancel(robot);
        simulation.coordinator().go_to(robot, random.below(layout->place_count()));
      }
      simulation.run();
    }
    const Trace trace = simulation.take_trace();
    for (const RobotId robot : {0U, 1U}) {
      for (const PlaceId place : blocked) {
        const double gap_m =
            measure_path_distance_m(trace[robot], layout->position(place)) - plan.robots[robot].spec.radius_m;
        EXPECT_GE(gap_m, 0) << "robot " << robot << ", place " << place;
        least_gap_m = std::min(least_gap_m, gap_m);
      }
    }
  });
  EXPECT_LT(least_gap_m, 0.1) << "no robot came near enough to test anything";
}
}  // namespace
}  // namespace ktpg::test
