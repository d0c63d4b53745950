#include "format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "grid.hpp"

namespace ktpg::readers {
namespace {
using namespace std::string_view_literals;

/// Whether `line` starts with `pattern`, ignoring case and spaces. In the pattern, '9' is a number and '$' the end.
bool starts_like(std::string_view line, std::string_view pattern) {
  for (const char wanted : pattern) {
    line = trim(line);
    if (wanted == '$') return line.empty() || is_comment(line);
    const auto digits = std::min(line.find_first_not_of("0123456789"), line.size());
    const bool same = !line.empty() && std::tolower(static_cast<unsigned char>(line.front())) == wanted;
    if (wanted == '9' ? digits == 0 : !same) return false;
    line.remove_prefix(wanted == '9' ? digits : 1);
  }
  return true;
}

struct Known {
  std::string_view pattern;
  Format format;
};
constexpr std::array kKnown = std::to_array<Known>({
    {"agent9:", Format::kArrows},
    {"9:(", Format::kLacam},
    {"agents=9", Format::kLacam},
    {"solved=9", Format::kLacam},
    {"solution=$", Format::kLacam},
    {"schedule:$", Format::kYamlSchedule},
    {"schedule:{", Format::kYamlSchedule},
    {"\"schedule\":", Format::kYamlSchedule},
    {"cost:9$", Format::kYamlSchedule},
    {"success:9$", Format::kYamlSchedule},
    {"statistics:$", Format::kYamlSchedule},
    {"statistics:{", Format::kYamlSchedule},
    {"{cost:", Format::kYamlSchedule},
    {"{schedule:", Format::kYamlSchedule},
    {"{statistics:", Format::kYamlSchedule},
    {"{$", Format::kJson},
    {"{\"", Format::kJson},
    {"{}", Format::kJson},
    {"{/", Format::kJson},
    {"typeoctile", Format::kMap},
    {"height9$", Format::kMap},
    {"width9$", Format::kMap},
    {"9,9$", Format::kMap},
    {"version9$", Format::kScenario},
    {"version9.9$", Format::kScenario},
});

struct Foreign {
  std::string_view mark;
  std::string_view name;
};
constexpr std::array kForeignLines = std::to_array<Foreign>({
    {"9,9,9;", "an RHCR paths file"},
    {"9,-9,9;", "an RHCR paths file"},
    {"building_name:", "an Open-RMF navigation graph"},
    {"levels:$", "an Open-RMF navigation graph"},
    {"roadmap:$", "a libMultiRobotPlanning roadmap"},
    {"agents:$", "a libMultiRobotPlanning input file (the solver's output has a \"schedule\")"},
    {"map:$", "a libMultiRobotPlanning input file (the solver's output has a \"schedule\")"},
    {"<model", "an openTCS plant model"},
    {"<root", "a Continuous-CBS XML file"},
    {"<graphml", "a GraphML roadmap"},
    {"[$", "a JSON list"},
    {"[{", "a JSON list"},
});

constexpr std::array kNotText = std::to_array<Foreign>({
    {"\x1F\x8B", "it is compressed with gzip; unpack it, or pipe it through zcat and give - as the file"},
    {"PK\x03\x04", "it is a ZIP archive or an office document; give the plain text file"},
    {"\xFF\xFE", "it is UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "it is UTF-16 text; save it as UTF-8"},
});

constexpr std::string_view name_of(Format format) {
  constexpr std::array kNames{"a plan of agent paths"sv, "a LaCAM result"sv,     "a YAML schedule"sv,
                              "a JSON file"sv,           "a JSON plan"sv,        "a VDMA LIF layout"sv,
                              "a MovingAI map"sv,        "a MovingAI scenario"sv};
  return kNames[static_cast<std::size_t>(format)];
}

void refuse_if_foreign(const Text& text, std::size_t number, std::string_view line) {
  for (const Foreign& foreign : kForeignLines) {
    if (starts_like(line, foreign.mark)) refuse_unsupported(text, number, foreign.name);
  }
  if (line.find("solution_cost") != std::string_view::npos && line.find("lower_cost") != std::string_view::npos) {
    refuse_unsupported(text, number, "a MAPF Tracker CSV file");
  }
}
}  // namespace

Format recognise(Text& text) {
  std::string_view head = text.head();
  for (const Foreign& foreign : kNotText) {
    if (head.starts_with(foreign.mark)) text.fail_at(0, foreign.name);
  }
  if (head.find('\0') != std::string_view::npos) text.fail_at(0, "it is binary or UTF-16, and not UTF-8 text");
  std::string_view first;
  std::size_t first_number = 0;
  bool only_titles = true;  // Otherwise the parser has to see, and refuse, a damaged line.
  for (std::size_t number = 1; !head.empty(); ++number) {
    const std::size_t offset = text.head().size() - head.size();
    const std::size_t length = std::min(head.find('\n'), head.size());
    const std::string_view line = trim(head.substr(0, length));
    head.remove_prefix(std::min(length + 1, head.size()));
    if (line.find('\r') != std::string_view::npos) {
      text.fail_at(number, "lines end with a carriage return alone; save the file with LF or CRLF line ends");
    }
    if (line.empty() || is_comment(line)) continue;
    for (const Known& known : kKnown) {
      if (!starts_like(line, known.pattern)) continue;
      if (only_titles) text.skip(offset);
      return known.format;
    }
    refuse_if_foreign(text, number, line);
    only_titles = only_titles && !holds_positions(line);
    if (!first.empty()) continue;
    first = line;
    first_number = number;
  }
  if (first.empty()) text.fail_at(0, "it is empty");
  text.fail_at(first_number,
               fmt::format("unknown format, starting {}. Plans are \"Agent 0: (row,col)->\" lines, LaCAM results, YAML "
                           "schedules or JSON; layouts are MovingAI maps or VDMA LIF",
                           excerpt(first)));
}

Format recognise_json(const Text& text, Json root) {
  const auto format = root.find("format");
  if (format && format->kind() == Json::Kind::kString && format->string() == "hakofleet-plan") return Format::kJsonPlan;
  if (root.find("layouts") || root.find("origins")) return Format::kLif;
  if (root.find("actualPaths") || root.find("actionModel")) {
    refuse_unsupported(text, root.line(), "a League of Robot Runners or PlanViz result");
  }
  root.fail(
      R"(this JSON is neither a plan, which has "format": "hakofleet-plan", nor a LIF layout, which has "layouts")");
}

void refuse_misplaced(const Text& text, Format format, std::string_view wanted) {
  text.fail_at(0, fmt::format("this is {}, where {} is expected", name_of(format), wanted));
}

void refuse_unsupported(const Text& text, std::size_t line, std::string_view format) {
  text.fail_at(line, fmt::format("this is {}, which is not supported", format));
}
}  // namespace ktpg::readers
