#pragma once
#include "grid.hpp"
#include "json.hpp"
#include "path.hpp"

// One function for each format.
namespace ktpg::readers {
[[nodiscard]] GridPlan parse_arrows(Text& text);
[[nodiscard]] GridPlan parse_lacam(Text& text);
[[nodiscard]] GridPlan parse_yaml_schedule(Text& text);
[[nodiscard]] Plan parse_json_plan(const Text& text, Json root, const std::shared_ptr<const Layout>& layout);
[[nodiscard]] Layout parse_lif(const Text& text, Json root);
[[nodiscard]] Layout parse_map(Text& text, GridFrame frame);
[[nodiscard]] std::vector<Errand> parse_scenario(Text& text, const Layout& layout);
}  // namespace ktpg::readers
