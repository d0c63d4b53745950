#pragma once
#include <optional>

#include "hako/channel.hpp"
#include "region/region.hpp"

namespace hako::detail {

/// A copy that may overlap a write to the same bytes; the stamp tells afterwards whether it did. C++20 has no atomic
/// memcpy, so under ThreadSanitizer it is spelled out with the relaxed atomic accesses that it stands for.
inline void racy_copy(std::byte* to, const std::byte* from, std::size_t size) noexcept {
#ifdef __SANITIZE_THREAD__
  for (std::size_t at = 0; at < size; ++at) {
    __atomic_store_n(reinterpret_cast<unsigned char*>(to + at),
                     __atomic_load_n(reinterpret_cast<const unsigned char*>(from + at), __ATOMIC_RELAXED),
                     __ATOMIC_RELAXED);
  }
#else
  if (size != 0) std::memcpy(to, from, size);
#endif
}

[[gnu::always_inline]] inline void prefetch_for_write(const void* address) noexcept {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));  // The builtin would need -mprfchw.
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Returns `actual`, but by a branch when it is `likely`, so that the processor goes ahead without waiting for it.
inline std::uint64_t expecting(std::uint64_t likely, std::uint64_t actual) noexcept {
  std::uint64_t difference = likely ^ actual;
  asm("" : "+r"(difference));  // Keeps the compiler from seeing that both ways give the same.
  if (difference != 0) {
    asm volatile("");  // And from making this a conditional move.
    return actual;
  }
  return likely;
}

constexpr std::uint64_t version_of(std::uint64_t head) { return head >> 8; }

/// A channel's bytes, and the protocol that keeps values whole. docs/libhako.md argues the orderings.
///
/// A buffer begins with a stamp: the version that it holds or is being filled with. A writer never fills the buffer
/// that `head` names, so its death at any point leaves the last complete value readable.
class Buffers {
 public:
  Buffers(std::byte* block, std::uint32_t size, std::uint32_t loans) noexcept
      : control_(reinterpret_cast<ChannelControl*>(block)),
        first_(block + sizeof(ChannelControl)),
        stride_(stride(size)),
        size_(size),
        loans_(loans),
        payload_offset_(payload_offset(size)) {}

  static std::uint64_t block_bytes(std::uint32_t size, std::uint32_t loans) noexcept {
    return sizeof(ChannelControl) + stride(size) * (loans + kBuffersBeyondLoans);
  }

  [[nodiscard]] ChannelControl& control() const noexcept { return *control_; }
  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<Word64> pins() const noexcept { return {control_->pins.data(), loans_}; }
  [[nodiscard]] std::uint64_t head() const noexcept { return control_->head.load(); }  // Pairs with [publish].

  /// These take a value of `head`, and stay within the channel whatever it is.
  [[nodiscard]] std::uint32_t index(std::uint64_t head) const noexcept {
    return std::min(static_cast<std::uint32_t>(head & 0xff), loans_ + kBuffersBeyondLoans - 1);
  }
  [[nodiscard]] std::byte* payload(std::uint64_t head) const noexcept { return buffer(head) + payload_offset_; }
  [[nodiscard]] std::uint32_t length(std::uint64_t head) const noexcept {
    return std::min(control_->lengths[index(head)].load(std::memory_order_relaxed), size_);
  }
  /// The version as users count it: 0 for the empty value of a new or reset channel.
  [[nodiscard]] std::uint64_t writes(std::uint64_t head) const noexcept {
    return version_of(head) - std::min(version_of(head), control_->reset_version.load(std::memory_order_relaxed));
  }

  /// For the holder of the writer word: the latest head and its length, without a visit to the line that readers poll.
  [[nodiscard]] std::uint64_t written_head() const noexcept {
    return control_->written_head.load(std::memory_order_relaxed);
  }
  [[nodiscard]] std::uint32_t written_length() const noexcept {
    return std::min(control_->written_length.load(std::memory_order_relaxed), size_);
  }
  void note_written(std::uint64_t head, std::size_t length) const noexcept {
    control_->written_head.store(head, std::memory_order_relaxed);
    control_->written_length.store(static_cast<std::uint32_t>(length), std::memory_order_relaxed);
  }

  /// For the holder of the writer word: stamps a buffer that nobody needs, and returns the head that will name it.
  [[nodiscard]] std::uint64_t begin_write() const noexcept {
    const std::uint64_t latest = written_head();
    std::uint32_t needed = 1U << index(latest) | 1U << (control_->spared.load(std::memory_order_relaxed) - 1) % 32;
    for (const Word64& pin : pins()) {
      if (const std::uint64_t word = pin.load(); word != 0) needed |= 1U << index(word);  // Pairs with [pin].
    }
    const std::uint64_t next = (version_of(latest) + 1) << 8 | static_cast<std::uint64_t>(std::countr_one(needed));
    stamp(next).store(version_of(next), std::memory_order_release);  // [moved] Whoever sees it sees `latest` too.
    std::atomic_thread_fence(std::memory_order_release);  // [stamp] Whoever sees a new byte sees the new stamp.
    return next;
  }

  void publish(std::uint64_t head, std::size_t length) const noexcept {
    control_->lengths[index(head)].store(static_cast<std::uint32_t>(length), std::memory_order_relaxed);
    control_->head.store(head, std::memory_order_release);  // [publish]
    note_written(head, length);
    // Our later looks at pins and watches come after it. As a fence, it lets the stores leave in one burst.
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  /// For a reader that polls. Unless a buffer is on loan or spared, writers alternate between the first two. Asking for
  /// the other one along with `head` makes a small value arrive in one cache miss's time and not in two.
  /// Always inlined, because GCC drops calls to a function that only prefetches.
  [[gnu::always_inline]] void expect_next(std::uint64_t head) const noexcept {
    if (stride_ > kLinePair) return;  // A larger one would be pulled away from its writer halfway.
    __builtin_prefetch(other_buffer(head));
    __builtin_prefetch(other_buffer(head) + kLine);
  }

  /// For a writer about to write a small value: asks for its lines all at once, and before it takes the writer word.
  [[gnu::always_inline]] void expect_write() const noexcept {
    if (stride_ > kLinePair) return;
    prefetch_for_write(other_buffer(written_head()));
    prefetch_for_write(other_buffer(written_head()) + kLine);
    prefetch_for_write(&control_->head);
  }

  /// For a writer that has published a value too large for `expect_next`: takes the other buffer's lines back from the
  /// readers now, so that the next write does not wait for them.
  [[gnu::always_inline]] void prepare_next(std::uint64_t head, std::size_t length) const noexcept {
    if (stride_ <= kLinePair || length > kPreparedBytes) return;
    for (std::size_t at = 0; at < payload_offset_ + length; at += kLine) prefetch_for_write(other_buffer(head) + at);
  }

  /// The head that usually follows this one.
  [[nodiscard]] std::uint64_t likely_after(std::uint64_t head) const noexcept {
    return (version_of(head) + 1) << 8 | (index(head) == 0 ? 1 : 0);
  }

  /// Copies the value that `head` names. Nothing if a writer reused its buffer meanwhile.
  [[nodiscard]] std::optional<Sample> try_copy(std::uint64_t head, std::span<std::byte> out) const noexcept {
    const Sample sample{.size = length(head), .version = writes(head)};
    racy_copy(out.data(), payload(head), expecting(out.size(), std::min(sample.size, out.size())));
    std::atomic_thread_fence(std::memory_order_acquire);                                       // Pairs with [stamp].
    if (stamp(head).load(std::memory_order_acquire) != version_of(head)) return std::nullopt;  // Pairs with [moved].
    return sample;
  }

 private:
  static constexpr std::size_t kPreparedBytes = 4096;

  /// A small value shares its stamp's line; a large one starts on a line of its own, which copies faster.
  static std::uint32_t payload_offset(std::uint32_t size) noexcept { return size < 256 ? 16 : kLine; }
  static std::uint64_t stride(std::uint32_t size) noexcept {
    return round_up(std::uint64_t{size} + payload_offset(size), kLinePair);
  }
  [[nodiscard]] std::byte* buffer(std::uint64_t head) const noexcept { return first_ + index(head) * stride_; }
  [[nodiscard]] std::byte* other_buffer(std::uint64_t head) const noexcept { return buffer(likely_after(head)); }
  [[nodiscard]] Word64& stamp(std::uint64_t head) const noexcept { return *reinterpret_cast<Word64*>(buffer(head)); }

  ChannelControl* control_;
  std::byte* first_;
  std::uint64_t stride_;
  std::uint32_t size_;
  std::uint32_t loans_;
  std::uint32_t payload_offset_;
};

/// What stands behind a Channel.
struct OpenChannel {
  Buffers buffers;
  std::shared_ptr<Region> region;
  std::uint32_t id;
  bool may_write;
  std::atomic<std::uint64_t> last_read_head = 0;
};

/// Takes the channel's writer word, from a dead holder if need be. False if a live one has it.
[[nodiscard]] bool try_lock_writer(Region& region, const Buffers& buffers);
inline void unlock_writer(const Buffers& buffers) noexcept {
  buffers.control().writer.store(0, std::memory_order_release);
}

}  // namespace hako::detail
