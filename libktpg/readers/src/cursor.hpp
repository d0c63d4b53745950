#pragma once
#include <fmt/core.h>
#include <strings.h>

#include <charconv>
#include <cmath>

#include "text.hpp"

namespace ktpg::readers {
/// Reads the tokens of one line from Text::next_line(). Spaces may stand between any two.
class Cursor {
 public:
  Cursor(const Text& text, std::string_view line) : text_(text), at_(line.data()), end_(line.data() + line.size()) {}

  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  /// Whether nothing but a comment is left.
  bool at_end() {
    skip_spaces();
    return at_ == end_ || is_comment(rest());
  }
  /// `token` is not white space.
  bool accept(char token) {
    if (*at_ != token) [[unlikely]] {
      skip_spaces();
      if (*at_ != token) return false;
    }
    ++at_;
    return true;
  }
  /// In upper or lower case.
  bool accept_word(std::string_view word) {
    skip_spaces();
    if (rest().size() < word.size() || ::strncasecmp(at_, word.data(), word.size()) != 0) return false;
    at_ += word.size();
    return true;
  }
  void expect(char token, const char* what) {
    if (!accept(token)) [[unlikely]]
      expected(what);
  }
  bool at_digit() {
    if (!is_digit(*at_)) [[unlikely]]
      skip_spaces();
    return is_digit(*at_);
  }
  std::uint32_t whole_number(const char* what, std::uint32_t limit) {
    if (!at_digit()) [[unlikely]]
      expected(what);
    const char* const start = at_;
    std::uint64_t value = 0;
    do {
      value = value * 10 + static_cast<std::uint64_t>(*at_++ - '0');
      if (value > limit) [[unlikely]]
        too_large(text_, {start, end_}, what, limit);
    } while (is_digit(*at_));
    return static_cast<std::uint32_t>(value);
  }
  /// Not negative.
  double real_number(const char* what, std::uint32_t limit) {
    if (!at_digit()) expected(what);
    double value = kNotRead;
    const char* const start = at_;
    at_ = std::from_chars(at_, end_, value).ptr;
    if (!(value <= limit)) too_large(text_, {start, end_}, what, limit);
    return value;
  }
  /// Up to the next space, tab or comma.
  std::string_view field() {
    skip_spaces();
    const std::string_view word = rest().substr(0, rest().find_first_of(" \t,"));
    at_ += word.size();
    return word;
  }
  [[noreturn]] void expected(const char* what) const { mismatch(text_, rest(), what); }

 private:
  static constexpr double kNotRead = HUGE_VAL;

  void skip_spaces() {
    while (at_ != end_ && is_space(*at_)) ++at_;
  }
  // Static, so that the cursor's address is never taken and it stays in registers.
  [[noreturn, gnu::noinline]] static void mismatch(const Text& text, std::string_view rest, const char* what) {
    if (!rest.empty()) text.fail(fmt::format("expected {} at {}", what, excerpt(rest)));
    text.fail(fmt::format("the {} ends where {} should follow; was it cut short?",
                          text.line_is_unterminated() ? "file" : "line", what));
  }
  [[noreturn, gnu::noinline]] static void too_large(const Text& text, std::string_view rest, const char* what,
                                                    std::uint32_t limit) {
    text.fail(fmt::format("expected {} within the limit of {} at {}", what, limit, excerpt(rest)));
  }

  const Text& text_;
  const char* at_;
  const char* end_;
};
}  // namespace ktpg::readers
