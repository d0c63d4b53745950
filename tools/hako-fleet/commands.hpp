#pragma once
#include "tools/common/command_line.hpp"

namespace hakofleet {
void add_run_command(Command& program);
/// submit, goto, hold, resume, cancel, block, unblock, add, remove and wait.
void add_operating_commands(Command& program);
/// status and why.
void add_inspecting_commands(Command& program);
void add_export_command(Command& program);
}  // namespace hakofleet
