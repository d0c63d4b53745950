#include "c_api/stepper.hpp"

#include <utility>

namespace hako::c_api {
namespace {

std::chrono::microseconds wait_limit(Stepper::ForceStop force_stop) {
  return force_stop != nullptr ? std::chrono::milliseconds(10) : Asset::kForever;
}

bool cancelled(Stepper::ForceStop force_stop) { return force_stop != nullptr && force_stop() != 0; }

void call(int (*callback)(hako_asset_context_t*)) {
  if (callback != nullptr) callback(nullptr);
}

}  // namespace

Stepper::Stepper(std::unique_ptr<Asset> asset, Session& session, const hako_asset_callbacks_t& callbacks,
                 Micros delta_us)
    : asset_(std::move(asset)), session_(session), callbacks_(callbacks), delta_us_(delta_us) {
  session_.own_time_us = asset_->own_time();
}

void Stepper::initialize() {
  session_.drop_events();
  session_.awaits_first_write = true;
  call(callbacks_.on_initialize);
}

void Stepper::reset() {
  call(callbacks_.on_reset);
  session_.drop_events();
  session_.own_time_us = 0;
  stopped_ = false;
  may_join_run_ = true;
}

int Stepper::await_running(ForceStop force_stop) {
  bool initialized = std::exchange(start_unhandled_, false);
  if (initialized) initialize();
  while (!cancelled(force_stop)) {
    const Wake wake = asset_->wait_for_state(State::kRunning, wait_limit(force_stop));
    closed_ = wake == Wake::kClosed;
    if (closed_ || wake == Wake::kError) break;
    if (wake == Wake::kReset) {
      reset();
      initialized = false;
    }
    // An asset that replaces a dead one finds the run under way, and gets no start event.
    if (wake == Wake::kStart || (wake == Wake::kDue && !initialized)) {
      initialize();
      initialized = true;
    }
    if (wake == Wake::kDue || (wake == Wake::kStop && initialized)) {
      stopped_ = wake == Wake::kStop;
      return 0;
    }
  }
  return EIO;
}

int Stepper::run(ForceStop force_stop) {
  if (asset_->state() != State::kStopped && !may_join_run_) return EINVAL;
  if (const int failure = await_running(force_stop); failure != 0) return failure;
  may_join_run_ = false;
  if (callbacks_.on_manual_timing_control != nullptr) return callbacks_.on_manual_timing_control(nullptr);
  for (;;) {
    if (const int ended = step(force_stop); ended != 0) return ended;
  }
}

int Stepper::step(ForceStop force_stop) {
  while (!cancelled(force_stop)) {
    const Micros due_us = session_.own_time_us + delta_us_;
    const Wake wake = asset_->wait_until(stopped_ ? kNever : due_us, wait_limit(force_stop));
    closed_ = wake == Wake::kClosed;
    if (closed_ || wake == Wake::kError) break;
    if (wake == Wake::kStop) stopped_ = true;
    if (wake == Wake::kStart) initialize();
    if (wake == Wake::kReset) {
      reset();
      // Acknowledge, and see the reset through: callers start again at once. The next start belongs to that call.
      const Wake next = asset_->wait_for_state(State::kStopped, wait_limit(force_stop));
      start_unhandled_ = next == Wake::kStart;
      if (next == Wake::kReset) reset();
      break;
    }
    if (wake == Wake::kDue) {
      session_.deliver_events();
      call(callbacks_.on_simulation_step);
      session_.own_time_us = due_us;
      return 0;
    }
  }
  return EINTR;
}

int Stepper::sleep(Micros duration_us, ForceStop force_stop) {
  do {
    if (const int ended = step(force_stop); ended != 0) return ended;
    duration_us = std::max<Micros>(duration_us, 0) - delta_us_;
  } while (duration_us > 0);
  return 0;
}

}  // namespace hako::c_api
