#include "tools/ktpg/commands.hpp"

int main(int argc, char** argv) {
  hakofleet::Program program("ktpg", "Checks, simulates and makes multi-agent path finding plans, in one process.",
                             "ktpg simulate examples/warehouse/plan.txt --map examples/warehouse/warehouse.map");
  hakofleet::add_simulate(program);
  hakofleet::add_check(program);
  hakofleet::add_route(program);
  hakofleet::add_compare(program);
  hakofleet::add_report(program);
  return program.run(argc, argv);
}
