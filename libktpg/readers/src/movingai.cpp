// The maps and scenarios of the MovingAI benchmarks.
#include <algorithm>
#include <array>

#include "parsers.hpp"

namespace ktpg::readers {
namespace {
constexpr std::string_view kFree = ".GSE";
constexpr std::string_view kTerrain = ".GSE@TOW";

enum class Terrain : std::uint8_t { kUnknown, kOpen, kBlocked };
constexpr auto kTerrainOf = [] {
  std::array<Terrain, 256> table{};
  for (const char letter : kTerrain) table[static_cast<unsigned char>(letter)] = Terrain::kBlocked;
  for (const char letter : kFree) table[static_cast<unsigned char>(letter)] = Terrain::kOpen;
  return table;
}();

struct Size {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

Size read_size(Text& text) {
  Size size;
  while (const auto line = text.next_line()) {
    Cursor cursor(text, *line);
    if (cursor.accept_word("height") && cursor.at_digit()) {
      size.height = cursor.whole_number("a height", kMaxCoordinate + 1);
    } else if (cursor.accept_word("width") && cursor.at_digit()) {
      size.width = cursor.whole_number("a width", kMaxCoordinate + 1);
    } else if (cursor.accept_word("map") && cursor.at_end()) {
      return size;
    } else if (line->find_first_not_of("0123456789, ") == std::string_view::npos) {  // MAPF-LNS2's "rows,cols".
      const Pair pair = read_pair(cursor);
      return {second_of(pair), first_of(pair)};
    }
  }
  text.fail("the line \"map\" is missing after the height and the width");
}

PlaceId read_place(const Text& text, Cursor& cursor, const CellIndex& index, std::string_view role) {
  const std::uint32_t x = cursor.whole_number("a column", kMaxCoordinate);
  const std::uint32_t y = cursor.whole_number("a row", kMaxCoordinate);
  const PlaceId place = index.find({static_cast<std::int32_t>(x), static_cast<std::int32_t>(y)});
  if (place == kNone) {
    text.fail(fmt::format("the {} (x,y) = ({},{}) is an obstacle or outside the map; is the scenario for this map?",
                          role, x, y));
  }
  return place;
}
}  // namespace

Layout parse_map(Text& text, GridFrame frame) {
  const auto [width, height] = read_size(text);
  if (width == 0 || height == 0) text.fail("the map needs a height and a width of 1 or more before its rows");
  if (std::size_t{width} * height > kMaxMapCells) {
    text.fail(fmt::format("a map of {} by {} has more than the limit of {} cells", width, height, kMaxMapCells));
  }
  std::vector<Cell> cells;
  cells.reserve(std::size_t{width} * height);
  for (std::uint32_t y = 0; y < height; ++y) {
    const auto row = text.next_line();
    if (!row) text.fail(fmt::format("the map ends after {} of its {} rows; was it cut short?", y, height));
    for (std::size_t x = 0; x < std::min<std::size_t>(row->size(), width); ++x) {
      const Terrain terrain = kTerrainOf[static_cast<unsigned char>((*row)[x])];
      if (terrain == Terrain::kOpen) cells.push_back({static_cast<std::int32_t>(x), static_cast<std::int32_t>(y)});
      if (terrain != Terrain::kUnknown) continue;
      text.fail(fmt::format("unknown terrain {} in column {}; free cells are . G S E and obstacles are @ T O W",
                            excerpt(row->substr(x, 1)), x));
    }
    if (row->size() != width) text.fail(fmt::format("the row has {} cells and the width is {}", row->size(), width));
  }
  while (const auto line = text.next_line()) {
    if (line->size() == width && line->find_first_not_of(kTerrain) == std::string_view::npos) {
      text.fail(fmt::format("the map has more rows than its height of {}", height));
    }
  }
  if (cells.empty()) text.fail_at(0, "the map has no free cell");
  return make_grid_layout(cells, frame);
}

std::vector<Errand> parse_scenario(Text& text, const Layout& layout) {
  if (!layout.data().grid) text.fail_at(0, "a scenario needs a MovingAI map, and the layout is not a grid");
  const CellIndex index(layout);
  std::vector<Errand> errands;
  while (const auto line = text.next_line()) {
    Cursor cursor(text, *line);
    if (!cursor.at_digit()) {
      if (std::ranges::count(*line, '\t') >= 8 && is_digit(line->back())) cursor.expected("a bucket");
      continue;  // The version, or a title.
    }
    if (errands.size() == kMaxRobots) text.fail(fmt::format("it has more than the limit of {} entries", kMaxRobots));
    cursor.whole_number("a bucket", kNone);
    do {  // The map's name may hold spaces.
      if (cursor.field().empty()) cursor.expected("the map's name and size, separated by tabs or spaces,");
    } while (!cursor.at_digit() || Cursor(cursor).field().find_first_not_of("0123456789") != std::string_view::npos);
    cursor.whole_number("the map's width", kNone);
    cursor.whole_number("the map's height", kNone);
    const PlaceId start = read_place(text, cursor, index, "start");
    errands.push_back({start, read_place(text, cursor, index, "goal")});
    cursor.real_number("the distance", kNone);  // Unused, but shows that the goal's last digit was not cut off.
  }
  if (errands.empty()) text.fail_at(0, "the scenario has no entries");
  return errands;
}
}  // namespace ktpg::readers
