#include "ktpg/readers/trace.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "text.hpp"

namespace ktpg {
namespace {
using readers::Text;

enum Column : std::uint8_t { kRobot, kX, kY, kArrive, kDepart, kSpeed, kRest, kState, kEnd };
constexpr std::array<std::string_view, 9> kColumnNames{"robot", "x",    "y",     "arrive", "depart",
                                                       "speed", "rest", "state", "end"};
constexpr std::size_t kRequiredColumnCount = kRest;
constexpr double kMaxMetres = 1e9;
constexpr double kMaxSeconds = 1e12;
constexpr double kMaxSpeedMps = 1e6;
/// Times are rounded when they are written.
constexpr double kSlackSeconds = 1e-5;

bool equals_ignoring_case(std::string_view text, std::string_view name) {
  return text.size() == name.size() && ::strncasecmp(text.data(), name.data(), name.size()) == 0;
}

/// The cells of a line, without their spaces and quotes.
void split(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  bool quoted = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') quoted = !quoted;
    if (at < line.size() && (quoted || line[at] != separator)) continue;
    const std::string_view cell = trim(line.substr(start, at - start));
    const bool wrapped = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    cells.push_back(wrapped ? trim(cell.substr(1, cell.size() - 2)) : cell);
    start = at + 1;
  }
}

/// The rows under the header, one at a time.
class Table {
 public:
  explicit Table(Text& text) : text_(text) {
    constexpr int kMaxTitleLines = 50;
    for (int titles = 0; titles < kMaxTitleLines; ++titles) {
      const auto line = text.next_line();
      if (!line) break;
      if (line->find('\r') != std::string_view::npos) text.fail("its lines end in CR alone; save it with LF or CRLF");
      for (const char separator : {',', ';', '\t'}) {
        if (adopt_header(*line, separator)) return;
      }
    }
    text.fail_at(0, fmt::format("this is not a trace, which is UTF-8 text whose header names all of {}; "
                                "'ktpg simulate PLAN --trace FILE' writes one",
                                fmt::join(std::span(kColumnNames).first(kRequiredColumnCount), ",")));
  }

  bool next_row() {
    while (const auto line = text_.next_line()) {
      split(*line, separator_, cells_);
      if (std::ranges::all_of(cells_, &std::string_view::empty)) continue;
      if (separator_ == '\t' && cells_.size() < width_) cells_.resize(width_);  // Lines come trimmed.
      if (cells_.size() <= std::ranges::max(columns_) || (cells_.size() > width_ && !cells_[width_].empty())) {
        text_.fail(fmt::format("the row has {} cells and the header {}{}", cells_.size(), width_,
                               cells_.size() < width_ ? "; was the file cut short?" : ""));
      }
      return true;
    }
    return false;
  }

  [[nodiscard]] bool is_annotated() const { return is_annotated_; }
  [[nodiscard]] std::string_view cell(Column column) const { return cells_[columns_[column]]; }

  [[nodiscard]] double number(Column column, double least, double most) {
    std::string_view digits = cell(column);
    if (separator_ == ';') {  // Spreadsheets choose semicolons where the decimal mark is a comma.
      std::ranges::replace(respelled_.assign(digits), ',', '.');
      digits = respelled_;
    }
    const auto value = readers::to_number(digits);
    if (value && *value >= least && *value <= most) return *value;
    text_.fail(fmt::format("expected a number from {:g} to {:g} in the column '{}', not {}", least, most,
                           kColumnNames[column], readers::excerpt(cell(column))));
  }

  /// Unset for an empty cell.
  [[nodiscard]] std::optional<double> parse_seconds(Column column) {
    return cell(column).empty() ? std::nullopt : std::optional(number(column, 0, kMaxSeconds));
  }

 private:
  bool adopt_header(std::string_view line, char separator) {
    split(line, separator, cells_);
    std::vector<std::string_view> missing_names;
    for (std::size_t column = 0; column < kColumnNames.size(); ++column) {
      const auto found = std::ranges::find_if(
          cells_, [&](std::string_view heading) { return equals_ignoring_case(heading, kColumnNames[column]); });
      if (found == cells_.end() && column < kRequiredColumnCount) return false;
      if (found == cells_.end()) missing_names.push_back(kColumnNames[column]);
      columns_[column] = static_cast<std::size_t>(found - cells_.begin());
    }
    // One of the three names alone is taken for a column of the user's own.
    if (missing_names.size() == 1) {
      text_.fail(fmt::format("the columns rest, state and end belong together, and '{}' is missing", missing_names[0]));
    }
    is_annotated_ = missing_names.empty();
    if (!is_annotated_) std::fill(columns_.begin() + kRequiredColumnCount, columns_.end(), 0);
    separator_ = separator;
    width_ = cells_.size();
    return true;
  }

  Text& text_;
  char separator_ = ',';
  bool is_annotated_ = false;
  std::size_t width_ = 0;
  std::array<std::size_t, kColumnNames.size()> columns_{};
  std::vector<std::string_view> cells_;
  std::string respelled_;
};

/// Tells positions apart to a tenth of a millimetre.
class PlaceIndex {
 public:
  explicit PlaceIndex(const Layout* layout) : closed_(layout != nullptr) {
    if (layout == nullptr) return;
    places_.reserve(layout->place_count());
    for (PlaceId place = 0; place < layout->place_count(); ++place) {
      places_.try_emplace(key_of(layout->position(place)), place);
    }
  }

  /// kNone if the layout has no place there.
  PlaceId find(Point position) {
    if (!closed_) return places_.try_emplace(key_of(position), static_cast<PlaceId>(places_.size())).first->second;
    const auto found = places_.find(key_of(position));
    return found == places_.end() ? kNone : found->second;
  }

 private:
  using Key = std::pair<std::int64_t, std::int64_t>;
  struct Hash {
    std::size_t operator()(Key key) const {
      return static_cast<std::size_t>(key.first) * 0x9E3779B97F4A7C15U + static_cast<std::size_t>(key.second);
    }
  };
  // By way of the file's six decimals, so that a position and its written form never round apart.
  static std::int64_t round_off(double metres) { return (std::llround(std::abs(metres) * 1e6) + 50) / 100; }
  static Key key_of(Point position) {
    return {position.x < 0 ? -round_off(position.x) : round_off(position.x),
            position.y < 0 ? -round_off(position.y) : round_off(position.y)};
  }

  bool closed_;
  std::unordered_map<Key, PlaceId, Hash> places_;
};

RowAnnotation parse_annotation(const Text& text, Table& table, const TraceRow& row) {
  RowAnnotation annotation{.rest_s = table.parse_seconds(kRest),
                           .end_s = table.parse_seconds(kEnd).value_or(kInfinity)};
  const std::string_view state = table.cell(kState);
  for (std::size_t index = 0; index < kWorkStateNames.size(); ++index) {
    if (equals_ignoring_case(state, kWorkStateNames[index])) annotation.end_state = static_cast<WorkState>(index);
  }
  if (!state.empty() && !annotation.end_state) {
    text.fail(fmt::format("expected {}, {} or nothing in the column 'state', not {}", fmt::join(kWorkStateNames, ", "),
                          kAbsentStateName, readers::excerpt(state)));
  }
  if (state.empty() && annotation.end_s != kInfinity)
    text.fail("a time in the column 'end' needs a state in the column 'state'");
  if (annotation.end_state == WorkState::kRemoved && annotation.end_s == kInfinity) {
    text.fail("the state 'removed' needs the time of the removal in the column 'end'");
  }
  if (annotation.end_s < row.arrive_s - kSlackSeconds) {
    text.fail(fmt::format("the row's end at {} s is before its arrival at {} s", annotation.end_s, row.arrive_s));
  }
  return annotation;
}

struct NumberedRow {
  TraceRow row;
  std::uint32_t annotation_index;  ///< In the order of the file.
  std::size_t line;
};

/// Sorts the rows of the next robot, validates them, and appends them to `result`.
void append_robot(const Text& text, std::vector<NumberedRow> numbered, std::span<const RowAnnotation> annotations,
                  AnnotatedTrace& result) {
  // A robot can be removed and added again at one instant.
  const auto get_times = [](const NumberedRow& entry) { return std::pair(entry.row.arrive_s, entry.row.depart_s); };
  if (!std::ranges::is_sorted(numbered, {}, get_times)) std::ranges::stable_sort(numbered, {}, get_times);
  const std::size_t robot = result.trace.size();
  std::vector<TraceRow>& rows = result.trace.emplace_back();
  rows.reserve(numbered.size());
  if (!annotations.empty()) result.annotations.emplace_back().reserve(numbered.size());
  RowAnnotation previous;
  const auto has_left_before = [&](const TraceRow& next) {
    if (previous.end_state == WorkState::kRemoved) return previous.end_s <= next.arrive_s + kSlackSeconds;
    return rows.back().place != next.place && rows.back().depart_s <= next.arrive_s + kSlackSeconds;
  };
  for (const auto& [row, annotation_index, line] : numbered) {
    if (!rows.empty() && !has_left_before(row)) {
      text.fail_at(line,
                   fmt::format("robot {} arrives at {} s, and has not left ({}, {}), where it arrived at {} s", robot,
                               row.arrive_s, rows.back().position.x, rows.back().position.y, rows.back().arrive_s));
    }
    rows.push_back(row);
    if (annotations.empty()) continue;
    previous = annotations[annotation_index];
    result.annotations.back().push_back(previous);
  }
}
}  // namespace

Trace read_trace(const Source& source, const Layout* layout) { return read_annotated_trace(source, layout).trace; }

AnnotatedTrace read_annotated_trace(const Source& source, const Layout* layout) {
  Text text(source);
  Table table(text);
  PlaceIndex places(layout);
  std::vector<std::vector<NumberedRow>> robots;
  std::vector<RowAnnotation> annotations;
  for (std::size_t count = 1; table.next_row(); ++count) {
    if (count > kMaxTraceRows) text.fail(fmt::format("the trace has more than the limit of {} rows", kMaxTraceRows));
    if (table.is_annotated() && equals_ignoring_case(table.cell(kState), kAbsentStateName)) continue;
    const double index = table.number(kRobot, 0, kMaxRobots - 1);
    if (index != std::floor(index)) text.fail(fmt::format("a robot's index is a whole number, not {}", index));
    TraceRow row{.position = {table.number(kX, -kMaxMetres, kMaxMetres), table.number(kY, -kMaxMetres, kMaxMetres)},
                 .arrive_s = table.number(kArrive, 0, kMaxSeconds),
                 .speed_mps = static_cast<float>(table.number(kSpeed, 0, kMaxSpeedMps))};
    row.depart_s = table.parse_seconds(kDepart).value_or(kInfinity);
    if (row.depart_s < row.arrive_s - kSlackSeconds) {
      text.fail(fmt::format("robot {} departs at {} s, before it arrives at {} s", index, row.depart_s, row.arrive_s));
    }
    row.place = places.find(row.position);
    if (row.place == kNone) {
      text.fail(fmt::format("the layout has no place at ({}, {}); give the map, cell size and origin of the run",
                            row.position.x, row.position.y));
    }
    const auto robot = static_cast<std::size_t>(index);
    if (robot >= robots.size()) robots.resize(robot + 1);
    robots[robot].push_back({row, static_cast<std::uint32_t>(annotations.size()), text.line_number()});
    if (table.is_annotated()) annotations.push_back(parse_annotation(text, table, row));
  }
  if (robots.empty()) text.fail_at(0, "the trace has no rows");
  AnnotatedTrace result;
  for (auto& rows : robots) append_robot(text, std::move(rows), annotations, result);
  return result;
}
}  // namespace ktpg
