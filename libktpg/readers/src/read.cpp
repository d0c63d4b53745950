#include "ktpg/readers/read.hpp"

#include "format.hpp"
#include "parsers.hpp"

namespace ktpg {
using readers::Format;

std::string read_text(const Source& source, std::uint64_t max_bytes) {
  return std::string(readers::Text(source, max_bytes).rest());
}

PlanFile read_plan_file(const Source& source, const ReadOptions& options) {
  readers::Text text(source);
  Format format = recognise(text);
  if (format == Format::kArrows) return put_on_layout(parse_arrows(text), text, options);
  if (format == Format::kLacam) return put_on_layout(parse_lacam(text), text, options);
  if (format == Format::kYamlSchedule) return put_on_layout(parse_yaml_schedule(text), text, options);
  if (format == Format::kJson) {
    const readers::JsonDocument json(text);
    format = recognise_json(text, json.root());
    if (format == Format::kJsonPlan) return {parse_json_plan(text, json.root(), options.layout), "JSON plan"};
  }
  refuse_misplaced(text, format, "a plan");
}

std::shared_ptr<const Layout> read_layout(const Source& source, GridFrame frame) {
  readers::Text text(source);
  Format format = recognise(text);
  if (format == Format::kMap) return std::make_shared<const Layout>(parse_map(text, frame));
  if (format == Format::kJson) {
    const readers::JsonDocument json(text);
    format = recognise_json(text, json.root());
    if (format == Format::kLif) return std::make_shared<const Layout>(parse_lif(text, json.root()));
  }
  refuse_misplaced(text, format, "a map or a LIF layout");
}

std::vector<Errand> read_scenario(const Source& source, const Layout& layout) {
  readers::Text text(source);
  const Format format = recognise(text);
  if (format != Format::kScenario) refuse_misplaced(text, format, "a scenario");
  return parse_scenario(text, layout);
}
}  // namespace ktpg
