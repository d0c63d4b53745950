#pragma once
#include <set>
#include <string>

#include "region/region.hpp"

namespace hako::detail {

/// The assets of a replaced region for which virtual time waits in its successor.
class RejoinBarrier {
 public:
  /// The barrier opens if none of the pending assets has attached for this long.
  static constexpr Micros kTimeoutUs = 5'000'000;

  /// Adds the live assets of `region` that set AssetOptions::hold_when_dead. Call it before closing `region`.
  void add_assets(const Region& region, Micros monotonic_now_us);
  /// Removes the assets that have attached to `region`. On timeout, removes the others too and returns their names.
  [[nodiscard]] std::set<std::string> update_pending(const Region& region, Micros monotonic_now_us);
  [[nodiscard]] bool is_open() const { return pending_names_.empty(); }

 private:
  std::set<std::string> pending_names_;
  Micros deadline_us_ = 0;
};

}  // namespace hako::detail
