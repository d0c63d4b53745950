#include "tools/viewer/live/onlooker.hpp"

#include "agents/pdu.hpp"
#include "daemon/control/json.hpp"
#include "tools/viewer/live/fleet_alarms.hpp"
#include "tools/viewer/page/page_json.hpp"

namespace hakofleet::viewer {
namespace {
using nlohmann::json;
using namespace std::chrono_literals;

double to_thousandths(double value) { return std::round(value * 1e3) / 1e3; }

json rows_of(std::span<const Passage> passages) {
  json::array_t rows;
  rows.reserve(4 * passages.size());
  for (const Passage& passage : passages) {
    rows.insert(rows.end(), {passage.place, to_thousandths(passage.arrive_s), to_thousandths(passage.depart_s),
                             to_thousandths(passage.speed_mps)});
  }
  return rows;
}
}  // namespace

Onlooker::Onlooker(const std::filesystem::path& run_dir)
    : run_dir_(run_dir), client_({.run_dir = run_dir, .absence = 0ms, .timeout = 3s}) {}

json Onlooker::summary() const { return client_.call({{"request", "summary"}}); }

const std::string& Onlooker::floor() {
  refresh();
  return floor_;
}

const std::string& Onlooker::frame() {
  refresh();
  return frame_;
}

std::optional<std::string> Onlooker::robot(std::size_t id) {
  refresh();
  if (id >= robots_.size()) return std::nullopt;
  const Robot& robot = robots_[id];
  json reply = client_.call({{"request", "status"}, {"robot", robot.name}, {"routes", true}}).at("robots").at(0);
  reply["planned"] = rows_of(robot.follower.planned());
  reply["actual"] = rows_of(robot.follower.actual());
  return control::to_line(reply);
}

void Onlooker::attach(std::uint32_t generation) {
  floor_ = floor_json(*client_.layout());
  floor_id_ = std::to_string(checksum(floor_.data(), floor_.size()));
  robots_.clear();
  region_.emplace(run_dir_);
  generation_ = generation;
}

template <class Pdu>
bool Onlooker::read(const Robot& robot, Pdu& pdu) {
  const auto channel = region_->real_id(robot.name, Pdu::kChannel);
  return channel && region_->read(*channel, bytes_) && unseal(bytes_, pdu);
}

json Onlooker::describe(Robot& robot, const json& status, double now_s, bool is_stopped) {
  robot.name = status.at("name");
  json result{{"name", robot.name},
              {"state", status.at("activity")},
              {"radius", status.at("radius_m")},
              {"place", status.at("place_id")},
              {"waitsFor", status.at("waits_for_id")}};
  ReportPdu report;
  if (!read(robot, report) || report.reports == 0) return result;
  if (SetupPdu setup; report.seal.enrolment != robot.enrolment && read(robot, setup)) {
    robot = {.name = robot.name, .enrolment = setup.seal.enrolment, .limits = setup.limits};
  }
  if (report.seal.enrolment != robot.enrolment) return result;
  CommandPdu command;
  if (!read(robot, command)) command = {};

  Follower& follower = robot.follower;
  const std::size_t arrivals = std::min<std::size_t>(report.arrival_count, report.arrivals.size());
  follower.observe(report.report, std::span(report.arrivals).first(arrivals), command.command, now_s);
  json::array_t course;
  course.reserve(follower.course().size());
  for (const ktpg::Waypoint& waypoint : follower.course()) course.emplace_back(waypoint.place);
  result["course"] = std::move(course);
  result["granted"] = follower.granted();
  result["heading"] = to_thousandths(report.report.heading_rad);
  result["topSpeed"] = robot.limits.max_speed_mps;
  // Without a reliable estimate, a robot is drawn at its last reported position.
  if (is_stopped || status.at("alarm") || follower.course().empty()) {
    result["position"] = json::array_t{report.report.position.x, report.report.position.y};
  } else {
    result["track"] = rows_of(follower.estimate(robot.limits));
  }
  return result;
}

void Onlooker::refresh() {
  if (std::chrono::steady_clock::now() >= fresh_until_) {
    try {
      json status = client_.call({{"request", "status"}});
      const std::uint32_t generation = status.at("generation");
      if (!region_ || region_->closed() || generation != generation_) attach(generation);
      json& robots = status.at("robots");
      const double now_s = status.at("time_s");
      const bool is_stopped = has_fleet_alarm(status, kStoppedAlarm);
      robots_.resize(robots.size());
      for (std::size_t id = 0; id < robots_.size(); ++id)
        robots[id] = describe(robots_[id], robots[id], now_s, is_stopped);
      status["floor"] = floor_id_;
      frame_ = control::to_line(status);
      failure_ = nullptr;
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    fresh_until_ = std::chrono::steady_clock::now() + 100ms;
  }
  if (failure_) std::rethrow_exception(failure_);
}
}  // namespace hakofleet::viewer
