#pragma once
#include "agents/vda5050/messages.hpp"

namespace hakofleet::vda5050 {
/// A message is sent this often before the robot counts as not answering it.
inline constexpr int kTries = 3;

/// Whether the robot can be heard, and whether its state is known to be newer than all that was sent to it.
///
/// Messages may be lost, and those of one direction arrive in order. So a state that lists a stateRequest proves that
/// nothing sent before that request is still on its way. Header ids and timestamps prove nothing, and are not read.
class Contact {
 public:
  /// `prefix` makes the action ids unique.
  Contact(std::string prefix, ktpg::Micros resend_us) : prefix_(std::move(prefix)), resend_us_(resend_us) {}

  void on_broker(bool up);
  void on_connection(bool online);
  void on_state(const State& state, ktpg::Micros now);
  /// No state is fresh until one answers a request that is yet to be sent.
  void doubt();

  /// The request that is due, if any. `patience_us` is how long the robot may say nothing before it is asked.
  [[nodiscard]] std::optional<InstantAction> take_request(ktpg::Micros now, ktpg::Micros patience_us);
  [[nodiscard]] ktpg::Micros next_due(ktpg::Micros patience_us) const;

  [[nodiscard]] bool is_heard() const { return heard_; }
  /// Whether the last request taken was the first one after the robot had had all its tries.
  [[nodiscard]] bool has_just_given_up() const { return unanswered_ == kTries + 1; }
  [[nodiscard]] bool is_fresh() const { return fresh_; }

 private:
  [[nodiscard]] std::string question() const;

  std::string prefix_;
  ktpg::Micros resend_us_;
  bool broker_up_ = false;
  bool heard_ = false;
  bool fresh_ = false;
  bool lists_requests_ = false;  ///< The robot has done so at least once, as the standard says that it must.
  std::uint32_t doubts_ = 0;
  std::uint32_t requests_ = 0;
  int unanswered_ = 0;  ///< Requests since the last state.
  int unlisted_ = 0;    ///< States that followed a request without listing it.
  ktpg::Micros heard_us_ = 0;
  ktpg::Micros retry_us_ = 0;
};
}  // namespace hakofleet::vda5050
