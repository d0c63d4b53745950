#include "graph/tpg.hpp"

#include <stdexcept>

#include "ktpg/model/error.hpp"

namespace ktpg {
Routing Tpg::remaining() const {
  Routing routing;
  routing.paths.reserve(size());
  for (const Route& route : routes_) {
    Path& path = routing.paths.emplace_back(Path{.first = route.reached, .radius_m = route.spec.radius_m});
    if (route.nodes.empty()) continue;
    path.places.reserve(route.last() - route.reached + 1);
    for (WaypointNumber k = route.reached; k <= route.last(); ++k) path.places.push_back(route[k].place);
  }
  routing.order.reserve(order_.size());
  for_each_move([&](RobotId robot, WaypointNumber) { routing.order.push_back(robot); });
  return routing;
}

std::vector<RobotId> Tpg::granted_moves() const {
  std::vector<RobotId> moves;
  for_each_move([&](RobotId robot, WaypointNumber number) {
    if (number <= routes_[robot].granted) moves.push_back(robot);
  });
  return moves;
}

std::optional<Routing> Tpg::reconcile(const Routing& proposal) const {
  if (proposal.paths.size() != size()) return std::nullopt;
  Routing routing;
  std::vector<WaypointNumber> at(size());
  for (RobotId robot = 0; robot < size(); ++robot) {
    const Route& route = routes_[robot];
    const Path& proposed = proposal.paths[robot];
    Path& path = routing.paths.emplace_back(Path{.first = route.reached, .radius_m = route.spec.radius_m});
    at[robot] = proposed.first;
    if (route.nodes.empty() != proposed.places.empty()) return std::nullopt;
    if (route.nodes.empty()) continue;
    if (proposed.first > route.reached || proposed.last() < route.granted) return std::nullopt;
    path.places.assign(proposed.places.begin() + (route.reached - proposed.first), proposed.places.end());
    for (WaypointNumber k = route.reached; k <= route.granted; ++k) {
      if (route[k].place != path.places[k - path.first]) return std::nullopt;
    }
  }
  routing.order = granted_moves();
  routing.order.reserve(proposal.order.size());
  for (const RobotId robot : proposal.order) {
    if (++at[robot] > routes_[robot].granted) routing.order.push_back(robot);
  }
  if (find_clash(*claims_, routing)) return std::nullopt;
  return routing;
}

std::vector<RobotId> Tpg::assign(const Routing& routing) {
  std::vector<RobotId> changed;
  for (RobotId robot = 0; robot < size(); ++robot) {
    Route& route = routes_[robot];
    const Path& path = routing.paths[robot];
    if (route.nodes.empty()) continue;
    route.facing = route.facing_at(layout(), path.first);
    route.nodes.erase(route.nodes.begin(), route.nodes.begin() + (path.first - route.first));
    route.first = path.first;
    route.nodes[0].gates_end = 0;
    route.gates.clear();
    route.gates.reserve(path.places.size());
    const auto [node, place] = std::ranges::mismatch(route.nodes, path.places, {}, &Node::place);
    if (node == route.nodes.end() && place == path.places.end()) continue;
    route.nodes.erase(node, route.nodes.end());
    route.profiled = std::min(route.profiled, route.last());
    route.nodes.reserve(path.places.size());
    for (auto next = place; next != path.places.end(); ++next) route.nodes.push_back({.place = *next});
    route.measure(layout(), guard_);
    changed.push_back(robot);
  }
  order_ = routing.order;
  const auto clash = replay(
      *claims_, routing, [&](RobotId robot, Gate gate) { routes_[robot].gates.push_back(gate); },
      [&](RobotId robot, std::size_t index) {
        routes_[robot].nodes[index].gates_end = static_cast<std::uint32_t>(routes_[robot].gates.size());
      });
  if (clash) throw std::logic_error("a routing with a clash reached the graph");
  return changed;
}

void Tpg::put(RobotId robot, Route route) {
  if (robot >= size()) routes_.resize(robot + 1);
  if (!routes_[robot].nodes.empty()) std::erase(order_, robot);
  routes_[robot] = std::move(route);
}

void Tpg::renumber(RobotId robot, WaypointNumber number) {
  Route& route = routes_[robot];
  const WaypointNumber shift = number - route.reached;
  for (WaypointNumber* own : {&route.first, &route.reached, &route.granted, &route.profiled}) *own += shift;
}

bool Tpg::extend_resources(double radius_m) {
  if (radius_m <= claims_->largest_radius_m()) return false;
  claims_ = std::make_shared<Claims>(claims_->shared_layout(), radius_m);
  return claims_->resource_count() != layout().place_count();
}

bool Tpg::rebuild_edges() {
  const Routing routing = remaining();
  if (find_clash(*claims_, routing)) return false;
  assign(routing);
  bool fits = true;
  for_each_move([&](RobotId robot, WaypointNumber number) {
    fits = fits && (number > routes_[robot].granted || shut_gate(robot, number) == nullptr);
  });
  return fits;
}

void Tpg::allow_radius(double radius_m) {
  if (!extend_resources(radius_m)) return;
  const bool fits = rebuild_edges();
  if (!fits) {
    throw InputError(
        "a robot larger than any in the fleet needs more room between the others than they now have; "
        "add it while they stand idle and well apart");
  }
}

Tpg parked_fleet(const Plan& plan, std::shared_ptr<const Claims> claims, bool guard) {
  Tpg tpg(std::move(claims), guard);
  for (const RobotPlan& robot : plan.robots) {
    tpg.put(tpg.size(), parked_route(*plan.layout, robot.spec, robot.visits[0].place, robot.heading_rad));
  }
  return tpg;
}
}  // namespace ktpg
