#include "ktpg/fleet/options.hpp"

#include <fmt/format.h>

#include "ktpg/model/error.hpp"
#include "ktpg/sim/disturbances.hpp"
#include "model/range.hpp"

namespace ktpg {
namespace {
constexpr double kDay = 86'400;
}  // namespace

void validate(const Noise& noise) {
  require_within("size of the noise", noise.seconds, 0, kDay);
  require_within("probability of a delay", noise.probability, 0, 1);
  require_within("total delay", noise.total_s, 0, kDay);
}

void validate(const Options& options) {
  validate(options.margins);
  require_within("safe probability", options.safe_probability, 0.5, 0.999999999);
  require_within("commit length", options.commit_waypoints, 1, 1e6);
  require_within("window", options.window_waypoints, 1, 1e9);
  require_within("replan period", options.replan_period_s, 0.01, kDay);
  require_within("latency allowance", options.latency_allowance_s, 0, 60);
  require_within("effort", options.effort, 0, 1000);
  if (options.routes == Freedom::kOptimize && options.order == Freedom::kKeep) {
    throw InputError("routes cannot be optimised while the order is kept: a new route has no place in that order");
  }
}

void validate(const Disturbances& disturbances, std::size_t robots) {
  validate(disturbances.noise);
  require_within("report latency", disturbances.report_latency_s, 0, 60);
  require_within("probability of a lost report", disturbances.report_loss, 0, 0.99);
  for (const Stall& stall : disturbances.stalls) {
    if (stall.robot >= robots) {
      throw InputError(
          fmt::format("cannot stall robot {}: the plan has {} robots, counted from 0", stall.robot, robots));
    }
    require_within("start of a stall", stall.start_s, 0, 1e9);
    if (stall.seconds != kInfinity) require_within("length of a stall", stall.seconds, 0, 1e9);
  }
}
}  // namespace ktpg
