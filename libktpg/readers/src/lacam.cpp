// "3:(1,0),(3,2)," for each step, from LaCAM, PIBT and mapf-visualizer, after an optional "key=value" header.
#include <array>
#include <numbers>

#include "parsers.hpp"

namespace ktpg::readers {
namespace {
[[gnu::always_inline]] inline double read_heading(Cursor& cursor) {
  constexpr std::array<std::string_view, 4> kQuarters{"X_PLUS", "Y_PLUS", "X_MINUS", "Y_MINUS"};
  double heading_rad = 0;
  for (const std::string_view quarter : kQuarters) {
    if (cursor.accept_word(quarter)) return heading_rad;
    heading_rad += std::numbers::pi / 2;
  }
  cursor.expected("X_PLUS, X_MINUS, Y_PLUS or Y_MINUS");
}

class LacamParser {
 public:
  explicit LacamParser(Text& text) : text_(text) {}

  GridPlan parse() {
    while (const auto line = text_.next_line()) {
      Cursor cursor(text_, *line);
      const std::string_view after_number =
          trim(line->substr(std::min(line->find_first_not_of("0123456789"), line->size())));
      const auto equals = line->substr(0, 80).find('=');
      if (cursor.at_digit() && (after_number.empty() || after_number.starts_with(':'))) {
        read_step(cursor);
      } else if (equals != std::string_view::npos) {
        read_header(trim(line->substr(0, equals)), Cursor(text_, line->substr(equals + 1)));
      } else if (holds_positions(*line)) {
        cursor.expected("a step's number and ':'");
      }
    }
    check_complete();
    for (RobotPlan& robot : plan_.robots) robot.visits.shrink_to_fit();
    return std::move(plan_);
  }

 private:
  void read_header(std::string_view key, Cursor value) {
    if (steps_ > 0 && (key == "agents" || key == "solution"))
      text_.fail("a second result begins; give one plan a file");
    if (key == "agents") agents_ = value.whole_number("a number of robots", kMaxRobots);
    if (key == "makespan" && value.at_digit()) makespan_ = value.whole_number("a number of steps", kMaxStep);
    if (key == "solved" && value.accept('0')) text_.fail("the solver found no plan (solved=0)");
    if (key == "task") refuse_deliveries();
    if (key != "goals") return;
    goals_.clear();
    while (value.accept('(')) {
      goals_.push_back(read_pair(value));
      if (value.accept(',')) read_heading(value);
      value.expect(')', "')'");
      value.accept(',');
    }
  }

  void read_step(Cursor cursor) {
    const std::uint32_t step = cursor.whole_number("a step's number", kMaxStep);
    cursor.expect(':', "':' after the step's number");
    if (step != steps_) text_.fail(fmt::format("expected step {} and found step {}", steps_, step));
    std::size_t robot = 0;
    for (; cursor.accept('('); ++robot) {
      const Pair pair = read_pair(cursor);
      std::optional<double> heading_rad;
      if (!cursor.accept(')')) {
        cursor.expect(',', "')'");
        heading_rad = read_heading(cursor);
        cursor.expect(')', "')'");
      }
      cursor.accept(',');
      if (step == 0) {
        RobotPlan& added = add_robot(text_, plan_.robots, std::to_string(robot));
        added.heading_rad = heading_rad;
        added.visits.push_back({pair, 0});
        current_.push_back(pair);
      } else if (robot < current_.size() && current_[robot] != pair) {
        current_[robot] = pair;
        plan_.robots[robot].visits.push_back({pair, static_cast<float>(step)});
      }
    }
    if (cursor.accept_word("->")) refuse_deliveries();
    if (!cursor.at_end()) cursor.expected("'(' and a position");
    const std::size_t expected = agents_.value_or(current_.size());
    if (robot != expected || robot != current_.size()) {
      text_.fail(fmt::format("step {} has {} positions for {} robots{}", step, robot, expected,
                             robot < expected ? "; was the file cut short?" : ""));
    }
    ++steps_;
  }

  void check_complete() const {
    if (steps_ == 0) text_.fail("the result has no steps; it is a short log, or was cut short");
    if (steps_ <= makespan_) {
      text_.fail(
          fmt::format("the plan ends at step {} and its makespan is {}; was it cut short?", steps_ - 1, makespan_));
    }
    for (std::size_t robot = 0; robot < std::min(goals_.size(), current_.size()); ++robot) {
      if (goals_[robot] == current_[robot]) continue;
      text_.fail(
          fmt::format("the plan ends at step {} with robot {} not on its goal; was it cut short?", steps_ - 1, robot));
    }
  }

  [[noreturn]] void refuse_deliveries() const {
    text_.fail("this is a pibt2 pickup-and-delivery result, which is not supported");
  }

  Text& text_;
  GridPlan plan_{.format = "LaCAM result", .axes = Axes::kColumnFirst};
  std::vector<Pair> current_;
  std::vector<Pair> goals_;
  std::optional<std::size_t> agents_;
  std::uint32_t makespan_ = 0;
  std::uint32_t steps_ = 0;
};
}  // namespace

GridPlan parse_lacam(Text& text) { return LacamParser(text).parse(); }
}  // namespace ktpg::readers
