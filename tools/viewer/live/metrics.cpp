#include "tools/viewer/live/metrics.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ktpg/fleet/status.hpp"
#include "tools/viewer/live/fleet_alarms.hpp"

namespace hakofleet::viewer {
namespace {
using nlohmann::json;

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP hakofleet_{0} {1}\n# TYPE hakofleet_{0} {2}\n", name, help, type);
  }
  /// Of the last family.
  void sample(double value, std::string_view labels = {}) {
    text += fmt::format("hakofleet_{}{} {}\n", name_, labels, value);
  }
  void gauge(std::string_view name, std::string_view help, double value) {
    family(name, "gauge", help);
    sample(value);
  }
  void durations(const std::string& name, const std::string& help, const json& times) {
    family(name + "_seconds", "summary", help + ", since the planner started.");
    if (times.at("count") > 0) {
      sample(times.at("p50_ms").get<double>() / 1e3, R"({quantile="0.5"})");
      sample(times.at("p99_ms").get<double>() / 1e3, R"({quantile="0.99"})");
      sample(times.at("max_ms").get<double>() / 1e3, R"({quantile="1"})");
    }
    sample(times.at("count"), "_count");
  }

  std::string text;

 private:
  std::string name_;
};

constexpr std::array<std::pair<const char*, const char*>, 9> kCounters{{
    {"reports", "Reports read from robots."},
    {"bad_reports", "Reports that were damaged and ignored."},
    {"commands", "Commands sent to robots."},
    {"tasks_done", "Goals and plans completed."},
    {"journal_writes", "Changes stored in the journal."},
    {"replans", "Replans of the speed profiles."},
    {"reorders", "New passing orders that were adopted."},
    {"rejections", "New passing orders that the fleet had outrun."},
    {"rotations", "Rotations that were repaired."},
}};
}  // namespace

std::string prometheus_text(const json& summary) {
  Exposition out;
  out.gauge("up", "Whether the planner answered.", summary.is_null() ? 0 : 1);
  if (summary.is_null()) return out.text;

  double alarms = 0;
  out.family("robots", "gauge", "Robots by what they are doing.");
  for (std::size_t index = 0; index < ktpg::kActivityCount; ++index) {
    const auto activity = static_cast<ktpg::Activity>(index);
    const double count = summary.at("activities").value(to_string(activity), 0.0);
    out.sample(count, fmt::format(R"({{activity="{}"}})", to_string(activity)));
    if (is_alarm(activity)) alarms += count;
  }
  const json fleet_alarms = get_fleet_alarms(summary);
  out.gauge("alarms", "Robots that need attention, and alarms of the whole fleet.",
            alarms + static_cast<double>(fleet_alarms.size()));
  out.family("fleet_alarms", "gauge", "Alarms of the whole fleet, by kind.");
  for (const std::string_view kind : kFleetAlarmKinds) {
    out.sample(has_fleet_alarm(summary, kind) ? 1 : 0, fmt::format(R"({{kind="{}"}})", kind));
  }
  out.gauge("blocked_places", "Places that no robot is granted.", static_cast<double>(summary.at("blocked").size()));
  out.gauge("storage_error", "Whether the journal cannot be written.", summary.at("storage_error").is_null() ? 0 : 1);
  out.gauge("time_seconds", "Fleet time.", summary.at("time_s"));
  out.gauge("planner_generation", "Rises each time that the planner starts.", summary.at("generation"));
  for (const auto& [key, help] : kCounters) {
    out.family(std::string(key) + "_total", "counter", help);
    out.sample(summary.at("counters").at(key));
  }
  out.durations("replan", "Time taken by a replan", summary.at("replan_time"));
  out.durations("authority_latency", "From a robot's arrival until the one behind has its authority",
                summary.at("authority_latency"));
  return out.text;
}
}  // namespace hakofleet::viewer
