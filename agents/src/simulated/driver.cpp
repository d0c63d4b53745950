#include "agents/simulated.hpp"
#include "agents/turn_file.hpp"
#include "simulated/body_file.hpp"

namespace hakofleet {
namespace {
ktpg::RobotSetup read_setup(const Assignment& assignment, const std::filesystem::path& run_dir) {
  ktpg::RobotSetup setup = robot_setup(assignment);
  setup.turn_constraints = read_turn_file(run_dir, assignment.robot);
  return setup;
}

class SimulatedDriver final : public Driver {
 public:
  SimulatedDriver(const Assignment& assignment, const Host& host, ktpg::Micros now)
      : enrolment_(assignment.enrolment),
        keep_trace_(assignment.keep_trace),
        body_(BodyFile::path_of(host.state_dir, assignment.robot)),
        now_(saved() != nullptr ? std::max(now, saved()->saved_us) : now),
        run_dir_(host.run_dir),
        disturbances_(assignment.disturbances),
        setup_(read_setup(assignment, run_dir_)),
        robot_(find_robot()) {}

  /// A new region may be that of a new master, which has read the layout's constraints again. If they have changed, the
  /// robot continues from rest, as after a restart of the agent.
  void attach(hako::Asset* asset) override {
    if (asset == nullptr) return;
    std::vector<ktpg::TurnConstraint> constraints = read_turn_file(run_dir_, setup_.robot);
    if (constraints == setup_.turn_constraints) return;
    setup_.turn_constraints = std::move(constraints);
    robot_ = ktpg::SimulatedRobot(setup_, disturbances_, robot_.state(), now_);
  }

  void advance(ktpg::Micros now) override {
    now_ = now;
    robot_.advance(now);
  }
  void apply(const ktpg::Command& command) override { robot_.apply(command); }

  std::optional<ktpg::Report> take_report() override {
    const std::optional<ktpg::Report> report = robot_.take_report();
    // Saved first: the robot must never be found behind what it has reported.
    body_.save(enrolment_, now_, robot_, keep_trace_ ? robot_.rows() : std::span<const ktpg::TraceRow>());
    return report;
  }

  bool take_arrivals(std::vector<Arrival>& arrivals) override {
    std::vector<ktpg::TraceRow>& rows = robot_.rows();
    const ktpg::TraceRow last = robot_.last_row();
    if (!std::exchange(introduced_, true) && rows.empty()) {
      arrivals.push_back({last.place, last.speed_mps, last.arrive_s, last.arrive_s});
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const ktpg::TraceRow& reached = index + 1 < rows.size() ? rows[index + 1] : last;
      arrivals.push_back({reached.place, reached.speed_mps, rows[index].depart_s, reached.arrive_s});
    }
    rows.clear();
    return true;
  }

  [[nodiscard]] ktpg::Micros next_due() const override { return robot_.next_due(); }
  [[nodiscard]] ktpg::Micros resumes_at() const override { return now_; }

 private:
  [[nodiscard]] const BodyFile::Snapshot* saved() const {
    const BodyFile::Snapshot* latest = body_.latest();
    return latest != nullptr && latest->enrolment == enrolment_ ? latest : nullptr;
  }

  [[nodiscard]] ktpg::SimulatedRobot find_robot() const {
    // The robots of a run stand on their starts from the beginning, unless they were removed and added again.
    const bool from_the_beginning = keep_trace_ && body_.latest() == nullptr;
    if (saved() == nullptr) return {setup_, disturbances_, from_the_beginning ? 0 : now_};
    return {setup_, disturbances_, saved()->state, now_};
  }

  std::uint64_t enrolment_;
  bool keep_trace_;
  bool introduced_ = false;
  BodyFile body_;
  ktpg::Micros now_;
  std::filesystem::path run_dir_;
  ktpg::Disturbances disturbances_;
  ktpg::RobotSetup setup_;
  ktpg::SimulatedRobot robot_;
};
}  // namespace

std::unique_ptr<Driver> make_simulated_driver(const Assignment& assignment, Host& host, ktpg::Micros now) {
  return std::make_unique<SimulatedDriver>(assignment, host, now);
}

std::vector<ktpg::TraceRow> read_simulated_trace(const std::filesystem::path& state_dir, ktpg::RobotId robot) {
  const std::filesystem::path path = BodyFile::path_of(state_dir, robot);
  if (!std::filesystem::exists(path)) return {};
  const BodyFile body(path);
  if (body.latest() == nullptr) return {};
  std::vector<ktpg::TraceRow> rows(body.rows().begin(), body.rows().end());
  rows.push_back(body.latest()->last_row);
  return rows;
}
}  // namespace hakofleet
