#pragma once
#include <memory>

#include "agents/driver.hpp"
#include "agents/vda5050/contact.hpp"
#include "agents/vda5050/pace.hpp"
#include "agents/vda5050/track.hpp"

namespace hakofleet::vda5050 {
/// What a new agent knows about the one before it.
struct Recovery {
  std::uint32_t generation = 0;        ///< These two are from the planner's status,
  ktpg::WaypointNumber authority = 0;  ///< as is the one waypoint of PilotSetup::track.
  std::optional<TrackRecord> stored;
};

struct PilotSetup {
  std::shared_ptr<const ktpg::Layout> layout;
  ktpg::RobotSpec spec;
  Vda5050Config config;
  Track track;                       ///< All that an earlier agent may have released.
  std::string id_prefix;             ///< Unlike that of any other pilot, past or present.
  std::optional<Recovery> recovery;  ///< Unset if `track` is known to be complete and current.
};

/// Drives one robot by VDA 5050: its messages, commands and time in; messages to it and reports out.
///
/// A node counts as released from the moment that an order with it is sent. Every surprise has the same remedy: cancel
/// whatever order there is, wait for a fresh state at rest, find the robot on its track, and send a new order.
class Pilot {
 public:
  struct Output {
    std::vector<Outgoing> messages;
    std::optional<ktpg::Report> report;
    std::vector<Arrival> arrivals;
    std::vector<std::string> warnings;
  };

  explicit Pilot(PilotSetup setup);

  /// Whether the broker has confirmed our subscriptions, and is still there.
  void on_broker(bool up) { contact_.on_broker(up); }
  void on_connection(bool online) { contact_.on_connection(online); }
  void on_state(State state, ktpg::Micros now);
  /// From the visualization topic. It matters only while awaits_position().
  void on_position(const Pose& pose, ktpg::Micros now);
  /// Replaces the layout by one that differs only in its constraints.
  void set_layout(std::shared_ptr<const ktpg::Layout> layout) { layout_ = std::move(layout); }
  /// Throws InputError for a command without the guard.
  void apply(const ktpg::Command& command);
  /// Call it after any of the above, and at next_due(). Store get_record() before passing its output on.
  [[nodiscard]] Output step(ktpg::Micros now);

  [[nodiscard]] ktpg::Micros next_due() const;
  [[nodiscard]] bool is_connected() const { return contact_.is_heard(); }
  /// Whether the robot has announced a node that it has not yet been seen to reach.
  [[nodiscard]] bool awaits_position() const { return traversed_ > track_.first; }
  [[nodiscard]] const Track& track() const { return track_; }
  /// Unset while the robot's waypoint number is not established; the stored record must then be kept.
  [[nodiscard]] std::optional<TrackRecord> get_record() const;

 private:
  struct OpenOrder {
    Order message;                         ///< The last one sent.
    ktpg::WaypointNumber first = 0;        ///< The waypoint with sequence id 0.
    ktpg::WaypointNumber confirmed = 0;    ///< The end of the base that the robot has confirmed.
    ktpg::WaypointNumber irrevocable = 0;  ///< A recall does not cancel the moves up to this waypoint.
    std::vector<ktpg::PlaceId> horizon;
    bool accepted = false;  ///< Whether the robot has confirmed any of it.
    int sent = 0;           ///< How often `message` has been. Zero once it is confirmed.
  };

  // Which waypoint a new pilot's robot is on: recovery.cpp.
  void recover_numbering(ktpg::Micros now);
  [[nodiscard]] bool is_parked_on_planner_waypoint() const;
  [[nodiscard]] std::optional<Track> find_granted_track() const;
  [[nodiscard]] std::optional<ktpg::WaypointNumber> find_announced_waypoint(const TrackRecord& record) const;
  [[nodiscard]] bool answers_place_report() const;

  // What the robot says: sighting.cpp.
  void log_changes(const State& state);
  [[nodiscard]] bool proves_base_completed(const State& state) const;
  void set_misplaced(bool misplaced);
  void follow_order();
  void confirm_arrivals(ktpg::Micros now);
  void arrive(ktpg::Micros now);
  void settle(ktpg::Micros now);
  void check_reentry(Track::Spot spot);
  [[nodiscard]] bool lacks_required_heading(Track::Spot spot) const;
  [[nodiscard]] std::optional<ktpg::WaypointNumber> get_announced_waypoint(ktpg::WaypointNumber order_first) const;
  [[nodiscard]] const std::string& get_map_id() const;
  [[nodiscard]] bool knows_its_place() const;
  [[nodiscard]] bool is_astray() const;
  [[nodiscard]] std::optional<Track::Spot> find_spot() const;
  [[nodiscard]] ktpg::PlaceId place_under_robot() const;
  [[nodiscard]] ktpg::PlaceId get_proven_place() const;
  [[nodiscard]] ktpg::Point position() const;

  // What it is told: orders.cpp.
  void start_over();
  void cancel(ktpg::Micros now);
  void resend(ktpg::Micros now);
  void release(ktpg::Micros now);
  void complete_edge(ktpg::Micros now);
  void send_order(std::span<const ktpg::Waypoint> course, std::span<const Pace> paces, ktpg::WaypointNumber base_end,
                  ktpg::Micros now);
  [[nodiscard]] std::optional<std::string> get_order_map_id() const;
  [[nodiscard]] std::optional<double> get_required_heading(ktpg::PlaceId place) const;
  [[nodiscard]] ktpg::LaneConstraint get_lane_constraint(ktpg::PlaceId from, ktpg::PlaceId to) const;
  [[nodiscard]] std::string edge_id(ktpg::PlaceId from, ktpg::PlaceId to) const;
  [[nodiscard]] bool takes_orders() const;

  // What the fleet is told: pilot.cpp.
  void take_course();
  [[nodiscard]] ktpg::Condition own_condition() const;
  [[nodiscard]] ktpg::Report current_report() const;
  void report();
  [[nodiscard]] bool may_ask() const;
  [[nodiscard]] ktpg::Micros patience_us() const;

  std::shared_ptr<const ktpg::Layout> layout_;
  ktpg::Limits limits_;
  ktpg::VehicleMask vehicle_;
  Vda5050Config config_;
  std::string id_prefix_;
  ktpg::Micros resend_us_;
  Contact contact_;

  std::optional<Recovery> recovery_;  ///< Set until the robot's waypoint number is established.
  std::optional<SentOrder> last_order_;
  Track track_;
  ktpg::WaypointNumber traversed_;  ///< The last waypoint that the robot has announced.
  ktpg::WaypointNumber released_;   ///< The last one that it may reach without another word from us.
  std::vector<double> released_s_;  ///< When each one after the track's first was released, where that is known.
  double arrived_s_ = 0;
  double arrival_speed_mps_ = 0;

  ktpg::Command command_;
  std::optional<State> state_;
  std::optional<OpenOrder> order_;  ///< Unset while stopping.
  bool stopping_ = true;
  bool examined_ = false;  ///< Whether any order that it had when we began is known to be gone.
  bool misplaced_ = false;
  bool is_on_last_node_ = false;  ///< Whether the states alone prove that the base ended on `last_node_id`.
  bool is_reentering_ = true;     ///< Whether something other than an order of the fleet may have put it where it is.
  bool is_reentry_refused_ = false;
  bool cancel_unseen_ = false;  ///< Cancel even though the robot shows no order.
  int refusals_ = 0;            ///< Orders in a row that it has not taken.
  std::uint32_t ids_ = 0;
  std::string cancel_id_;
  ktpg::Micros retry_us_ = 0;           ///< The earliest time to repeat an order or a cancel.
  ktpg::Micros due_us_ = ktpg::kNever;  ///< Of that repetition, or of a release.
  std::optional<ktpg::Report> reported_;
  Output output_;
};
}  // namespace hakofleet::vda5050
