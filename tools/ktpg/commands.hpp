#pragma once
#include "tools/common/command_line.hpp"

// Each adds one subcommand to `ktpg`.
namespace hakofleet {
void add_simulate(Command& ktpg);
void add_check(Command& ktpg);
void add_route(Command& ktpg);
void add_compare(Command& ktpg);
void add_report(Command& ktpg);
}  // namespace hakofleet
