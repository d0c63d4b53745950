// Runs two robots whose paths cross.
#include <cstdio>

#include "ktpg/readers/read.hpp"
#include "ktpg/sim/simulation.hpp"

int main() {
  const ktpg::Plan plan = ktpg::read_plan({.name = "crossing",
                                           .text = "Agent 0: (1,0)->(1,1)->(1,2)->\n"
                                                   "Agent 1: (0,1)->(0,1)->(1,1)->(2,1)->\n"});
  ktpg::Simulation simulation(plan, {});
  simulation.run();
  const ktpg::Summary summary = ktpg::summarize(plan, simulation.take_trace());
  std::printf("%zu robots arrived, with %zu conflicts\n", summary.arrived, summary.conflicts);
}
