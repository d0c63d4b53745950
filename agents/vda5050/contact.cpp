#include "agents/vda5050/contact.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hakofleet::vda5050 {
void Contact::on_broker(bool up) {
  broker_up_ = up;
  heard_ = false;
  doubt();
}

void Contact::on_connection(bool online) {
  // A retained last will may be out of date, so the robot is asked either way, and its next state overrules it.
  heard_ = heard_ && online;
  doubt();
}

void Contact::on_state(const State& state, ktpg::Micros now) {
  const bool was_asked = std::exchange(unanswered_, 0) > 0;
  heard_ = true;
  heard_us_ = now;
  if (!fresh_) {
    const std::string asked = question();
    const bool listed = std::ranges::any_of(state.actions, [&](const auto& act) { return act.id.starts_with(asked); });
    lists_requests_ = lists_requests_ || listed;
    fresh_ = listed || (!lists_requests_ && was_asked && ++unlisted_ >= kTries);
  }
  if (fresh_) retry_us_ = 0;
}

void Contact::doubt() {
  ++doubts_;
  fresh_ = false;
  unlisted_ = 0;
  retry_us_ = 0;
}

std::optional<InstantAction> Contact::take_request(ktpg::Micros now, ktpg::Micros patience_us) {
  if (now < next_due(patience_us)) return std::nullopt;
  if (unanswered_ >= kTries && std::exchange(heard_, false)) doubt();
  // A robot that is switched off for the night is asked less often. It speaks up when it is back.
  unanswered_ = std::min(unanswered_ + 1, 10 * kTries);
  retry_us_ = now + resend_us_ * std::max(1, unanswered_ / kTries);
  return InstantAction{InstantAction::Type::kStateRequest, fmt::format("{}{}", question(), ++requests_)};
}

ktpg::Micros Contact::next_due(ktpg::Micros patience_us) const {
  if (!broker_up_) return ktpg::kNever;
  return fresh_ ? std::max(retry_us_, heard_us_ + patience_us) : retry_us_;
}

std::string Contact::question() const { return fmt::format("{}-state-{}.", prefix_, doubts_); }
}  // namespace hakofleet::vda5050
