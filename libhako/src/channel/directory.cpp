#include "channel/directory.hpp"

#include <fmt/core.h>

namespace hako::detail {
namespace {

constexpr std::size_t kLargestChannel = std::size_t{1} << 31;

std::uint64_t key_hash(std::string_view robot, std::int32_t logical_id) {
  return hash_bytes(robot, static_cast<std::uint32_t>(logical_id));
}

/// Looks the key up. If it is missing and `insert` is a real id, the first free bucket takes that id.
std::optional<std::uint32_t> probe(const Region& region, std::string_view robot, std::int32_t logical_id,
                                   std::optional<std::uint32_t> insert) {
  const std::uint64_t home = key_hash(robot, logical_id);
  for (std::size_t step = 0; step < region.channel_index.size(); ++step) {
    Word32& bucket = region.channel_index[(home + step) & (region.channel_index.size() - 1)];
    std::uint32_t link = bucket.load();
    if (link == 0 && (!insert || bucket.compare_exchange_strong(link, *insert + 1))) return insert;
    if (link > region.channels.size()) continue;
    const ChannelEntry& entry = region.channels[link - 1];
    if (entry.logical_id == logical_id && entry.robot.view() == robot) return link - 1;
  }
  return std::nullopt;
}

/// Two processes that create one channel at once both succeed, but the loser's real id is wasted. So they take turns,
/// though never for longer than a dead or stopped one is worth waiting for.
class CreationTurn {
 public:
  explicit CreationTurn(Word32& flag) : flag_(flag) {
    const Micros give_up_us = monotonic_us() + 200'000;
    while (flag_.exchange(1) != 0 && monotonic_us() < give_up_us) usleep(100);
  }
  CreationTurn(const CreationTurn&) = delete;
  CreationTurn& operator=(const CreationTurn&) = delete;
  ~CreationTurn() { flag_.store(0); }

 private:
  Word32& flag_;
};

std::uint64_t reserve_bytes(Region& region, const ChannelSpec& spec) {
  const std::uint64_t bytes = Buffers::block_bytes(static_cast<std::uint32_t>(spec.size), spec.loans);
  std::uint64_t offset = region.master->pdu_bytes_used.load();
  do {
    if (offset > region.pdu.size() || bytes > region.pdu.size() - offset) {
      throw Error(Errc::kTableFull,
                  fmt::format("cannot create channel ('{}', {}): its buffers need {} bytes, and {} of the region's {} "
                              "MiB are in use; start the master with more room for PDUs",
                              spec.robot, spec.logical_id, bytes, offset, region.identity.capacities.pdu_mebibytes));
    }
    region.allocate_pdu_bytes(offset, bytes);
  } while (!region.master->pdu_bytes_used.compare_exchange_strong(offset, offset + bytes));
  return offset;
}

std::uint32_t add_channel(Region& region, const ChannelSpec& spec, std::uint64_t writer_hash) {
  const auto check_room = [&](std::uint32_t id) {
    if (id < region.channels.size()) return;
    throw Error(Errc::kTableFull, fmt::format("cannot create channel ('{}', {}): all {} channels are in use; start the "
                                              "master with a larger capacity for channels",
                                              spec.robot, spec.logical_id, region.channels.size()));
  };
  check_room(region.master->channel_count.load());
  const std::uint64_t offset = reserve_bytes(region, spec);
  const std::uint32_t id = region.master->channel_count.fetch_add(1);
  check_room(id);

  ChannelEntry& entry = region.channels[id];
  entry.logical_id = spec.logical_id;
  entry.offset = offset;
  entry.size = static_cast<std::uint32_t>(spec.size);
  entry.loans = spec.loans;
  entry.writer_hash = writer_hash;
  entry.robot.assign(spec.robot);
  entry.label.assign(spec.label);
  entry.ready.store(1);
  const auto winner = probe(region, spec.robot, spec.logical_id, id);
  if (winner != id) entry.ready.store(0);
  if (!winner) throw Error(Errc::kDamaged, "the region's channel map is damaged; restart the master and its clients");
  return *winner;
}

}  // namespace

void check_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes || name.find('\0') != std::string_view::npos) {
    throw Error(Errc::kInvalidArgument, fmt::format("{} must have 1 to {} bytes, none of them zero; this one has {}",
                                                    what, kMaxNameBytes, name.size()));
  }
}

std::optional<std::uint32_t> find_channel_id(const Region& region, std::string_view robot, std::int32_t logical_id) {
  return probe(region, robot, logical_id, std::nullopt);
}

std::uint32_t create_channel(Region& region, const ChannelSpec& spec) {
  check_name("a robot's name", spec.robot);
  if (spec.size == 0 || spec.size > kLargestChannel || spec.loans > kMaxLoans) {
    throw Error(Errc::kInvalidArgument,
                fmt::format("channel ('{}', {}) asks for {} bytes and {} loans; a channel has 1 to {} bytes and at "
                            "most {} loans",
                            spec.robot, spec.logical_id, spec.size, spec.loans, kLargestChannel, kMaxLoans));
  }
  const std::uint64_t writer_hash = spec.writer.empty() ? 0 : hash_name(spec.writer);
  auto id = find_channel_id(region, spec.robot, spec.logical_id);
  if (!id) {
    auto& flags = region.master->creating;
    const CreationTurn turn(flags[key_hash(spec.robot, spec.logical_id) % flags.size()]);
    id = find_channel_id(region, spec.robot, spec.logical_id);
    if (!id) id = add_channel(region, spec, writer_hash);
  }
  const ChannelEntry& entry = region.channels[*id];
  if (entry.size < spec.size || entry.loans < spec.loans || entry.writer_hash != writer_hash) {
    throw Error(Errc::kRefused,
                fmt::format("{} exists with {} bytes, {} loans and {} writer, and {} bytes and {} loans were asked "
                            "for; declare it alike everywhere, or restart the master and its clients",
                            describe_channel(region, *id), entry.size, entry.loans,
                            entry.writer_hash == writer_hash ? "the same" : "another", spec.size, spec.loans));
  }
  return *id;
}

std::optional<Buffers> channel_buffers(const Region& region, std::uint32_t id) {
  if (id >= region.channels.size() || region.channels[id].ready.load() != 1) return std::nullopt;
  // Volatile, so that the values that are checked are the values that are used.
  const volatile ChannelEntry& entry = region.channels[id];
  const std::uint64_t offset = entry.offset;
  const std::uint32_t size = entry.size;
  const std::uint32_t loans = entry.loans;
  const std::uint64_t used = std::min<std::uint64_t>(region.master->pdu_bytes_used.load(), region.pdu.size());
  if (loans > kMaxLoans || offset % kLinePair != 0 || offset > used ||
      Buffers::block_bytes(size, loans) > used - offset) {
    return std::nullopt;
  }
  return Buffers(region.pdu.data() + offset, size, loans);
}

std::string describe_channel(const Region& region, std::uint32_t id) {
  return fmt::format("channel {} ('{}', {})", id, region.channels[id].robot.view(), region.channels[id].logical_id);
}

}  // namespace hako::detail
