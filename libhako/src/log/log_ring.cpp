// Writers take a number and fill its entry with no lock. One that stalls for a whole lap can overwrite a newer entry,
// which a sequence counter would not show, so each entry carries a checksum instead.
#include "log/log_ring.hpp"

#include <chrono>
#include <optional>

#include "time/world_clock.hpp"

namespace hako::detail {
namespace {

std::uint64_t checksum(const LogBody& body) noexcept {
  return hash_bytes({reinterpret_cast<const char*>(&body), sizeof body});
}

std::optional<LogBody> try_read(const Region& region, std::uint64_t sequence) {
  const LogEntry& entry = region.log[sequence % region.log.size()];
  const std::uint64_t expected = entry.checksum.load(std::memory_order_acquire);  // Pairs with [logged].
  const LogBody body = entry.body;
  if (body.sequence != sequence || checksum(body) != expected) return std::nullopt;
  return body;
}

}  // namespace

void append_log(Region& region, LogLevel level, std::string_view text) noexcept {
  using std::chrono::system_clock;
  LogBody body{.unix_time_us = system_clock::now().time_since_epoch() / std::chrono::microseconds(1),
               .world_time_us = WorldClock(region).now(),
               .level = static_cast<std::uint64_t>(level)};
  body.source.assign(region.name);
  body.text.assign(text);
  body.sequence = region.master->log_count.fetch_add(1);
  LogEntry& entry = region.log[body.sequence % region.log.size()];
  entry.body = body;
  entry.checksum.store(checksum(body), std::memory_order_release);  // [logged]
}

std::vector<LogRecord> read_log(const Region& region, std::uint64_t from) {
  const std::uint64_t end = region.master->log_count.load();
  std::vector<LogRecord> records;
  int pauses_left = 10;  // For entries that are being written; a dead writer's never will be.
  for (std::uint64_t sequence = std::max(from, end - std::min<std::uint64_t>(end, region.log.size())); sequence < end;
       ++sequence) {
    auto body = try_read(region, sequence);
    for (; !body && pauses_left > 0; --pauses_left) {
      usleep(1000);
      body = try_read(region, sequence);
    }
    if (!body) continue;
    records.push_back({sequence, body->unix_time_us, body->world_time_us, static_cast<LogLevel>(body->level),
                       std::string(body->source.view()), std::string(body->text.view())});
  }
  return records;
}

}  // namespace hako::detail
