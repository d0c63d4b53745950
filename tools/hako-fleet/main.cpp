#include "agents/posix.hpp"
#include "tools/hako-fleet/commands.hpp"

namespace {
/// The viewer is a program of its own, so that this one carries no web server.
[[noreturn]] void become_viewer(char** arguments) {
  std::string viewer = hakofleet::program_beside_this("hako-fleet-view");
  arguments[0] = viewer.data();
  ::execv(viewer.c_str(), arguments);
  hakofleet::throw_errno("cannot start the viewer '" + viewer + "'");
}
}  // namespace

int main(int argc, char** argv) {
  using namespace hakofleet;
  Program program("hako-fleet", "Runs a plan on a fleet of processes, and operates a running fleet.",
                  "hako-fleet run plan.txt --map floor.map\nhako-fleet goto forklift-7 12,30\nhako-fleet status");
  add_run_command(program);
  add_operating_commands(program);
  add_inspecting_commands(program);
  add_export_command(program);
  program.subcommand("view", "Show the live floor in a browser", "hako-fleet view").action([&]() -> int {
    become_viewer(argv + 1);
  });
  // Whatever follows "view" is the viewer's to parse.
  return program.run(argc > 2 && argv[1] == std::string_view("view") ? 2 : argc, argv);
}
