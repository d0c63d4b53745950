#include "daemon/config/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
[[noreturn]] void expected(std::string_view what, std::string_view text) {
  throw ktpg::InputError(fmt::format("expected {}, not {:?}", what, text));
}

template <typename Number>
std::optional<Number> try_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Empty unless every item is a number.
std::vector<double> split_numbers(std::string_view text, char separator) {
  std::vector<double> numbers;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    const auto number = try_number<double>(text.substr(begin, end - begin));
    if (!number) return {};
    numbers.push_back(*number);
    begin = end + 1;
  }
  return numbers;
}
}  // namespace

std::size_t index_of_word(std::string_view word, Words words) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) expected(fmt::format("one of {}", fmt::join(words, ", ")), word);
  return static_cast<std::size_t>(found - words.begin());
}

double parse_number(std::string_view text) {
  const auto number = try_number<double>(text);
  if (!number || !std::isfinite(*number)) expected("a number, such as 2 or 0.5", text);
  return *number;
}

std::uint64_t parse_count(std::string_view text, std::uint64_t most) {
  const auto count = try_number<std::uint64_t>(text);
  if (!count || *count > most) expected(fmt::format("a whole number from 0 to {}", most), text);
  return *count;
}

ktpg::Point parse_point(std::string_view text) {
  const auto numbers = split_numbers(text, ',');
  if (numbers.size() != 2) expected("X,Y", text);
  return {numbers[0], numbers[1]};
}

ktpg::Noise parse_noise(std::string_view text) {
  using Kind = ktpg::Noise::Kind;
  if (text == "none") return {};
  const std::string_view model = text.substr(0, text.find(':') + 1);
  const auto numbers = split_numbers(text.substr(model.size()), ',');
  ktpg::Noise noise;
  if (model == "gaussian:" && numbers.size() == 1) {
    noise = {.kind = Kind::kGaussian, .seconds = numbers[0]};
  } else if (model == "uniform:" && numbers.size() == 1) {
    noise = {.kind = Kind::kUniform, .seconds = numbers[0]};
  } else if (model == "delay:" && numbers.size() == 3) {
    noise = {.kind = Kind::kDelay, .seconds = numbers[1], .probability = numbers[0], .total_s = numbers[2]};
  } else {
    expected("none, gaussian:SIGMA, uniform:BOUND or delay:P,SECONDS,TOTAL", text);
  }
  ktpg::validate(noise);
  return noise;
}

ktpg::Stall parse_stall(std::string_view text, std::span<const ktpg::RobotPlan> robots) {
  const std::size_t at = text.rfind('@');
  const auto times = split_numbers(text.substr(at + 1), '+');
  if (at == std::string_view::npos || times.size() != 2) expected("ROBOT@START+SECONDS, such as 17@30+60", text);
  const std::string_view name = text.substr(0, at);
  auto robot = try_number<ktpg::RobotId>(name);
  const auto named = std::ranges::find(robots, name, &ktpg::RobotPlan::name);
  if (named != robots.end() && !(robot && *robot < robots.size())) {
    robot = static_cast<ktpg::RobotId>(named - robots.begin());
  }
  if (!robot) expected(robots.empty() ? "a robot's index" : "the index or the name of a robot in the plan", name);
  return {*robot, times[0], times[1]};
}

void validate(const ktpg::GridFrame& frame) {
  if (!(frame.cell_size_m >= 0.01 && frame.cell_size_m <= 1000)) {
    throw ktpg::InputError(fmt::format("the cell size is {} m; it must be from 0.01 to 1000", frame.cell_size_m));
  }
  if (!(std::abs(frame.origin.x) <= 1e8 && std::abs(frame.origin.y) <= 1e8)) {
    throw ktpg::InputError("the origin must be within 100000000 m of zero");
  }
}
}  // namespace hakofleet
