#include "route/move_schedule.hpp"

namespace ktpg {
namespace {
using Reservation = MoveSchedule::Reservation;

constexpr Tick kTicksPerStep = Tick{1} << 32;
/// The least interval between a move and the move that it waits for.
constexpr Tick kFollowingTicks = Tick{1} << 20;

auto get_sort_key(const Reservation& reservation) {
  return std::tuple(reservation.start, reservation.robot, reservation.release_index);
}

void update_max_ends(std::vector<Reservation>& reservations) {
  Tick max_end = -kInfiniteTick;
  for (Reservation& reservation : reservations) {
    max_end = std::max(max_end, reservation.end);
    reservation.max_end = max_end;
  }
}

/// The routes of `plan`, with its distinct steps kTicksPerStep apart.
std::vector<ScheduledRoute> schedule_by_step(const Plan& plan) {
  std::vector<float> steps;
  for (const RobotPlan& robot : plan.robots) {
    for (const Visit& visit : robot.visits) steps.push_back(visit.step);
  }
  std::ranges::sort(steps);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  std::vector<ScheduledRoute> routes;
  for (const RobotPlan& robot : plan.robots) {
    ScheduledRoute& route = routes.emplace_back(1, ScheduledVertex{robot.visits[0].place});
    for (const Visit& visit : std::span(robot.visits).subspan(1))
      route.push_back({visit.place, (std::ranges::lower_bound(steps, visit.step) - steps.begin()) * kTicksPerStep});
  }
  return routes;
}
}  // namespace

template <typename Visitor>
void MoveSchedule::for_each_reservation(RobotId robot, const ScheduledRoute& route, const Visitor& visit) const {
  for (std::uint32_t index = 0; index < route.size(); ++index) {
    const Tick start = route[index].tick;
    const Tick end = index + 1 < route.size() ? route[index + 1].tick : kInfiniteTick;
    const auto visit_resource = [&](Resource resource, unsigned kept) {
      visit(Reservation{start, kept != 0 ? end : start, robot, resource, index + kept});
    };
    if (index == 0) {
      claims_.at(route[0].vertex, radii_m_[robot], [&](Resource resource) { visit_resource(resource, 1); });
    } else {
      claims_.of_move(route[index - 1].vertex, route[index].vertex, radii_m_[robot], visit_resource);
    }
  }
}

MoveSchedule::MoveSchedule(const Claims& claims, const Plan& plan) : claims_(claims), routes_(schedule_by_step(plan)) {
  for (const RobotPlan& robot : plan.robots) radii_m_.push_back(robot.spec.radius_m);
  rebuild_reservations();
  delay_moves_after_predecessors();
  rebuild_reservations();
}

void MoveSchedule::rebuild_reservations() {
  reservations_by_resource_.assign(claims_.resource_count(), {});
  for (RobotId robot = 0; robot < routes_.size(); ++robot) {
    for_each_reservation(robot, routes_[robot],
                         [&](const Reservation& own) { reservations_by_resource_[own.resource].push_back(own); });
  }
  for (std::vector<Reservation>& reservations : reservations_by_resource_) {
    std::ranges::sort(reservations, {}, get_sort_key);
    update_max_ends(reservations);
  }
}

std::vector<Gate> MoveSchedule::find_predecessors(RobotId robot, std::uint32_t index) const {
  const ScheduledRoute& route = routes_[robot];
  std::vector<Gate> predecessors;
  claims_.of_move(route[index - 1].vertex, route[index].vertex, radii_m_[robot], [&](Resource resource, unsigned) {
    const std::vector<Reservation>& reservations = reservations_by_resource_[resource];
    const auto own = std::ranges::lower_bound(reservations, std::tuple(route[index].tick, robot, 0U), {}, get_sort_key);
    if (own != reservations.begin() && own[-1].robot != robot)
      predecessors.push_back({own[-1].robot, own[-1].release_index});
  });
  return predecessors;
}

/// A depth-first topological sort that records and then ignores each edge that cannot be satisfied.
void MoveSchedule::delay_moves_after_predecessors() {
  std::vector<ScheduledRoute> delayed_routes = routes_;
  std::vector<std::uint32_t> next_indices(routes_.size(), 1);
  std::vector<bool> is_on_stack(routes_.size());
  std::vector<Gate> stack;
  const auto is_scheduled = [&](Gate edge) { return edge.release < next_indices[edge.leader]; };
  const auto is_parked = [&](Gate edge) { return edge.release == routes_[edge.leader].size(); };
  const auto is_pending = [&](Gate edge) {
    return !is_scheduled(edge) && !is_parked(edge) && !is_on_stack[edge.leader];
  };
  const auto record_deadlock = [&](Gate edge, Tick tick) {
    Deadlock& deadlock = plan_deadlocks_.emplace_back(Deadlock{.is_cycle = !is_parked(edge), .tick = tick});
    const auto first = deadlock.is_cycle ? std::ranges::find(stack, edge.leader, &Gate::leader) : stack.end() - 1;
    for (const Gate entry : std::span(first, stack.end())) {
      deadlock.robots.push_back(entry.leader);
      deadlock.vertices.push_back(routes_[entry.leader][next_indices[entry.leader]].vertex);
    }
    if (deadlock.is_cycle) return;
    deadlock.robots.push_back(edge.leader);
    deadlock.vertices.push_back(routes_[edge.leader].back().vertex);
  };
  for (RobotId root = 0; root < routes_.size(); ++root) {
    stack.push_back({root, static_cast<WaypointNumber>(routes_[root].size() - 1)});
    while (!stack.empty()) {
      const RobotId robot = stack.back().leader;
      is_on_stack[robot] = !is_scheduled(stack.back());
      if (!is_on_stack[robot]) {
        stack.pop_back();
        continue;
      }
      const std::uint32_t index = next_indices[robot];
      const std::vector<Gate> predecessors = find_predecessors(robot, index);
      const auto pending = std::ranges::find_if(predecessors, is_pending);
      if (pending != predecessors.end()) {
        stack.push_back(*pending);
        continue;
      }
      Tick& tick = delayed_routes[robot][index].tick;
      tick = std::max(tick, delayed_routes[robot][index - 1].tick + kFollowingTicks);
      for (const Gate edge : predecessors) {
        if (is_scheduled(edge)) tick = std::max(tick, delayed_routes[edge.leader][edge.release].tick + kFollowingTicks);
      }
      const auto ignored_edge = std::ranges::find_if_not(predecessors, is_scheduled);
      if (ignored_edge != predecessors.end()) record_deadlock(*ignored_edge, tick);
      ++next_indices[robot];
    }
  }
  routes_ = std::move(delayed_routes);
}

void MoveSchedule::set_route(RobotId robot, ScheduledRoute route) {
  for_each_reservation(robot, routes_[robot], [&](const Reservation& own) {
    std::vector<Reservation>& reservations = reservations_by_resource_[own.resource];
    const std::size_t erased_count =
        std::erase_if(reservations, [&](const Reservation& other) { return other.robot == robot; });
    if (erased_count > 0) update_max_ends(reservations);
  });
  routes_[robot] = std::move(route);
  for_each_reservation(robot, routes_[robot], [&](const Reservation& own) {
    std::vector<Reservation>& reservations = reservations_by_resource_[own.resource];
    reservations.insert(std::ranges::upper_bound(reservations, own.start, {}, &Reservation::start), own);
    update_max_ends(reservations);
  });
}

const Reservation* MoveSchedule::find_next_reservation(Resource resource, RobotId robot, Tick tick) const {
  const std::vector<Reservation>& reservations = reservations_by_resource_[resource];
  const auto next = std::find_if(std::ranges::upper_bound(reservations, tick, {}, &Reservation::start),
                                 reservations.end(), [&](const Reservation& other) { return other.robot != robot; });
  return next == reservations.end() ? nullptr : &*next;
}

std::vector<Reservation> MoveSchedule::find_conflicts(RobotId robot, const ScheduledRoute& route) const {
  std::vector<Reservation> conflicts;
  for_each_reservation(robot, route, [&](const Reservation& own) {
    for_each_overlap(own.resource, robot, own.start, own.end,
                     [&](const Reservation& other) { conflicts.push_back(other); });
  });
  return conflicts;
}

Routing MoveSchedule::make_routing() const {
  Routing routing;
  std::vector<std::pair<Tick, RobotId>> moves;
  for (RobotId robot = 0; robot < routes_.size(); ++robot) {
    Path& path = routing.paths.emplace_back(Path{.radius_m = radii_m_[robot]});
    for (const auto& [vertex, tick] : routes_[robot]) {
      if (!path.places.empty()) moves.emplace_back(tick, robot);
      path.places.push_back(vertex);
    }
  }
  std::ranges::sort(moves);
  for (const auto& [tick, robot] : moves) routing.order.push_back(robot);
  return routing;
}
}  // namespace ktpg
