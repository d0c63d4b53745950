#include "ktpg/model/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ktpg/model/error.hpp"
#include "model/passings.hpp"

namespace ktpg {
namespace {
std::string at(const Layout& layout, PlaceId place) {
  return fmt::format(fmt::runtime(layout.data().grid ? "cell (x,y) = ({})" : "place {}"), layout.place_name(place));
}

void validate_route(const Layout& layout, const RobotPlan& robot) {
  validate(robot.spec, robot.name);
  if (robot.visits.empty()) throw InputError(fmt::format("robot {} has no position", robot.name));
  if (robot.heading_rad && !std::isfinite(*robot.heading_rad)) {
    throw InputError(fmt::format("robot {} has a heading that is not a finite number", robot.name));
  }
  const VehicleMask vehicle = layout.vehicle_mask(robot.spec.vehicle_type);
  const Visit* last = nullptr;
  for (const Visit& visit : robot.visits) {
    if (visit.place >= layout.place_count() || !std::isfinite(visit.step) || (last && visit.step <= last->step)) {
      throw InputError(fmt::format("robot {} has an unknown place, or a time that does not rise, at step {}",
                                   robot.name, visit.step));
    }
    if (last && !layout.find_lane(last->place, visit.place, vehicle)) {
      throw InputError(fmt::format("robot {} jumps from {} to {} at step {}: no lane that it may use leads there",
                                   robot.name, at(layout, last->place), at(layout, visit.place), visit.step));
    }
    last = &visit;
  }
}

/// `follower` enters a place in the very step in which `leader` leaves it.
struct Following {
  float step;
  RobotId follower;
  RobotId leader;
  PlaceId place;
};

/// The earliest fault is the one to name: later ones may only follow from it.
struct FirstFault {
  float step = std::numeric_limits<float>::infinity();
  std::string message;
};

std::vector<Following> find_followings(const Plan& plan, FirstFault& fault) {
  std::vector<Following> followings;
  const Passings passings(plan);
  for (PlaceId place = 0; place < plan.layout->place_count(); ++place) {
    const auto queue = passings[place];
    for (std::size_t i = 1; i < queue.size(); ++i) {
      const Passing& leader = queue[i - 1];
      const Passing& follower = queue[i];
      if (leader.leave_step == follower.step)
        followings.push_back({follower.step, follower.robot, leader.robot, place});
      if (leader.leave_step <= follower.step) continue;
      const float step = plan.robots[follower.robot].visits[follower.visit].step;
      if (step >= fault.step) continue;
      const auto& first = plan.robots[leader.robot].name;
      const auto& second = plan.robots[follower.robot].name;
      const std::string where = at(*plan.layout, place);
      const bool parked = std::isinf(leader.leave_step) && leader.step < follower.step;
      fault = {step, parked ? fmt::format("robot {} drives into {} at step {}, where robot {} is parked", second, where,
                                          step, first)
                            : fmt::format("robots {} and {} are both on {} at step {}", first, second, where, step)};
    }
  }
  return followings;
}

std::vector<Rotation> find_rings(std::vector<Following> followings, std::size_t robots) {
  std::ranges::sort(followings, {}, [](const Following& f) { return std::pair(f.step, f.follower); });
  std::vector<Rotation> rings;
  std::vector<const Following*> unvisited(robots);
  for (auto begin = followings.begin(); begin != followings.end();) {
    const auto end = std::find_if(begin, followings.end(), [&](const Following& f) { return f.step != begin->step; });
    for (auto it = begin; it != end; ++it) unvisited[it->follower] = &*it;
    Rotation ring{.step = begin->step};
    for (auto it = begin; it != end; ++it) {
      ring.robots.clear();
      ring.places.clear();
      RobotId robot = it->follower;
      while (const Following* link = std::exchange(unvisited[robot], nullptr)) {
        ring.robots.push_back(robot);
        ring.places.push_back(link->place);
        robot = link->leader;
      }
      if (ring.robots.empty() || robot != it->follower) continue;
      std::rotate(ring.places.begin(), ring.places.end() - 1, ring.places.end());
      rings.push_back(ring);
    }
    begin = end;
  }
  return rings;
}
}  // namespace

std::vector<Rotation> validate(const Plan& plan) {
  if (!plan.layout) throw InputError("the plan has no layout");
  std::unordered_set<std::string_view> names;
  for (const RobotPlan& robot : plan.robots) {
    if (!names.insert(robot.name).second) throw InputError(fmt::format("two robots are named '{}'", robot.name));
    validate_route(*plan.layout, robot);
  }
  FirstFault fault;
  std::vector<Rotation> rings = find_rings(find_followings(plan, fault), plan.robots.size());
  for (const Rotation& ring : rings) {
    if (ring.robots.size() != 2 || ring.step >= fault.step) continue;
    fault = {ring.step, fmt::format("robots {} and {} swap {} and {} at step {}", plan.robots[ring.robots[0]].name,
                                    plan.robots[ring.robots[1]].name, at(*plan.layout, ring.places[0]),
                                    at(*plan.layout, ring.places[1]), ring.step)};
  }
  if (!fault.message.empty()) throw InputError(fault.message);
  return rings;
}

std::string describe(const Plan& plan, const Rotation& rotation) {
  std::vector<std::string> names;
  std::vector<std::string> places;
  for (std::size_t i = 0; i < rotation.robots.size(); ++i) {
    names.push_back(plan.robots[rotation.robots[i]].name);
    places.push_back("(" + plan.layout->place_name(rotation.places[i]) + ")");
  }
  return fmt::format("robots {} form a rotation through {}{} at step {}", fmt::join(names, ", "),
                     plan.layout->data().grid ? "the cells (x,y) = " : "", fmt::join(places, " "), rotation.step);
}
}  // namespace ktpg
