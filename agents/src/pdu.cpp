#include "agents/pdu.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ktpg/model/error.hpp"

namespace hakofleet {
// The name becomes part of a program's, so it must not be able to name another directory.
void check_driver_name(std::string_view driver) {
  if (driver.empty() || driver.size() >= SetupPdu{}.driver.size() ||
      driver.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos) {
    throw ktpg::InputError(
        fmt::format("'{}' is not a driver's name; use up to 63 lower-case letters, digits, '-' and '_'", driver));
  }
}

SetupPdu make_setup(const Assignment& assignment, std::string_view driver) {
  check_driver_name(driver);
  const ktpg::Disturbances& disturbances = assignment.disturbances;
  SetupPdu setup{.seal = {.enrolment = assignment.enrolment},
                 .robot = assignment.robot,
                 .place = assignment.place,
                 .position = assignment.position,
                 .heading_rad = assignment.heading_rad.value_or(std::numeric_limits<double>::quiet_NaN()),
                 .limits = assignment.limits,
                 .radius_m = assignment.radius_m,
                 .noise = disturbances.noise,
                 .report_latency_s = disturbances.report_latency_s,
                 .report_loss = disturbances.report_loss,
                 .seed = disturbances.seed,
                 .keep_trace = assignment.keep_trace ? 1U : 0U};
  std::ranges::copy(driver, setup.driver.begin());
  for (const ktpg::Stall& stall : disturbances.stalls) {
    if (stall.robot != assignment.robot) continue;
    if (setup.stall_count == setup.stalls.size()) {
      throw ktpg::InputError(fmt::format("robot {} has more than {} stalls, which is the most that an agent takes",
                                         assignment.name, setup.stalls.size()));
    }
    setup.stalls[setup.stall_count++] = stall;
  }
  return setup;
}

Assignment assignment_in(const SetupPdu& setup, std::string_view robot) {
  const auto stalls = std::span(setup.stalls).first(std::min<std::size_t>(setup.stall_count, setup.stalls.size()));
  return {.name = std::string(robot),
          .robot = setup.robot,
          .enrolment = setup.seal.enrolment,
          .limits = setup.limits,
          .radius_m = setup.radius_m,
          .place = setup.place,
          .position = setup.position,
          .heading_rad = std::isnan(setup.heading_rad) ? std::nullopt : std::optional(setup.heading_rad),
          .disturbances = {.noise = setup.noise,
                           .stalls = {stalls.begin(), stalls.end()},
                           .report_latency_s = setup.report_latency_s,
                           .report_loss = setup.report_loss,
                           .seed = setup.seed},
          .keep_trace = setup.keep_trace != 0};
}

std::string driver_in(const SetupPdu& setup) {
  std::string driver(setup.driver.begin(), std::ranges::find(setup.driver, '\0'));
  check_driver_name(driver);
  return driver;
}
}  // namespace hakofleet
