#include "ktpg/sim/simulation.hpp"

#include <queue>
#include <utility>

#include "ktpg/model/error.hpp"

namespace ktpg {
struct Simulation::Parts {
  struct Slot {
    Micros due = kNever;
    std::uint32_t course = 0;
  };
  using Wake = std::pair<Micros, RobotId>;

  Parts(const Plan& plan, const Options& options, Disturbances given)
      : coordinator(plan, options), disturbances(std::move(given)) {}

  void collect(RobotId robot) {
    if (const auto report = robots[robot].take_report()) reports.emplace_back(robot, *report);
    const Micros due = robots[robot].next_due();
    if (std::exchange(slots[robot].due, due) != due && due != kNever) wakes.emplace(due, robot);
  }

  Micros next_robot_due() {
    while (!wakes.empty() && slots[wakes.top().second].due != wakes.top().first) wakes.pop();
    return wakes.empty() ? kNever : wakes.top().first;
  }

  void run_due_robots() {
    while (next_robot_due() <= now) {
      const RobotId robot = wakes.top().second;
      wakes.pop();
      slots[robot].due = kNever;
      robots[robot].advance(now);
      collect(robot);
    }
  }

  void run_coordinator() {
    if (reports.size() > 1) std::ranges::stable_sort(reports, {}, &std::pair<RobotId, Report>::first);
    for (const auto& [robot, report] : reports) coordinator.observe(robot, report, now);
    traffic.reports += reports.size();
    traffic.bytes += reports.size() * sizeof(Report);
    reports.clear();
    for (const RobotId robot : timer.step(coordinator, now)) {
      if (robot >= robots.size()) continue;
      const Command& command = coordinator.command(robot);
      const bool new_course = std::exchange(slots[robot].course, command.course) != command.course;
      ++traffic.commands;
      traffic.bytes += offsetof(Command, waypoints) + (new_course ? command.count * sizeof(Waypoint) : 0);
      robots[robot].advance(now);
      robots[robot].apply(command);
      collect(robot);
    }
  }

  Coordinator coordinator;
  Disturbances disturbances;
  std::vector<SimulatedRobot> robots;
  std::vector<Slot> slots;
  std::priority_queue<Wake, std::vector<Wake>, std::greater<>> wakes;
  std::vector<std::pair<RobotId, Report>> reports;
  ReplanTimer timer;
  Micros now = 0;
  Traffic traffic;
};

Simulation::Simulation(const Plan& plan, const Options& options, const Disturbances& disturbances) {
  validate(disturbances, plan.robots.size());
  parts_ = std::make_unique<Parts>(plan, options, disturbances);
  parts_->robots.reserve(plan.robots.size());
  for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
    attach(robot_setup(plan, robot));
    parts_->robots.back().rows().reserve(plan.robots[robot].visits.size());
  }
}

Simulation::~Simulation() = default;

bool Simulation::run_until(Micros until) {
  Parts& parts = *parts_;
  while (true) {
    const Micros due =
        parts.reports.empty() ? std::min(parts.next_robot_due(), parts.coordinator.next_due()) : parts.now;
    if (due == kNever || due > until) {
      if (until != kNever) parts.now = std::max(parts.now, until);
      return due != kNever;
    }
    parts.now = std::max(parts.now, due);
    parts.run_due_robots();
    if (!parts.reports.empty() || parts.coordinator.next_due() <= parts.now) parts.run_coordinator();
  }
}

void Simulation::time_replans(Stopwatch stopwatch, std::function<void(double)> on_replan) {
  parts_->timer = {std::move(stopwatch), std::move(on_replan)};
}

void Simulation::attach(const RobotSetup& setup) {
  Parts& parts = *parts_;
  if (setup.robot > parts.robots.size() || setup.robot >= parts.coordinator.robot_count()) {
    throw InputError("simulated robots are attached in the order in which the coordinator got them");
  }
  if (setup.robot == parts.robots.size()) {
    parts.robots.emplace_back(setup, parts.disturbances, parts.now);
    parts.slots.emplace_back();
  } else {
    parts.robots[setup.robot] = SimulatedRobot(setup, parts.disturbances, parts.now);
  }
  parts.robots[setup.robot].advance(parts.now);
  parts.collect(setup.robot);
}

Micros Simulation::now() const { return parts_->now; }
Coordinator& Simulation::coordinator() { return parts_->coordinator; }
Traffic Simulation::traffic() const { return parts_->traffic; }

SimulatedRobot& Simulation::robot(RobotId robot) {
  parts_->robots.at(robot).advance(parts_->now);
  return parts_->robots[robot];
}

Trace Simulation::take_trace() {
  Trace trace(parts_->robots.size());
  for (RobotId id = 0; id < trace.size(); ++id) {
    trace[id] = std::exchange(robot(id).rows(), {});
    trace[id].push_back(parts_->robots[id].last_row());
  }
  return trace;
}
}  // namespace ktpg
