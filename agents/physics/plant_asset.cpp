#include "agents/physics/plant_asset.hpp"

#include <fmt/core.h>

#include <utility>

#include "agents/attach_retries.hpp"
#include "agents/doorbell.hpp"
#include "agents/log_line.hpp"
#include "agents/physics/plant.hpp"
#include "hako/inspector.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet::physics {
namespace {
using Enrolments = std::map<std::string, std::uint64_t>;

/// One attachment to a region.
class PlantAsset {
 public:
  PlantAsset(const std::filesystem::path& run_dir, Doorbell& bell, Plant& plant, Enrolments& enrolments)
      : asset_({.name = std::string(kPlantAsset), .run_dir = run_dir, .hold_when_dead = true}),
        wire_(bell, asset_),
        inspector_(run_dir),
        knocks_(asset_.create_channel(knock_channel())),
        figures_(asset_.create_channel(FiguresPdu::channel())),
        plant_(plant),
        enrolments_(enrolments) {
    asset_.watch(knocks_);
    if (FiguresPdu last; receive(figures_, last)) plant_.carry_on_from(last);
  }

  void serve() {
    while (!stop_requested()) {
      const hako::Wake wake = asset_.wait_until(plant_.next_due());
      if (wake == hako::Wake::kClosed) break;
      if (wake == hako::Wake::kDue || wake == hako::Wake::kChanged) take_turn(asset_.now());
    }
    // The next region has no channels for a removed robot, whose body would otherwise stay for good.
    for (Link& link : links_) {
      if (link.setups.dirty()) take_setup(link, asset_.now());
    }
  }

 private:
  struct Link {
    std::string robot;
    hako::Channel setups;
    hako::Channel orders;
    hako::Channel bodies;
    hako::Channel stored_bodies;
  };

  void take_turn(ktpg::Micros now) {
    plant_.advance(now);
    if (knocks_.dirty()) link_new_robots();
    // Before the reports, so that whoever sees the last arrival sees the figures up to it.
    FiguresPdu figures = plant_.figures();
    send(figures_, figures);
    for (Link& link : links_) {
      if (link.setups.dirty()) take_setup(link, now);
      Pilot* const pilot = plant_.find(link.robot);
      if (link.orders.dirty()) take_order(link, pilot);
      if (auto news = pilot != nullptr ? pilot->take_news() : std::nullopt) send(link.bodies, *news);
    }
  }

  void link_new_robots() {
    knocks_.read({});
    for (; const auto channel = inspector_.channel(channels_seen_); ++channels_seen_) {
      if (channel->logical_id != OrderPdu::kChannel || channel->label != OrderPdu::channel({}).label) continue;
      const std::string& robot = channel->robot;
      links_.push_back({robot, asset_.create_channel(channel_of<SetupPdu>(robot)),
                        asset_.create_channel(OrderPdu::channel(robot)), asset_.create_channel(BodyPdu::channel(robot)),
                        asset_.create_channel(BodyPdu::get_stored_channel(robot))});
      asset_.watch(links_.back().setups);
      asset_.watch(links_.back().orders);
    }
  }

  void take_setup(Link& link, ktpg::Micros now) {
    SetupPdu setup;
    if (!receive(link.setups, setup)) return;
    const std::uint64_t enrolment = driver_in(setup) == kPhysicsDriver ? setup.seal.enrolment : 0;
    if (std::exchange(enrolments_[link.robot], enrolment) == enrolment) return;
    plant_.remove(link.robot);
    if (enrolment == 0) return;
    try {
      const std::optional<BodyPdu> last = find_earlier_body(link, enrolment);
      if (last) {
        report_loss(link, *last);
        throw ktpg::InputError(
            fmt::format("the body of robot {} was lost with an earlier plant; remove it and add it again", link.robot));
      }
      plant_.add(assignment_in(setup, link.robot), now);
    } catch (const ktpg::InputError& error) {
      log_line(kErrorPriority, error.what());
    }
  }

  void take_order(Link& link, Pilot* pilot) {
    OrderPdu order;
    if (!receive(link.orders, order) || order.seal.enrolment != enrolments_[link.robot]) return;
    if (pilot != nullptr) return pilot->apply(order.command);
    if (BodyPdu last; receive(link.bodies, last) && last.seal.enrolment == order.seal.enrolment) {
      refuse(order.command, last);
      send(link.bodies, last);
    }
  }

  static std::optional<BodyPdu> find_earlier_body(Link& link, std::uint64_t enrolment) {
    for (hako::Channel* channel : {&link.bodies, &link.stored_bodies}) {
      BodyPdu body;
      const bool is_valid = receive(*channel, body);
      if (is_valid && body.seal.enrolment == enrolment) return body;
    }
    return std::nullopt;
  }

  static void report_loss(Link& link, BodyPdu last) {
    if (OrderPdu order; receive(link.orders, order)) {
      last.report.authority = std::max(last.report.authority, order.command.authority);
      refuse(order.command, last);
    }
    last.busy = 0;
    last.report.condition = ktpg::Condition::kFault;
    ++last.reports;
    send(link.bodies, last);
  }

  hako::Asset asset_;
  Doorbell::Wire wire_;
  hako::Inspector inspector_;
  hako::Channel knocks_;
  hako::Channel figures_;
  std::vector<Link> links_;
  std::uint32_t channels_seen_ = 0;
  Plant& plant_;
  Enrolments& enrolments_;
};
}  // namespace

void run_plant(const std::filesystem::path& run_dir, const PhysicsConfig& config) {
  Doorbell& bell = ring_on_stop_signals();
  Plant plant(config);
  Enrolments enrolments;
  for (AttachRetries retries; !stop_requested();) {
    try {
      PlantAsset asset(run_dir, bell, plant, enrolments);
      retries.succeeded();
      asset.serve();
    } catch (const hako::Error& error) {
      retries.wait_out(error, [](const std::string& text) { log_line(kWarningPriority, text); });
    }
  }
}
}  // namespace hakofleet::physics
