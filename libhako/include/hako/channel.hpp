#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "hako/types.hpp"

namespace hako {
namespace detail {
struct OpenChannel;
}

struct ChannelSpec {
  std::string robot;  ///< With `logical_id`, the channel's key.
  std::int32_t logical_id = 0;
  std::size_t size = 0;     ///< The largest value, in bytes.
  std::uint32_t loans = 0;  ///< How many ReadLoans may be out at once; at most kMaxLoans.
  /// If set, the channel is exclusive: only the asset of this name may write it, and `reset` is refused while that
  /// asset is attached.
  std::string writer;
  std::string label;  ///< Shown by inspectors; cut to 64 bytes.
};

/// Describes a value that was read. A channel never written, or just reset, has size 0 and version 0.
struct Sample {
  std::size_t size = 0;
  std::uint64_t version = 0;  ///< Counts the writes since the last reset.
};

/// A buffer to fill in place. Dropping it unpublished changes nothing. It must not outlive its Channel.
class WriteLoan {
 public:
  WriteLoan(WriteLoan&& other) noexcept;
  WriteLoan& operator=(WriteLoan&&) = delete;
  ~WriteLoan();

  /// The channel's whole size, aligned to 16 bytes. It holds some older value.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }
  /// Makes the first `size` bytes the channel's value, and ends the loan.
  void publish(std::size_t size);

 private:
  friend class Channel;
  WriteLoan(detail::OpenChannel& channel, std::uint64_t head, std::span<std::byte> bytes) noexcept
      : channel_(&channel), head_(head), bytes_(bytes) {}
  detail::OpenChannel* channel_;
  std::uint64_t head_;
  std::span<std::byte> bytes_;
};

/// A value read in place, which stays unchanged for as long as the loan lives. It must not outlive its Channel.
class ReadLoan {
 public:
  ReadLoan(ReadLoan&& other) noexcept;
  ReadLoan& operator=(ReadLoan&&) = delete;
  ~ReadLoan();

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }

 private:
  friend class Channel;
  ReadLoan(detail::OpenChannel& channel, std::uint32_t pin, std::span<const std::byte> bytes,
           std::uint64_t version) noexcept
      : channel_(&channel), pin_(pin), bytes_(bytes), version_(version) {}
  detail::OpenChannel* channel_;
  std::uint32_t pin_;
  std::span<const std::byte> bytes_;
  std::uint64_t version_;
};

/// A latest-value PDU channel. A writer never waits for a reader, and a reader gets the last complete value whatever
/// happens to the writer. Threads may share a handle, and then share its `dirty` flag.
class Channel {
 public:
  Channel(Channel&&) noexcept;
  Channel& operator=(Channel&&) noexcept;
  ~Channel();

  [[nodiscard]] std::uint32_t id() const noexcept;  ///< The real id: channels count from 0 in order of creation.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Publishes `value` and wakes the watchers. False if another live writer stays in the middle of a write, which
  /// cannot happen with one writer. Throws if the value is too large or the channel is another asset's.
  bool write(std::span<const std::byte> value);
  /// The same, but whatever the old value had beyond `value.size()` stays.
  bool write_prefix(std::span<const std::byte> value);
  /// A buffer for a write without a copy. Fails as `write` does.
  [[nodiscard]] std::optional<WriteLoan> loan();

  /// Copies as much of the latest value as fits. `Sample::size` is the value's whole size.
  /// Throws Errc::kDamaged if something other than libhako wrote over the channel.
  Sample read(std::span<std::byte> out);
  /// The latest value without a copy, or nothing if all of the channel's loans are out to live processes.
  [[nodiscard]] std::optional<ReadLoan> borrow();
  /// Whether there is a value that this handle has not read or borrowed yet. Cheap enough to poll.
  [[nodiscard]] bool dirty() const noexcept;

  /// Whether a live process has yet to take a ReceiveEvent of this channel that is not pending.
  [[nodiscard]] bool has_unconsumed_event() const;

 private:
  friend class Client;
  friend class Asset;
  friend class ReceiveEvent;
  explicit Channel(std::unique_ptr<detail::OpenChannel> channel) noexcept;
  std::unique_ptr<detail::OpenChannel> channel_;
  std::size_t size_;
};

/// Hakoniwa's receive event: a flag that every write to a channel raises. A reset drops it.
class ReceiveEvent {
 public:
  explicit ReceiveEvent(const Channel& channel);
  ReceiveEvent(ReceiveEvent&&) noexcept;
  ReceiveEvent& operator=(ReceiveEvent&&) = delete;
  ~ReceiveEvent();

  [[nodiscard]] std::uint32_t id() const noexcept;  ///< Counts from 0 over all processes.
  [[nodiscard]] bool dropped() const noexcept;
  /// Lowers the flag and says whether it was raised. A pending event keeps its flag and answers false.
  bool take() noexcept;
  void set_pending(bool pending) noexcept;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hako
