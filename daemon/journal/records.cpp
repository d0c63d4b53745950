#include "daemon/journal/records.hpp"

#include "daemon/journal/encoding.hpp"

// The order of the fields below is the stored format. Each struct is taken apart by a structured binding, so a member
// that is added to it fails to compile here instead of being lost in a restart. For a change to anything but a Job,
// raise Journal::kFormat and keep a reader for the old one.
namespace hakofleet::encoding {
void fields(auto& archive, Is<ktpg::Point> auto& value) {
  auto& [x, y] = value;
  archive(x, y);
}
void fields(auto& archive, Is<ktpg::Lane> auto& value) {
  auto& [from, to, max_speed_mps, vehicles] = value;
  archive(from, to, max_speed_mps, vehicles);
}
void fields(auto& archive, Is<ktpg::Station> auto& value) {
  auto& [name, place] = value;
  archive(name, place);
}
void fields(auto& archive, Is<ktpg::GridFrame> auto& value) {
  auto& [cell_size_m, origin] = value;
  archive(cell_size_m, origin);
}
void fields(auto& archive, Is<ktpg::PlaceConstraint> auto& value) {
  auto& [place, vehicles, heading_rad] = value;
  archive(place, vehicles, heading_rad);
}
void fields(auto& archive, Is<ktpg::LaneConstraint> auto& value) {
  auto& [lane, vehicles, orientation_rad, is_orientation_global, is_rotation_allowed, max_rotation_radps,
         is_reentry_allowed] = value;
  archive(lane, vehicles, orientation_rad, is_orientation_global, is_rotation_allowed, max_rotation_radps,
          is_reentry_allowed);
}
void fields(auto& archive, Is<ktpg::LayoutConstraints> auto& value) {
  auto& [map_id, places, lanes] = value;
  archive(map_id, places, lanes);
}
// `constraints` is a record of its own, because these bytes identify the layout of a journal or a job.
void fields(auto& archive, Is<ktpg::LayoutData> auto& value) {
  auto& [positions, lanes, place_names, lane_names, stations, vehicle_types, grid, constraints] = value;
  archive(positions, lanes, place_names, lane_names, stations, vehicle_types, grid);
}
void fields(auto& archive, Is<ktpg::Limits> auto& value) {
  auto& [max_speed_mps, accel_mps2, brake_mps2, quarter_turn_s, half_turn_s, drive] = value;
  archive(max_speed_mps, accel_mps2, brake_mps2, quarter_turn_s, half_turn_s, drive);
}
void fields(auto& archive, Is<ktpg::RobotSpec> auto& value) {
  auto& [limits, radius_m, vehicle_type] = value;
  archive(limits, radius_m, vehicle_type);
}
void fields(auto& archive, Is<ktpg::Goal> auto& value) {
  auto& [task, place, dwell_s] = value;
  archive(task, place, dwell_s);
}
void fields(auto& archive, Is<ktpg::SavedWaypoint> auto& value) {
  auto& [place, rank] = value;
  archive(place, rank);
}
void fields(auto& archive, Is<ktpg::SavedRobot> auto& value) {
  auto& [name, spec, removed, held, facing, first, route_revision, route, fenced, plans, goals] = value;
  archive(name, spec, removed, held, facing, first, route_revision, route, fenced, plans, goals);
}
void fields(auto& archive, Is<ktpg::FleetState> auto& value) {
  auto& [robots, blocked, next_task] = value;
  archive(robots, blocked, next_task);
}
void fields(auto& archive, Is<Enrolment> auto& value) {
  auto& [token, place, heading_rad] = value;
  archive(token, place, heading_rad);
}
void fields(auto& archive, Is<Receipt> auto& value) {
  auto& [request_id, task, digest] = value;
  archive(request_id, task);
}
void fields(auto& archive, Is<RequestDigest> auto& value) {
  auto& [request_id, digest] = value;
  archive(request_id, digest);
}
void fields(auto& archive, Is<FleetRecord> auto& value) {
  auto& [generation, state, enrolments, receipts, cancelled] = value;
  archive(generation, state, enrolments, receipts, cancelled);
}
void fields(auto& archive, Is<ClockRecord> auto& value) {
  auto& [fleet_us, unix_us, serial] = value;
  archive(fleet_us, unix_us, serial);
}
void fields(auto& archive, Is<HistoryEntry> auto& value) {
  auto& [place, speed_mps, set_out_s, arrived_s] = value.arrival;
  archive(value.robot, place, speed_mps, set_out_s, arrived_s);
}

void fields(auto& archive, Is<ktpg::Visit> auto& value) {
  auto& [place, step] = value;
  archive(place, step);
}
void fields(auto& archive, Is<ktpg::RobotPlan> auto& value) {
  auto& [name, visits, heading_rad, spec] = value;
  archive(name, visits, heading_rad, spec);
}
void fields(Encoder& archive, const ktpg::Plan& plan) { archive(plan.layout->data(), plan.robots); }
void fields(Decoder& archive, ktpg::Plan& plan) {
  ktpg::LayoutData layout;
  archive(layout, plan.robots);
  plan.layout = std::make_shared<const ktpg::Layout>(std::move(layout));
}
void fields(auto& archive, Is<ktpg::Noise> auto& value) {
  auto& [kind, seconds, probability, total_s] = value;
  archive(kind, seconds, probability, total_s);
}
void fields(auto& archive, Is<ktpg::Options> auto& value) {
  auto& [method, guard, order, routes, margins, safe_probability, commit_waypoints, window_waypoints, replan_period_s,
         latency_allowance_s, effort, seed, plan_in_background] = value;
  archive(method, guard, order, routes, margins, safe_probability, commit_waypoints, window_waypoints, replan_period_s,
          latency_allowance_s, effort, seed, plan_in_background);
}
void fields(auto& archive, Is<ktpg::Stall> auto& value) {
  auto& [robot, start_s, seconds] = value;
  archive(robot, start_s, seconds);
}
void fields(auto& archive, Is<ktpg::Disturbances> auto& value) {
  auto& [noise, stalls, report_latency_s, report_loss, seed] = value;
  archive(noise, stalls, report_latency_s, report_loss, seed);
}
void fields(auto& archive, Is<Job> auto& value) {
  auto& [plan, options, disturbances, durable, keeps_all] = value;
  archive(plan, options, disturbances, durable, keeps_all);
}
}  // namespace hakofleet::encoding

namespace hakofleet {
template <class Record>
std::string encode(const Record& record) {
  encoding::Encoder encoder;
  encoder(record);
  return encoder.take();
}

template <class Record>
Record decode(std::string_view bytes) {
  encoding::Decoder decoder(bytes);
  Record record;
  decoder(record);
  if (!decoder.at_end()) throw encoding::Malformed("a record has bytes left over");
  return record;
}

template std::string encode(const FleetRecord&);
template std::string encode(const ClockRecord&);
template std::string encode(const std::vector<HistoryEntry>&);
template std::string encode(const ktpg::LayoutData&);
template std::string encode(const ktpg::LayoutConstraints&);
template std::string encode(const std::vector<RequestDigest>&);
template std::string encode(const Job&);
template FleetRecord decode(std::string_view);
template ClockRecord decode(std::string_view);
template std::vector<HistoryEntry> decode(std::string_view);
template ktpg::LayoutData decode(std::string_view);
template ktpg::LayoutConstraints decode(std::string_view);
template std::vector<RequestDigest> decode(std::string_view);
template Job decode(std::string_view);
}  // namespace hakofleet
