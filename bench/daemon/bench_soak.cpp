// An endless stream of goals through the coordinator and the journal, in virtual time. Fails on a conflict, a
// deadlock, a starved goal, or growth. See docs/benchmarks-fleet.md.
#include <fmt/core.h>

#include <fstream>
#include <numeric>

#include "daemon/config/values.hpp"
#include "daemon/planner/durations.hpp"
#include "daemon/planner/history.hpp"
#include "daemon/process/scratch_directory.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"
#include "ktpg/sim/simulation.hpp"
#include "tools/common/command_line.hpp"

namespace hakofleet {
namespace {
// A goal has starved if it is open for this long, beyond the dwelling of a queue of robots with the same goal.
constexpr double kStarvedS = 1800;
constexpr double kLongestQueue = 6;

struct Arguments {
  std::string map;
  std::uint64_t hours = 24;
  std::uint64_t robots = 200;
  std::uint64_t seed = 1;
  std::uint64_t dwell_s = 10;
  bool anywhere = false;
};

/// 92 by 42 cells: shelves of 8 by 2 between aisles two cells wide, each shelf with six bays.
std::shared_ptr<const ktpg::Layout> warehouse() {
  std::vector<ktpg::Cell> cells;
  for (int row = 0; row < 42; ++row) {
    for (int column = 0; column < 92; ++column) {
      const bool bay = column % 10 > 2 && column % 10 < 9 && (column + row) % 2 == 0;
      if (row % 4 < 2 || column % 10 < 2 || bay) cells.push_back({column, row});
    }
  }
  return std::make_shared<const ktpg::Layout>(ktpg::make_grid_layout(cells));
}

/// The dead ends, where a robot stands in nobody's way; or every place, if asked or if there are none.
std::vector<ktpg::PlaceId> goal_places(const ktpg::Layout& layout, bool anywhere) {
  std::vector<ktpg::PlaceId> places;
  for (ktpg::PlaceId place = 0; place < layout.place_count(); ++place) {
    if (anywhere || layout.lanes_from(place).size() == 1) places.push_back(place);
  }
  return places.empty() && !anywhere ? goal_places(layout, true) : places;
}

ktpg::Plan scattered(std::shared_ptr<const ktpg::Layout> layout, std::size_t robots, ktpg::Random& random) {
  std::vector<ktpg::PlaceId> places(layout->place_count());
  if (robots > places.size()) throw ktpg::InputError("there are more robots than places");
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, random);
  ktpg::Plan plan{.layout = std::move(layout)};
  for (std::size_t robot = 0; robot < robots; ++robot)
    plan.robots.push_back({std::to_string(robot), {{places[robot], 0}}});
  return plan;
}

struct Hour {
  std::size_t goals = 0;
  std::size_t conflicts = 0;
  double longest_goal_s = 0;
  double replan_ms = 0;  ///< The median.
  double memory_mib = 0;
  double journal_mib = 0;
};

class Soak {
 public:
  explicit Soak(const Arguments& arguments)
      : dwell_s_(static_cast<double>(arguments.dwell_s)),
        random_(arguments.seed, 0),
        plan_(scattered(arguments.map.empty() ? warehouse() : ktpg::read_layout({arguments.map}), arguments.robots,
                        random_)),
        goals_(goal_places(*plan_.layout, arguments.anywhere)),
        simulation_(plan_, {.seed = arguments.seed}),
        journal_(new_journal()),
        history_(journal_, plan_.layout->place_count()),
        work_(arguments.robots) {
    simulation_.time_replans(std::chrono::steady_clock::now, [this](double seconds) { replans_.add(seconds); });
  }

  Hour run_hour() {
    Hour hour;
    replans_ = {};
    for (int second = 1; second <= 3600; ++second) {
      hand_out_goals(hour);
      simulation_.run_until(simulation_.now() + 1'000'000);
      std::ignore = simulation_.coordinator().take_events();
      const std::uint64_t revision = simulation_.coordinator().revision();
      if (std::exchange(stored_revision_, revision) != revision) {
        journal_.store({.generation = 1, .state = simulation_.coordinator().save()}, simulation_.now());
      }
      if (second % 600 == 0) judge_and_record(hour);
    }
    hour.replan_ms = replans_.quantile_ms(0.5);
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    hour.memory_mib = pages * static_cast<double>(::getpagesize()) / (1 << 20);
    for (const auto& file : std::filesystem::directory_iterator(scratch_.path())) {
      hour.journal_mib += static_cast<double>(file.file_size()) / (1 << 20);
    }
    return hour;
  }

 private:
  struct Work {
    ktpg::TaskId task = 0;
    double since_s = 0;
  };

  Journal new_journal() const {
    Journal::create(scratch_.path(), *plan_.layout, false);
    return Journal(scratch_.path(), {.durable = false});
  }

  void hand_out_goals(Hour& hour) {
    ktpg::Coordinator& coordinator = simulation_.coordinator();
    const double now_s = ktpg::to_seconds(simulation_.now());
    for (ktpg::RobotId robot = 0; robot < work_.size(); ++robot) {
      Work& work = work_[robot];
      hour.longest_goal_s = std::max(hour.longest_goal_s, now_s - work.since_s);
      if (work.task != 0 && coordinator.is_open(work.task)) continue;
      hour.goals += work.task != 0 ? 1 : 0;
      work = {coordinator.go_to(robot, goals_[random_.below(goals_.size())], dwell_s_ * random_.unit()), now_s};
    }
  }

  void judge_and_record(Hour& hour) {
    const ktpg::Trace trace = simulation_.take_trace();
    hour.conflicts += ktpg::summarize(plan_, trace).conflicts;
    for (ktpg::RobotId robot = 0; robot < trace.size(); ++robot) {
      for (std::size_t index = 1; index < trace[robot].size(); ++index) {
        const ktpg::TraceRow& row = trace[robot][index];
        const Arrival arrival{row.place, row.speed_mps, trace[robot][index - 1].depart_s, row.arrive_s};
        history_.note(robot, {&arrival, 1}, simulation_.now());
      }
      history_.flush(simulation_.now());
    }
  }

  ScratchDirectory scratch_;
  double dwell_s_;
  ktpg::Random random_;
  ktpg::Plan plan_;
  std::vector<ktpg::PlaceId> goals_;
  ktpg::Simulation simulation_;
  Journal journal_;
  HistoryWriter history_;
  std::vector<Work> work_;
  Durations replans_;
  std::uint64_t stored_revision_ = 0;
};

int soak(const Arguments& arguments) {
  Soak fleet(arguments);
  std::vector<Hour> hours;
  bool sound = true;
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) fmt::print("FAILED: {}\n", otherwise);
    sound = sound && holds;
  };
  fmt::print("hour   goals  conflicts  longest goal s  median replan ms  memory MiB  journal MiB\n");
  while (hours.size() < arguments.hours && sound) {
    const Hour& hour = hours.emplace_back(fleet.run_hour());
    fmt::print("{:4}  {:6}  {:9}  {:14.0f}  {:16.3f}  {:10.1f}  {:11.1f}\n", hours.size(), hour.goals, hour.conflicts,
               hour.longest_goal_s, hour.replan_ms, hour.memory_mib, hour.journal_mib);
    std::fflush(stdout);
    require(hour.conflicts == 0, "robots were in conflict");
    require(hour.longest_goal_s < kStarvedS + kLongestQueue * static_cast<double>(arguments.dwell_s),
            "a goal starved, or the fleet is deadlocked");
  }
  // The first hour fills the history.
  if (hours.size() > 2) {
    require(hours.back().memory_mib <= 1.2 * hours[1].memory_mib, "memory grew");
    require(hours.back().journal_mib <= 1.2 * hours[1].journal_mib, "the journal grew");
    require(hours.back().replan_ms <= 2 * hours[1].replan_ms, "replans slowed");
  }
  return sound ? kExitSuccess : kExitFailed;
}
}  // namespace
}  // namespace hakofleet

int main(int argc, char** argv) {
  using namespace hakofleet;
  Program program("bench_soak", "Runs an endless stream of goals in virtual time.",
                  "bench_soak --hours 24 --robots 200");
  Arguments arguments;
  const auto count = [&](const std::string& name, const std::string& help, std::uint64_t& value) {
    program.option(name, "N", fmt::format("{} [{}]", help, value),
                   [&value](std::string_view text) { value = parse_count(text, 1'000'000); });
  };
  count("--hours", "Of fleet time", arguments.hours);
  count("--robots", "In the fleet", arguments.robots);
  count("--dwell", "The most seconds that a robot stays on a goal", arguments.dwell_s);
  count("--seed", "Of the starts and goals", arguments.seed);
  program.flag("--anywhere", "Put goals in the aisles too, not only in dead ends", arguments.anywhere);
  program.option("--map", "FILE", "A connected layout [a small warehouse]", arguments.map);
  program.action([&] { return soak(arguments); });
  return program.run(argc, argv);
}
