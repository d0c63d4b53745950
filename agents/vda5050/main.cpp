// hako-agent-vda5050: joins the pilot to the broker, the configuration and the agent.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "agents/vda5050/broker.hpp"
#include "agents/vda5050/pilot.hpp"
#include "agents/vda5050/track_file.hpp"
#include "daemon/config/config.hpp"
#include "daemon/control/client.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet::vda5050 {
namespace {
using ktpg::InputError;

Config checked_config(const Assignment& robot, const Host& host) {
  if (host.config_file.empty()) throw InputError("the vda5050 driver needs the fleet's configuration; give --config");
  Config config = read_config({host.config_file.string()});
  if (config.fleet.driver_of(robot.name) != kVda5050Driver) {
    throw InputError(
        fmt::format("{} does not give it the vda5050 driver by name or by default; add a [[robots]] "
                    "table with its name and type",
                    host.config_file.string()));
  }
  if (config.mqtt.host.empty()) throw InputError("the configuration names no broker; add an [mqtt] table");
  const ktpg::RobotSpec spec = config.fleet.spec_of(robot.name).spec;
  if (spec.limits != robot.limits || spec.radius_m != robot.radius_m) {
    throw InputError(
        fmt::format("its limits or its radius in {} differ from the master's; list it in [[robots]] with its type, and "
                    "restart the master with that file",
                    host.config_file.string()));
  }
  return config;
}

class Vda5050Driver final : public Driver {
 public:
  Vda5050Driver(const Assignment& robot, const Config& config, Host& host, ktpg::Micros now)
      : host_(host),
        now_(now),
        settings_(vda5050_of(config.fleet, robot.name)),
        file_(host.state_dir, robot.robot, robot.enrolment),
        pilot_(ask_fleet(robot, config.fleet.spec_of(robot.name).spec)),
        encoder_(settings_),
        broker_(config.mqtt, settings_.topic_root(), host) {}

  void advance(ktpg::Micros now) override {
    now_ = now;
    for (const Broker::Event& event : broker_.take_events()) {
      try {
        take(event);
      } catch (const BadMessage& error) {
        if (std::has_single_bit(++bad_messages_)) host_.warn(fmt::format("a message is ignored: {}", error.what()));
      }
    }
  }

  void apply(const ktpg::Command& command) override { pilot_.apply(command); }

  std::optional<ktpg::Report> take_report() override {
    const Pilot::Output output = pilot_.step(now_);
    if (const std::optional<TrackRecord> record = pilot_.get_record()) file_.save(*record);
    for (const Outgoing& message : output.messages) {
      broker_.publish(encoder_.encode(message, std::chrono::system_clock::now()));
    }
    for (const std::string& warning : output.warnings) host_.warn(warning);
    arrivals_.insert(arrivals_.end(), output.arrivals.begin(), output.arrivals.end());
    return output.report;
  }

  bool take_arrivals(std::vector<Arrival>& arrivals) override {
    arrivals.insert(arrivals.end(), arrivals_.begin(), arrivals_.end());
    arrivals_.clear();
    return true;
  }

  /// A new region may be that of a new master, which has read the layout's constraints anew.
  void attach(hako::Asset* asset) override {
    if (asset == nullptr) return;
    if (was_attached_) pilot_.set_layout(make_client().layout());
    was_attached_ = true;
  }

  [[nodiscard]] ktpg::Micros next_due() const override { return pilot_.next_due(); }
  [[nodiscard]] bool is_connected() const override { return pilot_.is_connected(); }

 private:
  [[nodiscard]] control::Client make_client() const {
    return control::Client({.run_dir = host_.run_dir, .absence = std::chrono::seconds(10)});
  }

  PilotSetup ask_fleet(const Assignment& robot, const ktpg::RobotSpec& spec) {
    const control::Client fleet = make_client();
    const nlohmann::json status = fleet.call({{"request", "status"}, {"robot", robot.name}, {"routes", true}});
    if (status.at("clock") != "wall") throw InputError("a real robot needs the wall clock; give --clock wall");
    const nlohmann::json& known = status.at("robots").at(0);
    Track track{known.at("waypoint"), {known.at("route").at(0).get<ktpg::PlaceId>()}};
    Recovery recovery{status.at("generation"), known.at("authority"), file_.load()};
    if (!recovery.stored && recovery.authority == 0) {
      arrivals_.push_back({track.places.front(), 0, ktpg::to_seconds(now_), ktpg::to_seconds(now_)});
    }
    std::random_device random;
    return {fleet.layout(),
            spec,
            settings_,
            std::move(track),
            fmt::format("hako-{:08x}{:04x}", random(), random() >> 16U),
            std::move(recovery)};
  }

  void take(const Broker::Event& event) {
    using Kind = Broker::Event::Kind;
    switch (event.kind) {
      case Kind::kUp:
      case Kind::kDown:
        return pilot_.on_broker(event.kind == Kind::kUp);
      case Kind::kConnection:
        return pilot_.on_connection(parse_connection(event.payload));
      case Kind::kState:
        return pilot_.on_state(parse_state(event.payload), now_);
      case Kind::kVisualization:
        if (!pilot_.awaits_position()) return;
        if (const std::optional<Pose> pose = parse_visualization(event.payload)) pilot_.on_position(*pose, now_);
    }
  }

  Host& host_;
  ktpg::Micros now_;
  Vda5050Config settings_;
  TrackFile file_;
  std::vector<Arrival> arrivals_;
  Pilot pilot_;
  Encoder encoder_;
  Broker broker_;
  std::uint64_t bad_messages_ = 0;
  bool was_attached_ = false;
};
}  // namespace
}  // namespace hakofleet::vda5050

int main(int argc, char** argv) {
  using namespace hakofleet;
  return run_agent(argc, argv, kVda5050Driver, [](const Assignment& robot, Host& host, ktpg::Micros now) {
    return std::make_unique<vda5050::Vda5050Driver>(robot, vda5050::checked_config(robot, host), host, now);
  });
}
