#pragma once
#include <memory>
#include <string>
#include <vector>

#include "ktpg/model/plan.hpp"
#include "ktpg/readers/source.hpp"
#include "ktpg/route/solve.hpp"

// Formats are recognised by content; see docs/formats.md. Every reader throws InputError with the file, the line and
// the cause.
//
//   const ktpg::Plan plan = ktpg::read_plan({"plan.txt"}, {.layout = ktpg::read_layout({"floor.map"})});
namespace ktpg {
/// Which of a cell's two numbers comes first.
enum class Axes : std::uint8_t {
  kByFormat,     ///< As the format defines. Where it does not, the layout must fit one way only.
  kColumnFirst,  ///< (x, y)
  kRowFirst,     ///< (y, x)
};

struct ReadOptions {
  /// The plan is put on this very layout, and refused if it leaves it. Null: the layout is the plan's own cells.
  std::shared_ptr<const Layout> layout;
  GridFrame frame;  ///< Only used without a `layout`.
  Axes axes = Axes::kByFormat;
};

struct PlanFile {
  Plan plan;
  std::string format;  ///< For people, as in "LaCAM result, (x, y)".
};

/// Every robot is the reference robot. Conflicts and jumps are left to validate().
[[nodiscard]] PlanFile read_plan_file(const Source& source, const ReadOptions& options = {});
[[nodiscard]] inline Plan read_plan(const Source& source, const ReadOptions& options = {}) {
  return read_plan_file(source, options).plan;
}

/// The free cells of a MovingAI map, placed by `frame`, or the graph of a VDMA LIF file.
[[nodiscard]] std::shared_ptr<const Layout> read_layout(const Source& source, GridFrame frame = {});

/// Every entry of a MovingAI scenario, in file order, on the grid `layout`.
[[nodiscard]] std::vector<Errand> read_scenario(const Source& source, const Layout& layout);
}  // namespace ktpg
