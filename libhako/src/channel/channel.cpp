#include "hako/channel.hpp"

#include <fmt/core.h>
#include <sched.h>

#include "channel/directory.hpp"
#include "channel/subscriptions.hpp"

namespace hako {
namespace detail {

bool try_lock_writer(Region& region, const Buffers& buffers) {
  Word32& writer = buffers.control().writer;
  Token holder = 0;
  if (writer.compare_exchange_strong(holder, region.token)) return true;
  if (region.liveness.alive(holder) || !writer.compare_exchange_strong(holder, region.token)) return false;
  const std::uint64_t head = buffers.head();
  buffers.note_written(head, buffers.length(head));  // It may have died between publishing and noting.
  return true;
}

}  // namespace detail

namespace {
using detail::Buffers;
using detail::OpenChannel;

/// How long a write waits for another writer, which is either about to finish or stopped.
constexpr Micros kWriterPatienceUs = 20'000;

[[noreturn, gnu::cold, gnu::noinline]] void refuse_write(const OpenChannel& channel, std::size_t size) {
  const std::string name = detail::describe_channel(*channel.region, channel.id);
  if (!channel.may_write) {
    throw Error(Errc::kRefused, fmt::format("{} is exclusive: only the asset that it names may write it", name));
  }
  throw Error(Errc::kInvalidArgument, fmt::format("{} holds {} bytes and the value has {}; create it larger", name,
                                                  channel.buffers.size(), size));
}

[[gnu::cold, gnu::noinline]] bool wait_for_writer(const OpenChannel& channel) {
  const Micros give_up_us = detail::monotonic_us() + kWriterPatienceUs;
  while (!detail::try_lock_writer(*channel.region, channel.buffers)) {
    if (detail::monotonic_us() >= give_up_us) return false;
    sched_yield();
  }
  // The last writer may have died before it told them, and we may yet publish nothing.
  detail::notify_watchers(*channel.region, channel.buffers);
  return true;
}

bool lock_for_write(const OpenChannel& channel, std::size_t size) {
  if (!channel.may_write || size > channel.buffers.size()) refuse_write(channel, size);
  detail::Token nobody = 0;
  return channel.buffers.control().writer.compare_exchange_strong(nobody, channel.region->token) ||
         wait_for_writer(channel);
}

/// Tells the subscribers before giving up the writer word, so that the master can tell them if we die in between.
void finish_write(const OpenChannel& channel, std::uint64_t head, std::size_t size) noexcept {
  const Buffers& buffers = channel.buffers;
  buffers.publish(head, size);
  if (buffers.control().first_event.load() != 0) detail::raise_events(*channel.region, buffers);
  if (buffers.control().first_watch.load() != 0) detail::notify_watchers(*channel.region, buffers);
  detail::unlock_writer(buffers);
}

[[gnu::flatten]] bool copy_in(const OpenChannel& channel, std::span<const std::byte> value, bool keep_tail) {
  const Buffers& buffers = channel.buffers;
  buffers.expect_write();
  if (!lock_for_write(channel, value.size())) return false;
  const std::size_t size = keep_tail ? std::max<std::size_t>(buffers.written_length(), value.size()) : value.size();
  const std::uint64_t head = buffers.begin_write();
  detail::racy_copy(buffers.payload(head), value.data(), value.size());
  if (size > value.size()) {
    detail::racy_copy(buffers.payload(head) + value.size(), buffers.payload(buffers.written_head()) + value.size(),
                      size - value.size());
  }
  finish_write(channel, head, size);
  buffers.prepare_next(head, size);
  return true;
}

/// Reads for a reader that a writer has outrun, by asking the writer to leave the buffer alone.
[[gnu::cold, gnu::noinline]] Sample read_spared(OpenChannel& channel, std::uint64_t failed_head,
                                                std::span<std::byte> out) {
  const Buffers& buffers = channel.buffers;
  for (std::uint64_t head = buffers.head(); head != failed_head; head = buffers.head()) {
    buffers.control().spared.store(buffers.index(head) + 1);
    if (const auto sample = buffers.try_copy(head, out)) {
      channel.last_read_head.store(head, std::memory_order_relaxed);
      return *sample;
    }
    failed_head = head;
  }
  throw Error(Errc::kDamaged, fmt::format("{} is damaged: something else wrote over it; the next write repairs it",
                                          detail::describe_channel(*channel.region, channel.id)));
}

/// Takes a free pin, or else a dead process's, and sets it to `word`.
std::optional<std::uint32_t> take_pin(const OpenChannel& channel, std::uint64_t word) {
  const auto pins = channel.buffers.pins();
  for (std::uint32_t pin = 0; pin < pins.size(); ++pin) {
    if (std::uint64_t unused = 0; pins[pin].compare_exchange_strong(unused, word)) return pin;
  }
  for (std::uint32_t pin = 0; pin < pins.size(); ++pin) {
    std::uint64_t old = pins[pin].load();
    if (!channel.region->liveness.alive(detail::token_of(old)) && pins[pin].compare_exchange_strong(old, word)) {
      return pin;
    }
  }
  return std::nullopt;
}

}  // namespace

Channel::Channel(std::unique_ptr<OpenChannel> channel) noexcept
    : channel_(std::move(channel)), size_(channel_->buffers.size()) {}
Channel::Channel(Channel&&) noexcept = default;
Channel& Channel::operator=(Channel&&) noexcept = default;
Channel::~Channel() = default;

std::uint32_t Channel::id() const noexcept { return channel_->id; }

bool Channel::write(std::span<const std::byte> value) { return copy_in(*channel_, value, false); }

bool Channel::write_prefix(std::span<const std::byte> value) { return copy_in(*channel_, value, true); }

std::optional<WriteLoan> Channel::loan() {
  if (!lock_for_write(*channel_, 0)) return std::nullopt;
  const std::uint64_t head = channel_->buffers.begin_write();
  return WriteLoan(*channel_, head, {channel_->buffers.payload(head), size()});
}

Sample Channel::read(std::span<std::byte> out) {
  const std::uint64_t last_read = channel_->last_read_head.load(std::memory_order_relaxed);
  channel_->buffers.expect_next(last_read);
  const std::uint64_t head = detail::expecting(channel_->buffers.likely_after(last_read), channel_->buffers.head());
  const auto sample = channel_->buffers.try_copy(head, out);
  if (!sample) return read_spared(*channel_, head, out);
  channel_->last_read_head.store(head, std::memory_order_relaxed);
  return *sample;
}

std::optional<ReadLoan> Channel::borrow() {
  const Buffers& buffers = channel_->buffers;
  const auto pin_word = [&](std::uint64_t head) {
    return detail::with_token(channel_->region->token, buffers.index(head));
  };
  std::uint64_t head = buffers.head();
  const auto pin = take_pin(*channel_, pin_word(head));
  if (!pin) return std::nullopt;
  // [pin] If the buffer is the latest after it was pinned, any writer that could choose it sees the pin.
  for (std::uint64_t pinned = head; buffers.index(head = buffers.head()) != buffers.index(pinned); pinned = head) {
    buffers.pins()[*pin].store(pin_word(head));
  }
  channel_->last_read_head.store(head, std::memory_order_relaxed);
  return ReadLoan(*channel_, *pin, {buffers.payload(head), buffers.length(head)}, buffers.writes(head));
}

bool Channel::dirty() const noexcept {
  const std::uint64_t last_read = channel_->last_read_head.load(std::memory_order_relaxed);
  channel_->buffers.expect_next(last_read);
  const std::uint64_t head = channel_->buffers.head();
  return head != last_read && channel_->buffers.writes(head) != 0;
}

WriteLoan::WriteLoan(WriteLoan&& other) noexcept
    : channel_(std::exchange(other.channel_, nullptr)), head_(other.head_), bytes_(other.bytes_) {}

WriteLoan::~WriteLoan() {
  if (channel_ != nullptr) detail::unlock_writer(channel_->buffers);
}

void WriteLoan::publish(std::size_t size) {
  if (channel_ == nullptr) throw Error(Errc::kInvalidArgument, "this loan has ended; take another to write again");
  if (size > bytes_.size()) refuse_write(*channel_, size);
  finish_write(*std::exchange(channel_, nullptr), head_, size);
  bytes_ = {};
}

ReadLoan::ReadLoan(ReadLoan&& other) noexcept
    : channel_(std::exchange(other.channel_, nullptr)),
      pin_(other.pin_),
      bytes_(other.bytes_),
      version_(other.version_) {}

ReadLoan::~ReadLoan() {
  // Release: our reads of the buffer come before the writes of whoever sees the pin gone.
  if (channel_ != nullptr) channel_->buffers.pins()[pin_].store(0, std::memory_order_release);
}

}  // namespace hako
