#pragma once
#include "daemon/service/settings.hpp"

namespace hakofleet {
/// Throws ktpg::InputError if neither the settings nor a journal have one.
void require_layout(const ServiceSettings& settings);

/// Throws ktpg::InputError if the settings have a layout and `journal` was created for another.
void require_same_layout(const ServiceSettings& settings, const Journal& journal);

/// The master's hold on the state directory, in which it has made sure of a sound journal for the right layout.
class StateDirectory {
 public:
  explicit StateDirectory(const ServiceSettings& settings);

  /// Whether the fleet has a past.
  [[nodiscard]] bool is_resumed() const { return clock_.serial > 0; }
  /// Where fleet time carries on. Under the wall clock it has kept running, as the robots have.
  [[nodiscard]] ktpg::Micros resume_time(Clock clock) const;

 private:
  FileDescriptor lock_;
  ClockRecord clock_;
};
}  // namespace hakofleet
