// The grid schedules of libMultiRobotPlanning and its Python counterpart, read event by event.
#include <yaml.h>

#include <algorithm>
#include <utility>

#include "format.hpp"
#include "parsers.hpp"

namespace ktpg::readers {
namespace {
/// libyaml's events over the rest of a Text.
class YamlEvents {
 public:
  explicit YamlEvents(Text& text) : text_(text), first_line_(text.line_number() + 1), input_(text.rest()) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(input_.data()), input_.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) refuse_syntax();
    if (event_.type == YAML_ALIAS_EVENT) fail("YAML aliases are not supported");
    return event_.type;
  }
  /// Within a mapping: the next key, with its value as the current event. Unset at the mapping's end.
  std::optional<std::string> next_key() {
    if (next() == YAML_MAPPING_END_EVENT) return std::nullopt;
    std::string key(scalar("a key"));
    next();
    return key;
  }
  /// Passes over the value that the current event begins.
  void skip_value() {
    for (std::size_t depth = 0;; next()) {
      if (is(YAML_MAPPING_START_EVENT) || is(YAML_SEQUENCE_START_EVENT)) ++depth;
      if (is(YAML_MAPPING_END_EVENT) || is(YAML_SEQUENCE_END_EVENT)) --depth;
      if (depth == 0) return;
      if (depth > kMaxNesting) fail(fmt::format("it nests deeper than the limit of {}", kMaxNesting));
    }
  }

  [[nodiscard]] bool is(yaml_event_type_t type) const { return event_.type == type; }
  [[nodiscard]] std::string_view scalar(std::string_view what) const {
    if (!is(YAML_SCALAR_EVENT)) fail(fmt::format("expected {}", what));
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }
  [[nodiscard]] double number(std::string_view key) const {
    const std::string_view text = scalar("a number");
    const auto value = to_number(text);
    if (!value) {
      fail(fmt::format("expected a number for {}, not {}{}", key, excerpt(text),
                       text.empty() ? "; was the file cut short?" : ""));
    }
    return *value;
  }
  [[nodiscard]] std::size_t line() const { return first_line_ + event_.start_mark.line; }
  [[noreturn]] void fail(std::string_view cause) const { text_.fail_at(line(), cause); }

 private:
  [[noreturn]] void refuse_syntax() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    // A byte that is not text comes with an offset instead of a line.
    const std::size_t lines =
        parser_.error == YAML_READER_ERROR
            ? static_cast<std::size_t>(std::ranges::count(input_.substr(0, parser_.problem_offset), '\n'))
            : parser_.problem_mark.line;
    text_.fail_at(first_line_ + lines, fmt::format("not valid YAML, or cut short: {}", parser_.problem));
  }

  const Text& text_;
  std::size_t first_line_;
  std::string_view input_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

class ScheduleParser {
 public:
  explicit ScheduleParser(Text& text) : text_(text), events_(text), path_(text) {}

  GridPlan parse() {
    events_.next();  // The stream's start,
    events_.next();  // and the document's.
    if (events_.next() != YAML_MAPPING_START_EVENT) events_.fail("expected the key \"schedule\"");
    read_top(true);
    events_.next();
    if (events_.next() != YAML_STREAM_END_EVENT) events_.fail("a second document begins; give one plan a file");
    if (plan_.robots.empty()) events_.fail("there is no schedule; the solver found none, or the file was cut short");
    // One writer counts moves and the other counts states, which are one more for each robot.
    if (steps_ + static_cast<double>(plan_.robots.size()) < cost_) {
      events_.fail(
          fmt::format("the paths take {} steps in all and the file's cost is {}; was it cut short?", steps_, cost_));
    }
    return std::move(plan_);
  }

 private:
  /// The top mapping, or the statistics within it.
  void read_top(bool is_outermost) {
    while (const auto key = events_.next_key()) {
      const bool opens = is_outermost && events_.is(YAML_MAPPING_START_EVENT);
      if (key == "schedule" && opens) {
        if (!plan_.robots.empty()) events_.fail("a second schedule begins; give one plan a file");
        while (auto name = events_.next_key()) read_robot(std::move(*name));
      } else if (key == "statistics" && opens) {
        read_top(false);
      } else if (key == "cost") {
        cost_ = events_.number("cost");
      } else if (key == "success" && (events_.scalar("0 or 1") == "0" || events_.scalar("0 or 1") == "false")) {
        events_.fail("the solver found no plan (success: 0)");
      } else if (!plan_.robots.empty() && events_.is(YAML_SEQUENCE_START_EVENT)) {
        events_.fail(fmt::format("the list {} stands outside the schedule; check its indentation", excerpt(*key)));
      } else {
        events_.skip_value();
      }
    }
  }

  void read_robot(std::string name) {
    const std::size_t line = events_.line();
    text_.check_name(line, name);
    RobotPlan& robot = add_robot(text_, plan_.robots, std::move(name));
    double time = 0;
    if (events_.is(YAML_SEQUENCE_START_EVENT)) {
      while (events_.next() != YAML_SEQUENCE_END_EVENT) time = read_state();
    } else if (!events_.is(YAML_SCALAR_EVENT)) {
      events_.fail("expected a list of states, each with x, y and t");
    }
    path_.finish(line, robot);
    steps_ += time;
  }

  /// Returns its time.
  double read_state() {
    const std::size_t line = events_.line();
    if (!events_.is(YAML_MAPPING_START_EVENT))
      events_.fail("expected a state with x, y and t; was the file cut short?");
    std::optional<double> x;
    std::optional<double> y;
    std::optional<double> t;
    while (const auto key = events_.next_key()) {
      if (key == "v") refuse_unsupported(text_, line, "a libMultiRobotPlanning schedule on a roadmap");
      std::optional<double>* field = key == "x" ? &x : key == "y" ? &y : key == "t" ? &t : nullptr;
      if (field == nullptr) {
        events_.skip_value();
      } else if (std::exchange(*field, events_.number(*key))) {
        events_.fail(fmt::format("the state has {} twice", *key));
      }
    }
    if (!x || !y || !t) text_.fail_at(line, "the state lacks one of x, y and t; was the file cut short?");
    path_.add(line, make_pair(coordinate(line, *x), coordinate(line, *y)), *t);
    return *t;
  }

  [[nodiscard]] std::uint32_t coordinate(std::size_t line, double value) const {
    const auto whole = to_coordinate(value);
    if (!whole) {
      text_.fail_at(line, fmt::format("expected a whole number from 0 to the limit of {} for x and y, not {}",
                                      kMaxCoordinate, value));
    }
    return *whole;
  }

  const Text& text_;
  YamlEvents events_;
  PathBuilder path_;
  GridPlan plan_{.format = "YAML schedule", .axes = Axes::kColumnFirst};
  double steps_ = 0;
  double cost_ = 0;
};
}  // namespace

GridPlan parse_yaml_schedule(Text& text) { return ScheduleParser(text).parse(); }
}  // namespace ktpg::readers
