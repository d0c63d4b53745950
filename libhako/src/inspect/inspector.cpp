#include "hako/inspector.hpp"

#include "asset/asset_table.hpp"
#include "asset/handshake.hpp"
#include "channel/directory.hpp"
#include "log/log_ring.hpp"
#include "time/world_clock.hpp"

namespace hako {
using detail::Region;

Inspector::Inspector(const std::filesystem::path& run_dir)
    : region_(Region::open(run_dir, Region::Access::kReadOnly)) {}

MasterInfo Inspector::master() const {
  const detail::MasterData& master = *region_->master;
  return {.alive = detail::master_alive(region_->run_dir),
          .pid = static_cast<std::int32_t>(master.master_pid.load()),
          .state = region_->state(),
          .clock = region_->clock(),
          .time_us = detail::WorldClock(*region_).now(),
          .delta_us = region_->identity.delta_us,
          .max_delay_us = region_->identity.max_delay_us,
          .time_held = master.time_held.load() != 0,
          .asset_driven = master.asset_driven.load() != 0,
          .turns = master.turns.load(),
          .pdu_bytes_used = master.pdu_bytes_used.load(),
          .capacities = region_->identity.capacities};
}

std::vector<AssetInfo> Inspector::assets() const {
  const detail::WorldClock clock(*region_);
  const std::uint64_t state_word = region_->master->state.load();
  std::vector<AssetInfo> assets;
  std::vector<detail::Token> tokens;
  for (std::uint32_t slot = 0; slot < region_->slot_count(); ++slot) {
    const std::uint64_t owner = region_->owners[slot].load();
    const detail::Token token = detail::token_of(owner);
    if (owner == 0 || (token != 0 && !detail::is_joined(*region_, slot))) continue;
    const detail::AssetEntry& entry = region_->assets[slot];
    const bool takes_part = detail::takes_part(*region_, slot);
    const bool owes_answer = takes_part && entry.acknowledged.load() != state_word;
    tokens.push_back(token);
    assets.push_back(
        {.id = slot,
         .name = std::string(entry.name.view()),
         .pid = entry.pid,
         .timing = entry.timing,
         .phase = entry.phase,
         .withdrawn = token == 0 || entry.removed.load() == token,
         .holds_time = takes_part && region_->state() == State::kRunning &&
                       (clock.holds_time(slot) || region_->master->dispatcher.load() == token ||
                        (!clock.runs() && entry.synced.load() == 0)),
         .synced = entry.synced.load() != 0,
         .event = owes_answer ? detail::event_in(detail::state_of(state_word)) : std::nullopt,
         .time_us = detail::sane_time(entry.time_us.load()),
         .due_us = entry.due_us.load(),
         .silent_us = detail::sane_time(detail::monotonic_us() - detail::sane_time(entry.heartbeat_us.load()))});
  }
  for (const std::size_t index : region_->liveness.alive_among(tokens)) assets[index].alive = true;
  return assets;
}

std::optional<ChannelInfo> Inspector::channel(std::uint32_t real_id) const {
  const auto buffers = detail::channel_buffers(*region_, real_id);
  if (!buffers) return std::nullopt;
  const detail::ChannelEntry& entry = region_->channels[real_id];
  const auto on_loan = [](const detail::Word64& pin) { return pin.load() != 0; };
  return ChannelInfo{.id = real_id,
                     .robot = std::string(entry.robot.view()),
                     .logical_id = entry.logical_id,
                     .label = std::string(entry.label.view()),
                     .offset = entry.offset,
                     .size = buffers->size(),
                     .loans = static_cast<std::uint32_t>(buffers->pins().size()),
                     .loans_out = static_cast<std::uint32_t>(std::ranges::count_if(buffers->pins(), on_loan)),
                     .exclusive = entry.writer_hash != 0,
                     .being_written = buffers->control().writer.load() != 0,
                     .version = buffers->writes(buffers->head())};
}

std::vector<ChannelInfo> Inspector::channels() const {
  std::vector<ChannelInfo> channels;
  for (std::uint32_t id = 0; id < region_->channel_count(); ++id) {
    if (auto info = channel(id)) channels.push_back(std::move(*info));
  }
  return channels;
}

std::optional<std::uint32_t> Inspector::real_id(std::string_view robot, std::int32_t logical_id) const {
  return detail::find_channel_id(*region_, robot, logical_id);
}

std::optional<Sample> Inspector::read(std::uint32_t real_id, std::vector<std::byte>& value) const {
  const auto buffers = detail::channel_buffers(*region_, real_id);
  if (!buffers) return std::nullopt;
  value.resize(buffers->size());
  const Micros give_up_us = detail::monotonic_us() + 1'000'000;
  for (std::uint64_t head = buffers->head();;) {
    if (const auto sample = buffers->try_copy(head, value)) {
      value.resize(sample->size);
      return sample;
    }
    const std::uint64_t failed_head = std::exchange(head, buffers->head());
    if (head == failed_head || detail::monotonic_us() > give_up_us) return std::nullopt;
  }
}

std::vector<LogRecord> Inspector::log(std::uint64_t from) const { return detail::read_log(*region_, from); }

bool Inspector::closed() const { return region_->deleted() || region_->state() == State::kTerminated; }

bool has_live_master(const std::filesystem::path& run_dir) {
  try {
    return Inspector(run_dir).master().alive;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace hako
