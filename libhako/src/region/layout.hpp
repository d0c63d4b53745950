#pragma once
// The bytes of the three segments. All zeros is a valid empty table, but for ClockGroup's times, which start at kNever.
// Links are offsets or indices. Raise kLayoutVersion with any change.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "hako/types.hpp"
#include "region/bell.hpp"

namespace hako::detail {

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "a hidden lock is not shared between processes");
using Word32 = std::atomic<std::uint32_t>;
using Word64 = std::atomic<std::uint64_t>;
using TimeWord = std::atomic<Micros>;

inline constexpr std::size_t kLine = 64;
inline constexpr std::size_t kLinePair = 128;                       ///< Processors fetch neighbouring lines together.
inline constexpr std::uint64_t kMagic = 0x31'4d'48'53'4f'4b'41'48;  // "HAKOSHM1"

/// Names one attachment for as long as the kernel holds its file lock. 0 is nobody.
using Token = std::uint32_t;

/// FNV-1a with a final mix. It is part of the layout, so it cannot be std::hash.
inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0) noexcept {
  std::uint64_t hash = 0xcbf29ce484222325 ^ (seed * 0x9e3779b97f4a7c15);
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
  return hash ^ (hash >> 32);
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

/// Text of up to N bytes, padded with zeros.
template <std::size_t N>
struct Text {
  std::array<char, N> bytes;

  void assign(std::string_view text) noexcept { std::fill(bytes.begin() + text.copy(bytes.data(), N), bytes.end(), 0); }
  [[nodiscard]] std::string_view view() const noexcept { return {bytes.data(), strnlen(bytes.data(), N)}; }
};

/// Opens every segment and never changes. Each process checks it once and then uses its own copy.
struct Identity {
  std::uint64_t magic;
  std::uint32_t layout_version;
  std::uint32_t clock;
  std::uint64_t region_id;
  Capacities capacities;
  Micros delta_us;
  Micros max_delay_us;

  bool operator==(const Identity&) const = default;
};

// Segment 0: master data.

struct MasterData {
  Identity identity;

  alignas(kLinePair) Word64 state;  ///< A count of changes above a State in the low byte.
  TimeWord wall_origin_us;          ///< Monotonic time at world time 0.
  Word32 master_pid;
  Word32 asset_driven;
  Word32 time_held;
  Word32 ever_started;
  Word32 resets;
  Word32 slot_count;  ///< No slot at or above this was ever used.
  Word32 attached;    ///< Roughly how many slots are in use; decides whether waits spin.

  alignas(kLinePair) TimeWord current_us;
  Word64 turns;
  Word32 last_turn_size;
  alignas(kLinePair) Word32 dispatcher;  ///< The Token of whoever is choosing the next turn.
  Word32 dispatch_again;

  alignas(kLinePair) Bell master_bell;
  Word32 last_token;
  Word32 channel_count;
  Word32 watch_count;
  Word32 event_count;
  Word64 pdu_bytes_used;
  Word64 log_count;
  std::array<Word32, 64> creating;  ///< By key: somebody is creating such a channel. Only advice.
};

struct alignas(kLine) AssetEntry {
  Word64 acknowledged;  ///< The last `MasterData::state` that it acknowledged.
  TimeWord time_us;
  TimeWord due_us;
  TimeWord heartbeat_us;
  Word32 joined;   ///< Its owner's Token once the entry is filled in.
  Word32 removed;  ///< Its owner's Token once the master has stopped waiting for it.
  Word32 synced;
  std::int32_t pid;
  Timing timing;
  Phase phase;
  std::uint8_t hold_when_dead;
  alignas(kLine) Text<kMaxNameBytes> name;
};

struct ChannelEntry {
  Word32 ready;
  std::int32_t logical_id;
  std::uint64_t offset;
  std::uint32_t size;
  std::uint32_t loans;
  std::uint64_t writer_hash;  ///< Of the exclusive writer's name, or 0.
  Text<kMaxNameBytes> robot;
  Text<64> label;
};

struct LogBody {
  std::uint64_t sequence;
  std::int64_t unix_time_us;
  Micros world_time_us;
  std::uint64_t level;
  Text<48> source;
  Text<200> text;
};

struct LogEntry {
  Word64 checksum;
  LogBody body;
};

// Segment 1: PDU data. Each channel is a ChannelControl and then its buffers.

/// One buffer is the latest, one is being written, and one can be spared for a slow copy.
inline constexpr std::uint32_t kBuffersBeyondLoans = 3;

struct ChannelControl {
  alignas(kLinePair) Word64 head;  ///< The latest version above its buffer's index in the low byte.
  Word64 reset_version;            ///< The version of the empty value that the last reset wrote.
  std::array<Word32, kMaxLoans + kBuffersBeyondLoans> lengths;

  alignas(kLinePair) Word32 writer;  ///< The Token of whoever is in the middle of a write.
  Word32 spared;                     ///< One more than the buffer that an outrun reader asks writers to leave alone.
  Word32 first_watch;                ///< These two are one more than an index of a Subscription, or 0.
  Word32 first_event;
  Word64 written_head;  ///< The writers' copies of `head` and its length.
  Word32 written_length;

  alignas(kLinePair) std::array<Word64, kMaxLoans> pins;  ///< A Token above the index of the buffer on loan to it.
};

// Segment 2: wake-ups and receive events.

inline constexpr std::uint32_t kGroupSize = 64;

/// The virtual clock's view of 64 slots, a bit for each.
struct alignas(kLine) ClockGroup {
  Word64 running;  ///< Has the turn, and so holds time still.
  Word64 ready;    ///< A watched channel was written.
  Word64 late;
  Word64 stepped;
  Word32 fresh;  ///< The two minima are up to date.
  TimeWord min_due_us;
  TimeWord min_limit_us;
  alignas(kLine) std::array<TimeWord, kGroupSize> due_us;
  std::array<TimeWord, kGroupSize> limit_us;  ///< How far a stepped asset lets time run.
};

inline constexpr std::uint32_t kChangeBits = 4096;

struct alignas(kLinePair) Mailbox {
  Bell bell;
  Word64 summary;                                ///< A bit for each word of `changed`.
  std::array<Word64, kChangeBits / 64> changed;  ///< A bit for each watch number, modulo kChangeBits.
};

/// A watch or a receive event. It stays in its channel's list for good, and is reused when its owner has gone.
struct Subscription {
  Word64 word;  ///< Its owner's Token above 32 bits of detail.
  Word32 next;
};

constexpr std::uint64_t with_token(Token token, std::uint32_t detail) { return std::uint64_t{token} << 32 | detail; }
constexpr Token token_of(std::uint64_t word) { return static_cast<Token>(word >> 32); }
constexpr std::uint32_t detail_of(std::uint64_t word) { return static_cast<std::uint32_t>(word); }

constexpr State state_of(std::uint64_t state_word) { return static_cast<State>(state_word & 0xff); }

template <typename Visit>
void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::uint32_t>(std::countr_zero(bits)));
}

}  // namespace hako::detail
