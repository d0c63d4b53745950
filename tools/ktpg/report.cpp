#include "tools/viewer/report/report.hpp"

#include <algorithm>

#include "ktpg/model/error.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/run_options.hpp"
#include "tools/ktpg/commands.hpp"

namespace hakofleet {
namespace {
struct Arguments {
  std::string trace_file;
  std::string output_file;
  RunArguments run;
};

viewer::Recording read_inputs(const Arguments& arguments, const Config& config) {
  if (!arguments.run.plan_file.empty())
    return viewer::read_recording({arguments.trace_file}, load_run(arguments.run, config).plan);
  auto recording =
      viewer::read_recording({arguments.trace_file}, read_layout(config.layout).get(), config.layout.frame);
  for (ktpg::RobotPlan& robot : recording.plan.robots) {
    robot.spec = config.fleet.spec_of(robot.name).spec;
    robot.spec.vehicle_type.clear();
    robot.heading_rad = arguments.run.start_heading_rad;
  }
  return recording;
}

Figures make_report(const Arguments& arguments) {
  const std::filesystem::path trace = arguments.trace_file == "-" ? "report" : arguments.trace_file;
  const std::filesystem::path page = arguments.output_file.empty()
                                         ? std::filesystem::path(trace).replace_extension(".html")
                                         : std::filesystem::path(arguments.output_file);
  const Config config = load_config(arguments.run);
  const std::vector<std::filesystem::path> inputs{arguments.trace_file, arguments.run.plan_file,
                                                  arguments.run.config_file, config.layout.file};
  if (std::ranges::count(inputs, "-") > 1) throw ktpg::InputError("only one file can come from standard input");

  ProgressLine progress("reading");
  const viewer::Recording recording = read_inputs(arguments, config);
  const OutputFile file(page, inputs);
  progress.show("writing");
  Figures figures = viewer::report_figures(recording);
  file.write([&](std::ostream& out) { viewer::write_report(recording, figures, trace.filename().string(), out); });
  figures.push_back({"report", "report", page.string()});
  return figures;
}
}  // namespace

void add_report(Command& ktpg) {
  const auto arguments = std::make_shared<Arguments>();
  RunArguments& run = arguments->run;
  Command command =
      ktpg.subcommand("report", "Turn a trace into one HTML file: a replay, a map of the waiting, and the summary",
                      "ktpg simulate examples/warehouse/plan.txt --trace run.csv\n"
                      "ktpg report run.csv --plan examples/warehouse/plan.txt --map examples/warehouse/warehouse.map");
  command.positional("TRACE", "From --trace or 'hako-fleet export', or - for standard input", arguments->trace_file);
  command.option("-o,--output", "FILE", "The page [TRACE with .html as its extension]", arguments->output_file);
  command.flag("--json", "Print one JSON object instead of text", run.json);
  command.group("As given to the run");
  command.option("--plan", "FILE", "For the robots' names, types and goals", run.plan_file);
  add_floor_options(command, run);
  command.action([arguments] {
    print(make_report(*arguments), arguments->run.json);
    return kExitSuccess;
  });
}
}  // namespace hakofleet
