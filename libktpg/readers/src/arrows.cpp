// "Agent 0: (2,1)->(2,2)->" from EECBS, PBS and MAPF-LNS2, and "Agent 0:(4,7,0)->(4,8,1.5)->" from SMART.
#include <algorithm>

#include "parsers.hpp"

namespace ktpg::readers {
namespace {
class ArrowsParser {
 public:
  explicit ArrowsParser(Text& text) : text_(text), path_(text) {}

  GridPlan parse() {
    while (const auto line = text_.next_line()) {
      Cursor cursor(text_, *line);
      const bool is_agent = cursor.accept_word("Agent");
      if (is_agent && cursor.at_digit()) {
        read_robot(cursor);
      } else if (holds_positions(*line)) {
        text_.fail(fmt::format("expected \"Agent\" and its number at {}", excerpt(*line)));
      } else if (text_.line_is_unterminated() && std::string_view("Agent").starts_with(*line)) {
        text_.fail("the file ends within the word \"Agent\"; was it cut short?");
      }
    }
    plan_.format = timed_ ? "timed agent paths" : "agent paths";
    plan_.axes = timed_ ? Axes::kByFormat : Axes::kRowFirst;
    return std::move(plan_);
  }

 private:
  void read_robot(Cursor cursor) {
    RobotPlan& robot = add_robot(text_, plan_.robots, std::to_string(cursor.whole_number("an agent number", kNone)));
    cursor.expect(':', "':' after the agent's number");
    if (plan_.robots.size() == 1) {
      timed_ = std::ranges::count(cursor.rest().substr(0, cursor.rest().find(')')), ',') == 2;
    }
    const bool dangled_before = dangles_;
    if (!cursor.at_end()) dangles_ = timed_ ? read_path<true>(cursor) : read_path<false>(cursor);
    path_.finish(text_.line_number(), robot);
    if (text_.line_is_unterminated() && dangled_before && !dangles_) {
      text_.fail("the file ends without the \"->\" that ends its other lines; was it cut short?");
    }
  }

  /// Returns whether the path ends with an arrow.
  template <bool kTimed>
  bool read_path(Cursor cursor) {
    const std::size_t line = text_.line_number();
    cursor.expect('(', "'(' and a position");
    for (std::uint32_t step = 0;; ++step) {
      const Pair pair = read_pair(cursor);
      if constexpr (kTimed) {
        cursor.expect(',', "',' and a time, as in the file's first position,");
        path_.add(line, pair, cursor.real_number("a time", kMaxStep));
        cursor.expect(')', "')' after the time");
      } else {
        cursor.expect(')', "')' after two numbers, as in the file's first position,");
        path_.add(line, pair, step);
      }
      const bool arrow = cursor.accept('-');
      if (arrow) cursor.expect('>', "\"->\"");
      if (arrow && cursor.accept('(')) continue;
      if (!cursor.at_end()) cursor.expected(arrow ? "'(' and a position" : "\"->\"");
      return arrow;
    }
  }

  Text& text_;
  GridPlan plan_;
  PathBuilder path_;
  bool timed_ = false;
  bool dangles_ = false;  ///< Whether the last line ended with an arrow.
};
}  // namespace

GridPlan parse_arrows(Text& text) { return ArrowsParser(text).parse(); }
}  // namespace ktpg::readers
