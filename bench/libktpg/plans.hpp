#pragma once
#include "ktpg/model/plan.hpp"

namespace ktpg::bench {
/// `robots` that cross a warehouse of their size without regard for turns or speeds, as a solver's plan does.
[[nodiscard]] Plan warehouse_plan(std::size_t robots);
/// Copies of a plan on a grid, side by side.
[[nodiscard]] Plan tiled(const Plan& plan, int copies);
/// The plan, then the same backwards, and so on.
[[nodiscard]] Plan repeated(const Plan& plan, int times);
}  // namespace ktpg::bench
