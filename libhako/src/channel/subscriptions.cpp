#include "channel/subscriptions.hpp"

#include <fmt/core.h>

#include "time/world_clock.hpp"

namespace hako::detail {
namespace {

constexpr std::uint64_t kRaised = 1;
constexpr std::uint64_t kPending = 2;

/// Returns the index of the first entry that `matches`. Ends even if the links are damaged.
template <typename Matches>
std::optional<std::uint32_t> find(std::span<Subscription> table, const Word32& first, Matches matches) {
  std::uint32_t link = first.load();
  for (std::size_t steps = 0; link != 0 && link <= table.size() && steps < table.size(); ++steps) {
    if (matches(table[link - 1].word)) return link - 1;
    link = table[link - 1].next.load();
  }
  return std::nullopt;
}

/// Puts `word` into an entry of the list that is `abandoned`, or else into a new one.
template <typename Abandoned>
std::uint32_t subscribe(std::span<Subscription> table, Word32& count, Word32& first, std::uint64_t word,
                        std::string_view what, Abandoned abandoned) {
  const auto reused = find(table, first, [&](Word64& entry) {
    std::uint64_t old = entry.load();
    return abandoned(old) && entry.compare_exchange_strong(old, word);
  });
  if (reused) return *reused;

  std::uint32_t index = count.load();
  do {
    if (index >= table.size()) {
      throw Error(
          Errc::kTableFull,
          fmt::format("all {0} {1} are in use; start the master with a larger capacity for {1}", table.size(), what));
    }
  } while (!count.compare_exchange_weak(index, index + 1));
  table[index].word.store(word);
  std::uint32_t link = first.load();
  do {
    table[index].next.store(link);
  } while (!first.compare_exchange_weak(link, index + 1));
  return index;
}

bool watch_is_current(const Region& region, std::uint64_t word) noexcept {
  const std::uint32_t slot = std::bit_cast<Watch>(detail_of(word)).slot;
  return slot < region.owners.size() && token_of(region.owners[slot].load()) == token_of(word);
}

}  // namespace

void add_watch(Region& region, const Buffers& buffers, Watch watch) {
  subscribe(region.watches, region.master->watch_count, buffers.control().first_watch,
            with_token(region.token, std::bit_cast<std::uint32_t>(watch)), "watches",
            [&](std::uint64_t word) { return !watch_is_current(region, word); });
}

void drop_watches(Region& region, Token token) noexcept {
  constexpr std::uint64_t kNoSlot = with_token(0, ~0U);
  const std::size_t used = std::min<std::size_t>(region.master->watch_count.load(), region.watches.size());
  for (Subscription& watch : region.watches.first(used)) {
    if (std::uint64_t word = watch.word.load(); token_of(word) == token)
      watch.word.compare_exchange_strong(word, kNoSlot);
  }
}

void notify_watcher(Region& region, Watch watch) noexcept {
  Mailbox& mailbox = region.mailboxes[watch.slot];
  const std::uint32_t word = watch.change_bit % kChangeBits / 64;
  // [changed] Set from the leaf upwards and cleared from the top down, so that no bit is stranded.
  mailbox.changed[word].fetch_or(std::uint64_t{1} << watch.change_bit % 64);
  mailbox.summary.fetch_or(std::uint64_t{1} << word);
  if (watch.takes_turns == 0) return mailbox.bell.ring();
  WorldClock clock(region);
  clock.set_ready(watch.slot, true);
  clock.dispatch();
}

void notify_watchers(Region& region, const Buffers& buffers) noexcept {
  find(region.watches, buffers.control().first_watch, [&](const Word64& entry) {
    const std::uint64_t word = entry.load();
    if (watch_is_current(region, word)) notify_watcher(region, std::bit_cast<Watch>(detail_of(word)));
    return false;
  });
}

void raise_events(Region& region, const Buffers& buffers) noexcept {
  find(region.events, buffers.control().first_event, [](Word64& entry) {
    entry.fetch_or(kRaised);
    return false;
  });
}

}  // namespace hako::detail

namespace hako {
using detail::kPending;
using detail::kRaised;

bool Channel::has_unconsumed_event() const {
  if (channel_->buffers.control().first_event.load() == 0) return false;
  const detail::Region& region = *channel_->region;
  const auto unconsumed = [&](const detail::Word64& entry) {
    const std::uint64_t word = entry.load();
    return detail::detail_of(word) == kRaised && region.liveness.alive(detail::token_of(word));
  };
  return detail::find(region.events, channel_->buffers.control().first_event, unconsumed).has_value();
}

struct ReceiveEvent::Impl {
  std::shared_ptr<detail::Region> region;
  std::uint32_t resets;
  std::uint32_t id;

  [[nodiscard]] detail::Word64& word() const noexcept { return region->events[id].word; }
};

ReceiveEvent::ReceiveEvent(const Channel& channel) {
  detail::Region& region = *channel.channel_->region;
  const std::uint32_t resets = region.master->resets.load();
  const std::uint32_t id =
      detail::subscribe(region.events, region.master->event_count, channel.channel_->buffers.control().first_event,
                        detail::with_token(region.token, 0), "receive events",
                        [&](std::uint64_t word) { return !region.liveness.alive(detail::token_of(word)); });
  impl_ = std::make_unique<Impl>(Impl{channel.channel_->region, resets, id});
}

ReceiveEvent::ReceiveEvent(ReceiveEvent&&) noexcept = default;

ReceiveEvent::~ReceiveEvent() {
  if (impl_ && !dropped()) impl_->word().store(0);
}

std::uint32_t ReceiveEvent::id() const noexcept { return impl_->id; }

bool ReceiveEvent::dropped() const noexcept { return impl_->region->master->resets.load() != impl_->resets; }

bool ReceiveEvent::take() noexcept {
  if (dropped() || detail::detail_of(impl_->word().load()) != kRaised) return false;
  impl_->word().fetch_and(~kRaised);
  return true;
}

void ReceiveEvent::set_pending(bool pending) noexcept {
  if (!dropped()) pending ? impl_->word().fetch_or(kPending) : impl_->word().fetch_and(~kPending);
}

}  // namespace hako
