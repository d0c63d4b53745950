#pragma once
#include "c_api/session.hpp"
#include "hako/asset.hpp"
#include "hako_asset.h"

namespace hako::c_api {

/// Runs an asset's callbacks in Hakoniwa's order. Its results are the C API's.
class Stepper {
 public:
  using ForceStop = int (*)();

  Stepper(std::unique_ptr<Asset> asset, Session& session, const hako_asset_callbacks_t& callbacks, Micros delta_us);

  int run(ForceStop force_stop);
  int sleep(Micros duration_us, ForceStop force_stop);
  void mark_synced() noexcept { asset_->mark_synced(); }

  [[nodiscard]] bool closed() const noexcept { return closed_ || asset_->state() == State::kTerminated; }

 private:
  int await_running(ForceStop force_stop);
  int step(ForceStop force_stop);
  void initialize();
  void reset();

  std::unique_ptr<Asset> asset_;
  Session& session_;
  const hako_asset_callbacks_t& callbacks_;
  Micros delta_us_;
  bool may_join_run_ = true;  ///< No run has begun here since the asset attached or was reset.
  bool start_unhandled_ = false;
  bool stopped_ = false;
  bool closed_ = false;
};

}  // namespace hako::c_api
