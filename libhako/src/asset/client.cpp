#include "hako/client.hpp"

#include <fmt/core.h>

#include "asset/asset_table.hpp"
#include "asset/handshake.hpp"
#include "channel/directory.hpp"
#include "log/log_ring.hpp"
#include "time/world_clock.hpp"

namespace hako {
namespace {
using detail::Region;

std::shared_ptr<Region> attach(const std::filesystem::path& run_dir) {
  auto region = Region::open(run_dir, Region::Access::kReadWrite);
  region->claim_token();
  // Checked with the Token held: from here on, a new master either adopts this region or closes it.
  if (!detail::master_alive(run_dir) || region->state() == State::kTerminated || region->deleted()) {
    throw Error(Errc::kNoMaster, fmt::format("no master is running in '{}'; start hako-master, or set HAKO_RUN_DIR to "
                                             "its run directory",
                                             run_dir.string()));
  }
  return region;
}

}  // namespace

Client::Client(const std::filesystem::path& run_dir, std::chrono::milliseconds patience) {
  const Micros began_us = detail::monotonic_us();
  for (useconds_t pause_us = 1000; !region_; pause_us = std::min(pause_us * 2, 200'000U)) {
    try {
      region_ = attach(run_dir);
    } catch (const Error& error) {
      const bool may_pass = error.code() == Errc::kNoMaster || error.code() == Errc::kDamaged;
      if (!may_pass || (detail::monotonic_us() - began_us) / 1000 >= patience.count()) throw;
      usleep(pause_us);
    }
  }
}

Channel Client::create_channel(const ChannelSpec& spec) {
  auto channel = find_channel(detail::create_channel(*region_, spec));
  if (!channel)
    throw Error(Errc::kDamaged, "the region's channel table is damaged; restart the master and its clients");
  return std::move(*channel);
}

std::optional<Channel> Client::find_channel(std::string_view robot, std::int32_t logical_id) const {
  const auto id = detail::find_channel_id(*region_, robot, logical_id);
  return id ? find_channel(*id) : std::nullopt;
}

std::optional<Channel> Client::find_channel(std::uint32_t real_id) const {
  const auto buffers = detail::channel_buffers(*region_, real_id);
  if (!buffers) return std::nullopt;
  const std::uint64_t writer_hash = region_->channels[real_id].writer_hash;
  const bool may_write = writer_hash == 0 || writer_hash == region_->name_hash;
  return Channel(std::unique_ptr<detail::OpenChannel>(new detail::OpenChannel{*buffers, region_, real_id, may_write}));
}

Micros Client::now() const noexcept { return detail::WorldClock(*region_).now(); }
Clock Client::clock() const noexcept { return region_->clock(); }
State Client::state() const noexcept { return region_->state(); }
bool Client::ever_started() const noexcept { return region_->master->ever_started.load() != 0; }

Micros Client::min_asset_time() const noexcept {
  Micros least = kNever;
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    if (detail::takes_part(*region_, slot)) least = std::min(least, region_->assets[slot].time_us.load());
  }
  return least == kNever ? 0 : least;
}

void Client::command(Command command) { detail::give_command(*region_, command); }

void Client::log(LogLevel level, std::string_view text) noexcept { detail::append_log(*region_, level, text); }

}  // namespace hako
