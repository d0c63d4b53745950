#include "graph/routing.hpp"

namespace ktpg {
namespace {
struct Use {
  float step;
  RobotId robot;
  WaypointNumber move;
  WaypointNumber release;
};

/// For each move, numbered through all robots from `offsets`, the edges into it.
Buckets<Gate> gates_of(const Claims& claims, const Plan& plan, const std::vector<std::uint32_t>& offsets) {
  Buckets<Use> uses(claims.resource_count(), [&](const auto& add) {
    for (RobotId robot = 0; robot < plan.robots.size(); ++robot) {
      const auto& visits = plan.robots[robot].visits;
      const double radius_m = plan.robots[robot].spec.radius_m;
      claims.at(visits[0].place, radius_m, [&](Resource resource) {
        add(resource, Use{std::numeric_limits<float>::lowest(), robot, 0, 1});
      });
      for (WaypointNumber k = 1; k < visits.size(); ++k) {
        claims.of_move(visits[k - 1].place, visits[k].place, radius_m, [&](Resource resource, unsigned kept) {
          add(resource, Use{visits[k].step, robot, k, k + kept});
        });
      }
    }
  });
  uses.sort_each([](const Use& a, const Use& b) {
    return std::tie(a.step, a.robot, a.release) < std::tie(b.step, b.robot, b.release);
  });
  return {offsets.back(), [&](const auto& add) {
            for (Resource resource = 0; resource < uses.keys(); ++resource) {
              const auto queue = uses[resource];
              for (std::size_t i = 1; i < queue.size(); ++i) {
                if (queue[i].robot == queue[i - 1].robot) continue;
                add(offsets[queue[i].robot] + queue[i].move, Gate{queue[i - 1].robot, queue[i - 1].release});
              }
            }
          }};
}
}  // namespace

std::optional<Clash> find_clash(const Claims& claims, const Routing& routing) {
  return replay(
      claims, routing, [](RobotId, Gate) {}, [](RobotId, std::size_t) {});
}

std::variant<Routing, Clash> routing_of(const Claims& claims, const Plan& plan) {
  Routing routing;
  std::vector<std::uint32_t> offsets{0};
  for (const RobotPlan& robot : plan.robots) {
    Path& path = routing.paths.emplace_back(Path{.radius_m = robot.spec.radius_m});
    path.places.reserve(robot.visits.size());
    for (const Visit& visit : robot.visits) path.places.push_back(visit.place);
    offsets.push_back(offsets.back() + static_cast<std::uint32_t>(robot.visits.size()));
  }
  const Buckets<Gate> gates = gates_of(claims, plan, offsets);
  routing.order.reserve(offsets.back());

  // Depth first: a robot that needs another's move has that one go first.
  std::vector<WaypointNumber> at(plan.robots.size());
  std::vector<bool> waiting(plan.robots.size());
  std::vector<Gate> stack;
  for (RobotId root = 0; root < at.size(); ++root) {
    if (!gates[offsets[root]].empty())
      return Clash{root, gates[offsets[root]][0].leader, routing.paths[root].places[0]};
    stack.push_back({root, routing.paths[root].last()});
    while (!stack.empty()) {
      const auto [robot, target] = stack.back();
      waiting[robot] = at[robot] < target;
      if (!waiting[robot]) {
        stack.pop_back();
        continue;
      }
      const auto own = gates[offsets[robot] + at[robot] + 1];
      const auto shut = std::ranges::find_if(own, [&](Gate gate) { return at[gate.leader] < gate.release; });
      if (shut == own.end()) {
        ++at[robot];
        routing.order.push_back(robot);
      } else if (waiting[shut->leader] || shut->release > routing.paths[shut->leader].last()) {
        return Clash{robot, shut->leader, routing.paths[robot].places[at[robot] + 1]};
      } else {
        stack.push_back(*shut);
      }
    }
  }
  return routing;
}

double largest_radius_m(const Plan& plan) {
  double radius_m = 0;
  for (const RobotPlan& robot : plan.robots) radius_m = std::max(radius_m, robot.spec.radius_m);
  return radius_m;
}
}  // namespace ktpg
