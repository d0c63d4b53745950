#pragma once
#include <optional>

#include "hako/master.hpp"
#include "time/world_clock.hpp"

namespace hako::detail {

/// The master's duties in one region: ending handshakes, and clearing up after the dead. Takes time as an argument,
/// and does a bounded amount of work whatever the region holds.
class Caretaker {
 public:
  Caretaker(std::shared_ptr<Region> region, const MasterOptions& options);

  [[nodiscard]] Region& region() const noexcept { return *region_; }
  [[nodiscard]] std::shared_ptr<Region> share_region() const noexcept { return region_; }
  /// Makes the second move of a change of state, and ends the asset-driven PDU mode, once every asset is ready.
  void advance_handshake(Micros real_us);
  /// The periodic round.
  void patrol();
  bool remove_asset(std::string_view name);
  [[nodiscard]] std::uint32_t asset_count() const;
  void notice(LogLevel level, const std::string& text) const;

 private:
  template <typename Matches>
  std::optional<std::uint32_t> first_participant(Matches matches) const;
  void finish_reset();
  void evict(std::uint32_t slot);
  bool remove_half_joined(std::string_view name);
  void check_slot(std::uint32_t slot);
  void check_channel(std::uint32_t id);
  void unblock_time();

  std::shared_ptr<Region> region_;
  const MasterOptions& options_;
  WorldClock clock_;
  std::uint64_t handshake_word_ = 0;
  Micros handshake_began_us_ = 0;
  std::uint64_t patrolled_state_ = ~std::uint64_t{0};
  std::uint64_t patrolled_turns_ = 0;
  std::uint32_t next_slot_ = 0;
  std::uint32_t next_channel_ = 0;
};

}  // namespace hako::detail
