#include "tools/viewer/live/follower.hpp"

#include "ktpg/motion/move.hpp"

namespace hakofleet::viewer {
namespace {
constexpr std::size_t kRemembered = 64;
/// Enough waypoints to bridge the time until the next glance.
constexpr std::size_t kEstimated = 3;
/// A robot that is later than this is drawn no further than the waypoint that it has yet to report.
constexpr double kLateSeconds = 0.3;

bool has_profile(const ktpg::Waypoint& waypoint) { return waypoint.arrive_s > 0 || waypoint.depart_s > 0; }
}  // namespace

void Follower::observe(const ktpg::Report& report, std::span<const Arrival> arrivals, const ktpg::Command& command,
                       double now_s) {
  report_ = report;
  now_s_ = now_s;
  const std::size_t count = std::min(command.count, ktpg::Command::kCapacity);
  const std::size_t passed = report.waypoint >= command.first ? report.waypoint - command.first : count;
  const auto ahead = std::span(command.waypoints).first(count).subspan(std::min(passed, count));
  course_.assign(ahead.begin(), ahead.end());
  const bool may_move = !course_.empty() && command.authority > report.waypoint;
  granted_ = may_move ? std::min<std::size_t>(command.authority - report.waypoint, course_.size() - 1) : 0;
  if (granted_ == 0) held_until_s_ = now_s;

  for (const Arrival& arrival : arrivals) {
    if (!actual_.empty() && !(arrival.arrived_s > actual_.back().arrive_s)) continue;
    if (!actual_.empty()) actual_.back().depart_s = std::max(actual_.back().arrive_s, arrival.set_out_s);
    if (actual_.size() == kRemembered) actual_.erase(actual_.begin());
    actual_.push_back({arrival.place, arrival.arrived_s, arrival.arrived_s, arrival.speed_mps});
  }

  if (course_.empty()) return;
  planned_.erase(planned_.upper_bound(report.waypoint), planned_.end());
  for (ktpg::WaypointNumber k = 0; k < course_.size(); ++k) {
    const ktpg::Waypoint& next = course_[k];
    if (!has_profile(next) && report.waypoint + k > 0) continue;  // A profile may well start at time zero.
    const Passage passage{next.place, next.arrive_s, next.depart_s, next.speed_mps};
    planned_.try_emplace(report.waypoint + k, Planned{passage, passage}).first->second.going = passage;
  }
  while (planned_.size() > kRemembered + ktpg::Command::kCapacity) planned_.erase(planned_.begin());
}

std::vector<Passage> Follower::planned() const {
  std::vector<Passage> passages;
  ktpg::WaypointNumber expected = 0;
  for (const auto& [number, waypoint] : planned_) {
    const auto& [coming, going] = waypoint;
    if (number != expected) passages.clear();  // Nobody was looking in between.
    if (coming.arrive_s != going.arrive_s) {
      const double arrive_s = std::min(coming.arrive_s, going.arrive_s);
      passages.push_back({coming.place, arrive_s, arrive_s, coming.speed_mps});
    }
    passages.push_back(going);
    expected = number + 1;
  }
  return passages;
}

std::vector<Passage> Follower::estimate(const ktpg::Limits& limits) const {
  if (course_.empty()) return {};
  std::vector<Passage> passages{{course_[0].place, report_.arrived_s, report_.arrived_s, report_.speed_mps}};
  double room_m = 0;
  for (std::size_t k = 0; k < granted_; ++k) room_m += distance(course_[k].position, course_[k + 1].position);
  ktpg::Point facing = ktpg::direction_of(report_.heading_rad);
  for (std::size_t k = 0; k < std::min(granted_, kEstimated); ++k) {
    Passage& from = passages.back();
    const ktpg::Waypoint& to = course_[k + 1];
    const ktpg::Point way = to.position - course_[k].position;
    const double length_m = distance(to.position, course_[k].position);
    room_m = std::max(0.0, room_m - length_m);
    if (from.speed_mps == 0) {
      from.depart_s = std::max({from.arrive_s + turn_time(limits, facing, way), course_[k].depart_s, held_until_s_});
    }
    const double speed_mps =
        std::min({ktpg::speed_after(from.speed_mps, length_m, limits.accel_mps2),
                  ktpg::speed_after(0, room_m, limits.brake_mps2), has_profile(to) ? to.speed_mps : to.top_speed_mps});
    const double drive_s = ktpg::fastest_time(limits, {length_m, to.lane_speed_mps, from.speed_mps, speed_mps});
    const double arrive_s = std::max(from.depart_s + drive_s, to.arrive_s);
    passages.push_back({to.place, arrive_s, arrive_s, speed_mps});
    facing = way;
    if (arrive_s + kLateSeconds < now_s_) break;
  }
  return passages;
}
}  // namespace hakofleet::viewer
