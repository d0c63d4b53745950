#pragma once
#include "agents/physics/link.hpp"
#include "agents/physics/reference.hpp"

namespace hakofleet::physics {
/// How a robot that has faulted takes a command: it answers if it is asked, and stays where it is.
void refuse(const ktpg::Command& command, BodyPdu& body);

/// One robot's on-board computer: it steers the body along the reference, and reports where the body has really been.
class Pilot {
 public:
  struct Action {
    Twist twist;                        ///< What reaches the motors now, after the control delay.
    bool stops_dead = false;            ///< A stall begins.
    std::optional<double> heading_rad;  ///< Once, for a robot that "happens to face its first move".
  };

  Pilot(const Assignment& assignment, const PhysicsConfig& config, ktpg::Micros now);

  void apply(const ktpg::Command& command);
  /// Call it for each tick, or after any time at rest.
  [[nodiscard]] Action tick(ktpg::Micros now, BodyPose body);

  /// Whether it needs more ticks even if no command comes.
  [[nodiscard]] bool is_busy() const { return restless_ticks_ > 0; }
  /// At the last tick. Unset while it should stand still, and after a fault.
  [[nodiscard]] std::optional<double> tracking_error_m() const { return tracking_error_m_; }
  /// What its agent should know, once after each change.
  [[nodiscard]] std::optional<BodyPdu> take_news();

 private:
  /// A move that the reference has made and the body has yet to finish.
  struct Leg {
    ktpg::TraceRow from;
    ktpg::TraceRow to;
  };

  [[nodiscard]] Twist steer(const BodyPose& body) const;
  void note_arrivals(double now_s, const BodyPose& body);
  void arrive(const Arrival& arrival);
  void release_reports(const BodyPose& body);
  void report(ktpg::Report report, const BodyPose& body);
  void update_busy();
  [[nodiscard]] const Arrival& last_arrival() const;

  double radius_m_;
  double gain_per_s_;
  Reference reference_;
  bool has_heading_;
  std::vector<double> stall_starts_s_;
  std::deque<Twist> delayed_;
  std::deque<Leg> legs_;
  std::deque<ktpg::Report> held_;  ///< The reference's reports, each until the body has come as far.
  BodyPose body_;
  bool faulted_ = false;
  int restless_ticks_ = 0;
  std::optional<double> tracking_error_m_;
  BodyPdu news_;
  bool has_news_ = false;
};
}  // namespace hakofleet::physics
