#include "render.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hako::cmd {
namespace {
using Json = nlohmann::ordered_json;

std::string line(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n'; }

double seconds(Micros time_us) { return static_cast<double>(time_us) / 1e6; }

std::string_view condition(const AssetInfo& asset) {
  if (asset.withdrawn) return asset.alive ? "removed" : "dead";
  if (!asset.alive) return asset.holds_time ? "dead, holds time" : "dead";
  if (asset.event) return "unacknowledged";
  return asset.holds_time ? "holds time" : "ok";
}

Json to_json(const AssetInfo& asset) {
  return {{"id", asset.id},
          {"name", asset.name},
          {"pid", asset.pid},
          {"timing", to_string(asset.timing)},
          {"phase", asset.phase == Phase::kLate ? "late" : "early"},
          {"alive", asset.alive},
          {"withdrawn", asset.withdrawn},
          {"holds_time", asset.holds_time},
          {"pdu_check_status", asset.synced},
          {"event", asset.event ? to_string(*asset.event) : "none"},
          {"time_usec", asset.time_us},
          {"due_usec", asset.due_us == kNever ? Json() : Json(asset.due_us)},
          {"silent_usec", asset.silent_us}};
}

Json to_json(const ChannelInfo& channel) {
  return {{"real_id", channel.id},
          {"robot", channel.robot},
          {"logical_id", channel.logical_id},
          {"label", channel.label},
          {"offset", channel.offset},
          {"size", channel.size},
          {"exclusive", channel.exclusive},
          {"loans", channel.loans},
          {"loans_out", channel.loans_out},
          {"is_wbusy", channel.being_written},
          {"write_version", channel.version}};
}

template <typename Item>
Json to_json_list(std::span<const Item> items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(to_json(item));
  return list;
}

Json status_json(const MasterInfo& master) {
  return {{"status", to_string(master.state)},
          {"clock", to_string(master.clock)},
          {"time_usec", master.time_us},
          {"time_held", master.time_held},
          {"master_alive", master.alive}};
}

void append_key_values(const Json& value, const std::string& key, std::string& text) {
  if (!value.is_structured()) {
    text += fmt::format("{} = {}\n", key, value.is_string() ? printable(value.get<std::string>()) : value.dump());
    return;
  }
  for (const auto& item : value.items()) {
    const std::string step = value.is_array() ? '[' + item.key() + ']' : (key.empty() ? "" : ".") + item.key();
    append_key_values(item.value(), key + step, text);
  }
}

/// How far an asset is behind: a stepped one always owes its next step, any other only once it is due.
Micros lag_us(const AssetInfo& asset, const MasterInfo& master) {
  const Micros owed_us = asset.timing == Timing::kStepped ? asset.time_us : asset.due_us;
  return master.time_us - std::clamp<Micros>(owed_us, 0, master.time_us);
}

struct Traffic {
  const ChannelInfo* channel;
  double writes_per_s;
};

std::vector<Traffic> traffic(const Snapshot& before, const Snapshot& after, double elapsed_s) {
  std::vector<Traffic> rates;
  for (const ChannelInfo& channel : after.channels) {
    const auto old = std::ranges::lower_bound(before.channels, channel.id, {}, &ChannelInfo::id);
    const bool continued = old != before.channels.end() && old->id == channel.id && old->version <= channel.version;
    rates.push_back({&channel, static_cast<double>(channel.version - (continued ? old->version : 0)) / elapsed_s});
  }
  return rates;
}

std::string asset_table(const Snapshot& snapshot, std::size_t rows) {
  std::vector<AssetInfo> assets = snapshot.assets;
  std::ranges::stable_sort(assets, std::greater(), [&](const AssetInfo& asset) {
    return std::pair(condition(asset) != "ok", lag_us(asset, snapshot.master));
  });
  assets.resize(std::min(rows, assets.size()));
  std::string text = fmt::format("{:<24} {:>8} {:<9} {:>12} {:>10} {:>10}  {}\n", "ASSET", "PID", "TIMING", "TIME s",
                                 "LAG s", "SILENT s", "CONDITION");
  for (const AssetInfo& asset : assets) {
    text += fmt::format("{:<24} {:>8} {:<9} {:>12.3f} {:>10.3f} {:>10.3f}  {}\n", printable(asset.name), asset.pid,
                        to_string(asset.timing), seconds(asset.time_us), seconds(lag_us(asset, snapshot.master)),
                        seconds(asset.silent_us), condition(asset));
  }
  return text;
}

std::string channel_table(std::vector<Traffic> rates, std::size_t rows) {
  std::ranges::stable_sort(rates, std::greater(), &Traffic::writes_per_s);
  rates.resize(std::min(rows, rates.size()));
  std::string text = fmt::format("{:>7} {:<24} {:>7} {:>10} {:>12} {:>10}  {}\n", "CHANNEL", "ROBOT", "LOGICAL",
                                 "BYTES", "WRITES", "WRITES/s", "LABEL");
  for (const auto& [channel, writes_per_s] : rates) {
    text += fmt::format("{:>7} {:<24} {:>7} {:>10} {:>12} {:>10.1f}  {}\n", channel->id, printable(channel->robot),
                        channel->logical_id, channel->size, channel->version, writes_per_s, printable(channel->label));
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

std::string render_command(Command command, State state, Format format) {
  if (format == Format::kText) return fmt::format("{}\n", to_string(command));
  return line({{"command", to_string(command)}, {"status", to_string(state)}});
}

std::string render_status(const MasterInfo& master, Format format) {
  return format == Format::kText ? fmt::format("status={}\n", to_string(master.state)) : line(status_json(master));
}

std::string render_assets(std::span<const AssetInfo> assets, Format format) {
  if (format == Format::kJson) return line(to_json_list(assets));
  std::string text;
  for (const AssetInfo& asset : assets) {
    if (!asset.withdrawn && asset.timing != Timing::kObserver) text += printable(asset.name) + '\n';
  }
  return text;
}

std::string render_tables(const std::filesystem::path& run_dir, const Snapshot& snapshot, Format format) {
  const MasterInfo& master = snapshot.master;
  const Capacities& capacities = master.capacities;
  const Json memory = {{"run_dir", run_dir.string()},
                       {"layout_version", kLayoutVersion},
                       {"max_assets", capacities.assets},
                       {"max_channels", capacities.channels},
                       {"max_watches", capacities.watches},
                       {"max_receive_events", capacities.receive_events},
                       {"log_entries", capacities.log_entries},
                       {"pdu_mebibytes", capacities.pdu_mebibytes},
                       {"pdu_bytes_used", master.pdu_bytes_used}};
  const Json data = {
      {"master_pid", master.pid},
      {"master_alive", master.alive},
      {"state", to_string(master.state)},
      {"clock", to_string(master.clock)},
      {"time_usec", {{"max_delay", master.max_delay_us}, {"delta", master.delta_us}, {"current", master.time_us}}},
      {"asset_num", snapshot.assets.size()},
      {"assets", to_json_list<AssetInfo>(snapshot.assets)},
      {"pdu_meta_data",
       {{"mode", master.asset_driven ? "asset" : "master"},
        {"channel_num", snapshot.channels.size()},
        {"channels", to_json_list<ChannelInfo>(snapshot.channels)}}}};
  if (format == Format::kJson) return line({{"shared_memory", memory}, {"master_data", data}});
  std::string text;
  append_key_values(memory, "", text);
  append_key_values(data, "", text);
  return text;
}

std::string render_log(const LogRecord& record, Format format) {
  if (format == Format::kJson) {
    return line({{"sequence", record.sequence},
                 {"unix_time_usec", record.unix_time_us},
                 {"time_usec", record.world_time_us},
                 {"level", to_string(record.level)},
                 {"source", record.source},
                 {"text", record.text}});
  }
  return fmt::format("{:%FT%T}.{:03}Z {:>12.6f} {:<7} {}: {}\n", fmt::gmtime(record.unix_time_us / 1'000'000),
                     record.unix_time_us / 1000 % 1000, seconds(record.world_time_us), to_string(record.level),
                     printable(record.source), printable(record.text));
}

std::string render_value(std::uint32_t real_id, Sample sample, std::span<const std::byte> value, Format format) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(value.data());
  const std::string hex = fmt::format("{:02x}", fmt::join(bytes, bytes + value.size(), ""));
  if (format == Format::kText) return fmt::format("version={} size={} {}\n", sample.version, sample.size, hex);
  return line({{"channel", real_id}, {"version", sample.version}, {"size", sample.size}, {"hex", hex}});
}

std::string render_top(const Snapshot& before, const Snapshot& after, std::size_t rows, Format format) {
  const MasterInfo& master = after.master;
  const double elapsed_s = std::chrono::duration<double>(after.taken - before.taken).count();
  const double speed = std::max(0.0, seconds(master.time_us - before.master.time_us) / elapsed_s);
  const std::vector<Traffic> rates = traffic(before, after, elapsed_s);
  if (format == Format::kText) {
    return fmt::format("{}{}, {} clock at {:.3f} s{}, {:.1f} times real time, {} assets, {} channels\n\n{}\n{}\n",
                       to_string(master.state), master.alive ? "" : " (the master has died)", to_string(master.clock),
                       seconds(master.time_us), master.time_held ? " (held)" : "", speed, after.assets.size(),
                       after.channels.size(), asset_table(after, rows), channel_table(rates, rows));
  }
  Json top = status_json(master);
  top["speed"] = speed;
  top["assets"] = to_json_list<AssetInfo>(after.assets);
  top["channels"] = to_json_list<ChannelInfo>(after.channels);
  for (std::size_t at = 0; at < after.assets.size(); ++at)
    top["assets"][at]["lag_usec"] = lag_us(after.assets[at], master);
  for (std::size_t at = 0; at < rates.size(); ++at) top["channels"][at]["writes_per_s"] = rates[at].writes_per_s;
  return line(top);
}

}  // namespace hako::cmd
