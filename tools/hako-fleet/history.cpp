#include "tools/hako-fleet/history.hpp"

#include <fmt/core.h>

#include "ktpg/model/error.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/progress.hpp"
#include "tools/hako-fleet/commands.hpp"
#include "tools/hako-fleet/robot_history.hpp"
#include "tools/hako-fleet/service.hpp"

namespace hakofleet {
namespace {
using nlohmann::json;

/// How far around the period the history is read first, for where each robot stood before and for when it left.
constexpr double kLookAroundS = 600;

struct FleetHistory {
  std::vector<RobotHistory> robots;  ///< By id.
  bool has_transitions = false;      ///< False for a service that records none.
};

ktpg::WorkState parse_work_state(const std::string& name) {
  const auto* const found = std::ranges::find(ktpg::kWorkStateNames, name);
  if (found == ktpg::kWorkStateNames.end()) {
    throw std::runtime_error(fmt::format("the service's history has the unknown state '{}'", name));
  }
  return static_cast<ktpg::WorkState>(found - ktpg::kWorkStateNames.begin());
}

FleetHistory request_history(const control::Client& client, double from_s, double to_s) {
  FleetHistory history;
  const auto get_robot = [&](std::size_t id) -> RobotHistory& {
    if (id >= history.robots.size()) history.robots.resize(id + 1);
    return history.robots[id];
  };
  for (json page = 0U; !page.is_null();) {
    const json reply = client.call({{"request", "history"}, {"from_s", from_s}, {"to_s", to_s}, {"page", page}});
    for (const json& arrival : reply.at("arrivals")) {
      const ktpg::Point position{arrival.at(2), arrival.at(3)};
      get_robot(arrival.at(0))
          .arrivals.push_back({.position = position,
                               .arrive_s = arrival.at(5),
                               .depart_s = arrival.at(4),
                               .place = arrival.at(1),
                               .speed_mps = arrival.at(6)});
    }
    history.has_transitions = reply.contains("transitions");
    for (const json& transition : reply.value("transitions", json::array())) {
      get_robot(transition.at(0)).transitions.push_back({transition.at(1), parse_work_state(transition.at(2))});
    }
    page = reply.at("next_page");
  }
  return history;
}

/// Reads the history around the period, or all of it if that does not tell each robot's place and state at `from_s`.
FleetHistory request_history_around(const control::Client& client, double from_s, double to_s, const json& status) {
  const double now_s = status.at("time_s");
  const bool reaches_present = to_s + kLookAroundS >= now_s;
  FleetHistory history = request_history(client, from_s - kLookAroundS, to_s + kLookAroundS);
  history.robots.resize(std::max(history.robots.size(), status.at("robots").size()));
  const auto is_sufficient = [&](const RobotHistory& robot) {
    // If nothing has happened to a robot since, its status tells both.
    if (robot.arrivals.empty() && robot.transitions.empty()) return reaches_present;
    const auto is_earlier = [&](double time_s) { return time_s <= from_s; };
    return std::ranges::any_of(robot.arrivals, is_earlier, &ktpg::TraceRow::arrive_s) &&
           std::ranges::any_of(robot.transitions, is_earlier, &StateTransition::time_s);
  };
  const bool is_complete = reaches_present && from_s <= kLookAroundS;
  if (is_complete || std::ranges::all_of(history.robots, is_sufficient)) return history;
  return request_history(client, 0, now_s + kLookAroundS);
}

bool is_known_to_stand(const json& robot) {
  const std::string activity = robot.at("activity");
  const bool is_unheard = activity == "unconfirmed" || (activity == "silent" && robot.at("arrived_s") == 0);
  return !is_unheard && activity != "misplaced" && activity != "removed";
}

ktpg::WorkState get_work_state(const json& robot) {
  const std::string activity = robot.at("activity");
  if (activity == "removed") return ktpg::WorkState::kRemoved;
  const json& destination = robot.at("destination_id");
  const bool has_work = robot.at("queued_goals") > 0 || (!destination.is_null() && destination != robot.at("place_id"));
  return has_work && activity != "dwelling" ? ktpg::WorkState::kWorking : ktpg::WorkState::kResting;
}

void add_current_status(FleetHistory& history, const json& robots, const ktpg::Layout& layout) {
  history.robots.resize(std::max(history.robots.size(), robots.size()));
  for (std::size_t id = 0; id < robots.size(); ++id) {
    const json& robot = robots[id];
    const ktpg::WorkState state = get_work_state(robot);
    if (history.has_transitions || state == ktpg::WorkState::kRemoved) history.robots[id].current_state = state;
    if (!is_known_to_stand(robot)) continue;
    const ktpg::PlaceId place = robot.at("place_id");
    const double arrived_s = robot.at("arrived_s");
    history.robots[id].current_row = {.position = layout.position(place), .arrive_s = arrived_s, .place = place};
  }
}

ktpg::AnnotatedTrace build_trace(FleetHistory history, double from_s, double to_s) {
  ktpg::AnnotatedTrace result;
  for (RobotHistory& robot : history.robots) append_robot_period(std::move(robot), from_s, to_s, result);
  const auto is_unannotated = [](const auto& annotations) {
    return annotations.empty() || !annotations.back().end_state;
  };
  if (std::ranges::all_of(result.annotations, is_unannotated)) result.annotations.clear();
  return result;
}

int export_history(const ServiceCommand& command) {
  const json& request = command.request;
  const OutputFile file(request.at("file").get<std::string>(), {});
  const control::Client client = command.client();
  const json status = client.call({{"request", "status"}});
  const double now_s = status.at("time_s");
  if (request.contains("last_s") && request.contains("from_s"))
    throw ktpg::InputError("give --last or --from, not both");
  const double to_s = request.value("to_s", now_s);
  const double from_s = request.value("from_s", std::max(0.0, to_s - request.value("last_s", to_s)));
  if (from_s > to_s) throw ktpg::InputError(fmt::format("the period from {} s to {} s is empty", from_s, to_s));

  std::size_t rows = 0;
  double first_s = ktpg::kInfinity;
  {
    const ProgressLine progress("reading the history");
    FleetHistory history = request_history_around(client, from_s, to_s, status);
    add_current_status(history, status.at("robots"), *client.layout());
    // Time that has not passed yet is neither rest nor waiting.
    const ktpg::AnnotatedTrace period = build_trace(std::move(history), from_s, std::clamp(now_s, from_s, to_s));
    for (const auto& own : period.trace) {
      rows += own.size();
      if (!own.empty()) first_s = std::min(first_s, own.front().arrive_s);
    }
    file.write([&](std::ostream& out) { ktpg::write_csv(period.trace, out, period.annotations); });
  }
  command.print({{"rows", rows}, {"from_s", from_s}, {"to_s", to_s}, {"first_arrival_s", first_s}}, [&] {
    return rows == 0 ? fmt::format("the journal has no arrivals from {:.1f} s to {:.1f} s\n", from_s, to_s)
                     : fmt::format("wrote {} arrivals from {:.1f} s to {:.1f} s\n", rows, first_s, to_s);
  });
  return kExitSuccess;
}
}  // namespace

ktpg::Trace fetch_history(const control::Client& client, double from_s, double to_s) {
  return build_trace(request_history(client, from_s - kLookAroundS, to_s + kLookAroundS), from_s, to_s).trace;
}

void add_export_command(Command& program) {
  ServiceCommand::add(program, "export", "Write a recent period of the journal's history as a trace",
                      "hako-fleet export shift.csv --last 1800", export_history)
      .positional("FILE", "The CSV file; its robot column has the ids of 'status --json'", "file")
      .number("--from", "SECONDS", "Of fleet time [the oldest that is kept]", "from_s")
      .number("--to", "SECONDS", "Of fleet time [now]", "to_s")
      .number("--last", "SECONDS", "The length of the period, instead of --from", "last_s");
}
}  // namespace hakofleet
