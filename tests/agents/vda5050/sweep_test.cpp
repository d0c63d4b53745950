// The real coordinator, a pilot for each robot, and links that delay and lose messages; judged by where the robots are.
#include <gtest/gtest.h>

#include "agents/vda5050/pilot.hpp"
#include "ktpg/fleet/coordinator.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/model/random.hpp"
#include "ktpg/route/solve.hpp"
#include "model_robot.hpp"

namespace hakofleet::vda5050::test {
namespace {
using ktpg::Micros;
using ktpg::RobotId;

constexpr int kSide = 5;
constexpr RobotId kRobots = 8;
constexpr Micros kTickUs = 20'000;
constexpr double kDeviationM = 0.2;
constexpr double kRadiusM = 0.5;  ///< Neighbours touch, so the fleet has nothing to spare.

class Site {
 public:
  explicit Site(std::uint64_t seed) : random_(seed, 0), plan_(make_plan(seed)), planner_(plan_, {}) {
    for (const ktpg::RobotPlan& robot : plan_.robots) {
      const ktpg::PlaceId start = robot.visits.front().place;
      units_.push_back({.robot = {plan_.layout->position(start), plan_.layout->place_name(start)}});
      units_.back().robot.gives_position = units_.size() % 4 != 0;
      start_agent(units_.back(), {0, {start}});
    }
  }

  /// Gives the others time to drive up to a robot that has announced a node and is not there yet.
  Site& with_creeping_robots() {
    for (RobotId robot = 0; robot < kRobots; robot += 2) units_[robot].robot.creeps = true;
    return *this;
  }

  /// Each restarted planner verifies the fleet, as if its journal might be outdated.
  Site& with_verification() {
    verifies_restarts_ = true;
    return *this;
  }

  /// Until the plan is done, with faults for the first `faulty_s`. Returns the least distance between two robots.
  double run(double faulty_s) {
    double least_m = ktpg::kInfinity;
    for (; !planner_.is_finished() && now_ < 600'000'000; now_ += kTickUs) {
      const bool faulty = ktpg::to_seconds(now_) < faulty_s;
      if (faulty && random_.unit() < 0.02) upset(static_cast<RobotId>(random_.unit() * kRobots));
      for (RobotId robot = 0; robot < kRobots; ++robot) {
        tick(robot, faulty ? 0.1 : 0);
        for (RobotId other = 0; other < robot; ++other) {
          least_m = std::min(least_m, distance(units_[robot].robot.position, units_[other].robot.position));
        }
      }
      if (is_verifying_ && !planner_.find_unverified_robot()) {
        planner_.end_verification();
        is_verifying_ = false;
      }
      const std::span<const RobotId> commanded = planner_.step(now_);
      if (std::exchange(revision_, planner_.revision()) != planner_.revision()) journal_ = planner_.save();
      for (const RobotId robot : commanded) units_[robot].pilot->apply(planner_.command(robot));
    }
    for (RobotId robot = 0; robot < kRobots; ++robot) {
      const ktpg::Point goal = plan_.layout->position(plan_.robots[robot].visits.back().place);
      EXPECT_LE(distance(units_[robot].robot.position, goal), kDeviationM)
          << "robot " << robot << " is " << to_string(planner_.status(robot).activity);
      if (faulty_s == 0) {
        EXPECT_EQ(units_[robot].robot.rejections, 0);
      }
    }
    EXPECT_TRUE(planner_.is_finished());
    return least_m;
  }

 private:
  template <typename Message>
  using Link = std::deque<std::pair<Micros, Message>>;
  struct Unit {
    ModelRobot robot;
    std::optional<Pilot> pilot;
    std::optional<TrackRecord> track_file;
    std::optional<TrackRecord> backup;
    Link<Outgoing> down;
    Link<State> up;
    Micros offline_until = 0;
    Micros manual_until = 0;
    Micros held_until = 0;
  };

  ktpg::Plan make_plan(std::uint64_t seed) {
    std::vector<ktpg::Cell> cells(kSide * kSide);
    for (int index = 0; index < kSide * kSide; ++index)
      cells[static_cast<std::size_t>(index)] = {index % kSide, index / kSide};
    std::vector<ktpg::Errand> errands(kRobots, {.spec = {.radius_m = kRadiusM}});
    for (const auto end : {&ktpg::Errand::start, &ktpg::Errand::goal}) {
      for (RobotId robot = 0; robot < kRobots;) {
        errands[robot].*end = static_cast<ktpg::PlaceId>(random_.unit() * kSide * kSide);
        if (std::ranges::count(std::span(errands).first(robot), errands[robot].*end, end) == 0) ++robot;
      }
    }
    try {
      return ktpg::solve(std::make_shared<ktpg::Layout>(ktpg::make_grid_layout(cells)), errands, seed);
    } catch (const ktpg::InputError&) {
      return make_plan(seed);  // The solver is not complete, so other errands are drawn.
    }
  }

  void start_agent(Unit& unit, Track track, std::optional<Recovery> recovery = {}) {
    unit.pilot.emplace(PilotSetup{.layout = plan_.layout,
                                  .config = {.deviation_m = kDeviationM},
                                  .track = std::move(track),
                                  .id_prefix = std::to_string(++agents_),
                                  .recovery = std::move(recovery)});
    unit.pilot->on_broker(true);
  }

  /// Half of the time with a track file from the agent's previous start. A robot without positions that loses its
  /// file around a verification needs an operator, so that case is left to NoPositionRecoveryTest.
  void restart_agent(RobotId robot) {
    Unit& unit = units_[robot];
    const ktpg::RobotStatus status = planner_.status(robot);
    const bool uses_backup = random_.unit() < 0.5 && (unit.robot.gives_position || !verifies_restarts_);
    const std::optional<TrackRecord> stored = uses_backup ? unit.backup : unit.track_file;
    unit.backup = std::exchange(unit.track_file, stored);
    start_agent(unit, {status.waypoint, {planner_.route(robot).front()}},
                Recovery{generation_, status.authority, stored});
    unit.pilot->apply(planner_.command(robot));
  }

  void upset(RobotId robot) {
    Unit& unit = units_[robot];
    const Micros until = now_ + ktpg::to_micros(4 * random_.unit());
    switch (static_cast<int>(random_.unit() * 6)) {
      case 0:
        unit.offline_until = until;
        return unit.pilot->on_connection(false);
      case 1:
        return unit.robot.reboot();
      case 2:
        return restart_agent(robot);
      case 3:
        unit.manual_until = until;
        unit.robot.state.automatic = false;
        return unit.robot.clear_order();
      case 4:
        unit.held_until = until;
        return planner_.hold(robot);
      default:
        if (!journal_) return;
        planner_ = ktpg::Coordinator(plan_.layout, *journal_, {}, ++generation_, now_);
        is_verifying_ = verifies_restarts_;
        if (is_verifying_) planner_.begin_verification(static_cast<std::uint32_t>(random_.unit() * 0x1p30));
    }
  }

  void tick(RobotId robot, double loss) {
    Unit& unit = units_[robot];
    const auto post = [&](auto& link, const auto& message) {
      if (now_ < unit.offline_until || random_.unit() < loss) return;
      link.emplace_back(now_ + ktpg::to_micros(random_.unit() * (0.05 + 3 * loss)), message);
    };
    if (unit.held_until != 0 && now_ >= unit.held_until) {
      unit.held_until = 0;
      planner_.resume(robot);
    }
    if (!unit.robot.state.automatic && now_ >= unit.manual_until) {
      unit.robot.state.automatic = true;
      unit.robot.clear_order();
    }
    if (now_ % 30'000'000 == 0) unit.robot.announce();
    for (; !unit.down.empty() && unit.down.front().first <= now_; unit.down.pop_front()) {
      unit.robot.receive(unit.down.front().second);
    }
    unit.robot.drive(ktpg::to_seconds(kTickUs));
    if (const std::optional<State> state = unit.robot.take_state()) post(unit.up, *state);
    for (; !unit.up.empty() && unit.up.front().first <= now_; unit.up.pop_front()) {
      unit.pilot->on_state(unit.up.front().second, now_);
    }
    const Pilot::Output output = unit.pilot->step(now_);
    EXPECT_GT(unit.pilot->next_due(), now_) << "the agent would spin";
    if (const std::optional<TrackRecord> record = unit.pilot->get_record()) unit.track_file = record;
    for (const Outgoing& message : output.messages) post(unit.down, message);
    planner_.set_silent(robot, !unit.pilot->is_connected(), now_);
    if (output.report) planner_.observe(robot, *output.report, now_);
  }

  ktpg::Random random_;
  ktpg::Plan plan_;
  ktpg::Coordinator planner_;
  std::optional<ktpg::FleetState> journal_;
  std::optional<std::uint64_t> revision_;
  std::uint32_t generation_ = 1;
  std::vector<Unit> units_;
  Micros now_ = 0;
  int agents_ = 0;
  bool verifies_restarts_ = false;
  bool is_verifying_ = false;
};

TEST(Vda5050Sweep, RobotsThatAnnounceNodesEarlyNeverUseUpTheirDeviation) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_GE(Site(seed).with_creeping_robots().run(0), 2 * kRadiusM - 0.002);
  }
}

TEST(Vda5050Sweep, NoBodiesTouchUnderFaultsAndAllArriveOnceTheyEnd) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_GE(Site(seed).run(30), 2 * (kRadiusM - kDeviationM));
  }
}

TEST(Vda5050Sweep, EveryVerificationAfterAPlannerRestartEnds) {
  for (std::uint64_t seed = 100; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_GE(Site(seed).with_verification().run(30), 2 * (kRadiusM - kDeviationM));
  }
}
}  // namespace
}  // namespace hakofleet::vda5050::test
