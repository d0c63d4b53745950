#pragma once
#include <unordered_map>

#include "cursor.hpp"
#include "ktpg/readers/read.hpp"

namespace ktpg::readers {
/// A cell's two numbers, in the file's order. It fits a Visit's place, so that a plan is put on its layout in place.
using Pair = std::uint32_t;
constexpr Pair make_pair(std::uint32_t first, std::uint32_t second) { return first << 16U | second; }
constexpr std::uint32_t first_of(Pair pair) { return pair >> 16U; }
constexpr std::uint32_t second_of(Pair pair) { return pair & 0xFFFFU; }
constexpr Cell to_cell(Pair pair, Axes axes) {
  const auto first = static_cast<std::int32_t>(first_of(pair));
  const auto second = static_cast<std::int32_t>(second_of(pair));
  return axes == Axes::kColumnFirst ? Cell{first, second} : Cell{second, first};
}

/// Unset unless `value` is a whole number from 0 to kMaxCoordinate.
inline std::optional<std::uint32_t> to_coordinate(double value) {
  const bool fits = value >= 0 && value <= kMaxCoordinate && value == std::floor(value);
  return fits ? std::optional(static_cast<std::uint32_t>(value)) : std::nullopt;
}

/// Reads "a,b".
[[gnu::always_inline]] inline Pair read_pair(Cursor& cursor) {
  const std::uint32_t first = cursor.whole_number("a row or column number", kMaxCoordinate);
  cursor.expect(',', "',' between a cell's two whole numbers");
  return make_pair(first, cursor.whole_number("a row or column number", kMaxCoordinate));
}
/// Whether the text holds something like "(3,4" or "->". Such a line is damaged data, and never a title to skip.
[[nodiscard]] bool holds_positions(std::string_view line);

/// The cell of a place on a grid layout.
[[nodiscard]] Cell cell_of(const Layout& layout, PlaceId place);

/// The place of each cell, or kNone.
class CellIndex {
 public:
  /// For cells from (0, 0) to `corner`.
  explicit CellIndex(Cell corner);
  explicit CellIndex(const Layout& grid);

  [[nodiscard]] PlaceId find(Cell cell) const {
    if (cell.x > corner_.x || cell.y > corner_.y) return kNone;
    if (!dense_.empty()) return dense_[offset(cell)];
    const auto found = sparse_.find(offset(cell));
    return found == sparse_.end() ? kNone : found->second;
  }
  void set(Cell cell, PlaceId place) { (dense_.empty() ? sparse_[offset(cell)] : dense_[offset(cell)]) = place; }
  /// Numbers the cells that have been set by row, then by column, and returns them in that order.
  std::vector<Cell> renumber();

 private:
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(corner_.x) + 1; }
  [[nodiscard]] std::size_t offset(Cell cell) const {
    return static_cast<std::size_t>(cell.y) * width() + static_cast<std::size_t>(cell.x);
  }

  Cell corner_;
  std::vector<PlaceId> dense_;
  std::unordered_map<std::size_t, PlaceId> sparse_;  ///< Instead, where a table of the whole box would be too large.
};

/// A plan as a grid format gives it: each Visit's place is a Pair, and waits are dropped.
struct GridPlan {
  std::string_view format;
  Axes axes = Axes::kByFormat;  ///< As the format defines them, if it does.
  std::vector<RobotPlan> robots;
};

/// Settles the axes and turns pairs into places.
[[nodiscard]] PlanFile put_on_layout(GridPlan grid, const Text& text, const ReadOptions& options);
}  // namespace ktpg::readers
