#pragma once
#include <iosfwd>

#include "ktpg/model/plan.hpp"

namespace ktpg {
/// "Agent 0: (row,col)->" lines, which read_plan() and other tools read. Robots are numbered by their index.
/// Throws InputError unless the plan is on a grid and in whole steps, as those of solve() are.
void write_agent_paths(const Plan& plan, std::ostream& out);
}  // namespace ktpg
