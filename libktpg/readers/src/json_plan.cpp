// Our own plan format, which names its places and so suits any layout.
#include <numbers>

#include "parsers.hpp"

namespace ktpg::readers {
namespace {
/// Layout::find_place() searches; a plan asks too often for that.
class PlaceIndex {
 public:
  explicit PlaceIndex(const Layout& layout) {
    if (layout.data().grid) cells_.emplace(layout);
    for (PlaceId place = 0; place < layout.place_count() && !cells_; ++place)
      named_.emplace(layout.place_name(place), place);
    for (const Station& station : layout.data().stations) named_.emplace(station.name, station.place);
  }

  [[nodiscard]] PlaceId find(const std::string& name) const {
    if (const auto found = named_.find(name); found != named_.end()) return found->second;
    const std::optional<Cell> cell = cells_ ? parse_cell(name) : std::nullopt;
    return cell ? cells_->find(*cell) : kNone;
  }

 private:
  std::optional<CellIndex> cells_;
  std::unordered_map<std::string, PlaceId> named_;
};

void read_path(const Text& text, Json path, const PlaceIndex& places, RobotPlan& robot) {
  PathBuilder builder(text);
  double step = -1;
  for (const Json entry : path.items()) {
    const bool is_timed = entry.kind() == Json::Kind::kObject;
    if (is_timed) entry.allow_only({"place", "step"});
    step = is_timed ? entry["step"].number() : step + 1;
    const std::string name = (is_timed ? entry["place"] : entry).name();
    const PlaceId place = places.find(name);
    if (place == kNone) {
      entry.fail(
          fmt::format("robot {} is on '{}' at step {}, which is not a node, a station or a free cell of the layout",
                      robot.name, name, step));
    }
    builder.add(entry.line(), place, step);
  }
  builder.finish(path.line(), robot);
}
}  // namespace

Plan parse_json_plan(const Text& text, Json root, const std::shared_ptr<const Layout>& layout) {
  root.allow_only({"format", "version", "description", "robots"});
  if (const auto version = root.find("version"); version && version->number() != 1) {
    version->fail(fmt::format("the plan is of version {}, and this program reads version 1", version->number()));
  }
  if (!layout) text.fail_at(0, "a JSON plan names places, so it needs a layout; give --map");
  const PlaceIndex places(*layout);
  Plan plan{.layout = layout};
  for (const Json entry : root["robots"].items()) {
    entry.allow_only({"name", "type", "heading_deg", "path"});
    RobotPlan& robot = add_robot(text, plan.robots, entry["name"].name());
    if (const auto type = entry.find("type")) robot.spec.vehicle_type = type->name();
    if (const auto heading = entry.find("heading_deg")) robot.heading_rad = heading->number() / 180 * std::numbers::pi;
    read_path(text, entry["path"], places, robot);
  }
  if (plan.robots.empty()) root.fail("the plan has no robots");
  return plan;
}
}  // namespace ktpg::readers
