#include "hako/asset.hpp"

#include <fmt/core.h>

#include <vector>

#include "asset/asset_table.hpp"
#include "asset/handshake.hpp"
#include "asset/waiter.hpp"
#include "channel/directory.hpp"
#include "channel/subscriptions.hpp"
#include "time/world_clock.hpp"

namespace hako {
namespace {
using detail::Region;

detail::File claim_name(Region& region, const std::string& name) {
  detail::check_name("an asset's name", name);
  region.name = name;
  region.name_hash = detail::hash_name(name);
  detail::File lock = region.liveness.claim_name(region.name_hash);
  if (!lock.is_open()) {
    throw Error(Errc::kNameTaken, fmt::format("an asset named '{}' is already attached in '{}'; end that process, or "
                                              "choose another name",
                                              name, region.run_dir.string()));
  }
  return lock;
}

}  // namespace

class Asset::Impl {
 public:
  Impl(Region& region, const AssetOptions& options)
      : region_(region),
        clock_(region),
        name_lock_(claim_name(region, options.name)),
        claim_(detail::claim_slot(region)),
        entry_(region.assets[claim_.slot]),
        mailbox_(region.mailboxes[claim_.slot]),
        waiter_(region, mailbox_.bell, options.spin.count(), options.phase == Phase::kLate && region.is_virtual()),
        timing_(options.timing),
        takes_turns_(timing_ == Timing::kEvents && region.is_virtual()) {
    clock_.join(claim_.slot, timing_, options.phase);
    own_time_us_ = clock_.now();
    entry_.name.assign(options.name);
    entry_.pid = getpid();
    entry_.timing = timing_;
    entry_.phase = options.phase;
    entry_.hold_when_dead = options.hold_when_dead && region.is_virtual() ? 1 : 0;
    entry_.acknowledged.store(0);
    entry_.synced.store(region.state() == State::kRunning ? 1 : 0);
    publish(kNever, detail::monotonic_us());
    entry_.joined.store(region.token);
    region.master->attached.fetch_add(1);
  }

  ~Impl() {
    const std::uint64_t owner = region_.owners[claim_.slot].load();
    if (detail::token_of(owner) == region_.token) detail::vacate_slot(region_, claim_.slot, owner, 0);
    if (detail::event_in(region_.state()) || region_.master->asset_driven.load() != 0) ring_master();
  }

  std::uint32_t watch(const detail::OpenChannel& channel) {
    if (channel.region.get() != &region_) {
      throw Error(Errc::kInvalidArgument, "an asset can watch only the channels that it opened itself");
    }
    const auto number = static_cast<std::uint32_t>(watched_.size());
    const detail::Watch watch{claim_.slot & 0xffff, number % detail::kChangeBits, takes_turns_};
    detail::add_watch(region_, channel.buffers, watch);
    watched_.push_back({channel.buffers});
    // A writer publishes and then looks for watches; we do the reverse, so one of us sees the other.
    if (channel.buffers.head() != 0) detail::notify_watcher(region_, watch);
    return number;
  }

  Wake wait_until(Micros due_us, std::chrono::microseconds limit) {
    mark_synced();
    const Wake wake = wait(due_us, limit, [&] { return takes_turns_ ? poll_turn(due_us) : poll_free(due_us); });
    if (timing_ != Timing::kStepped) {
      own_time_us_ = clock_.now();
    } else if (wake == Wake::kDue) {
      own_time_us_ = std::max(own_time_us_, due_us);
    }
    return wake;
  }

  Wake wait_for_state(State state, std::chrono::microseconds limit) {
    // An asset that takes turns keeps its turn here, so that time cannot move before it has seen the state.
    return wait(std::nullopt, limit,
                [&] { return region_.state() == state ? std::optional(Wake::kDue) : std::nullopt; });
  }

  void interrupt() noexcept {
    interrupted_.store(true);
    mailbox_.bell.ring();
  }

  void mark_synced() noexcept {
    if (entry_.synced.load() != 0) return;
    entry_.synced.store(1);
    if (region_.master->asset_driven.load() != 0) ring_master();
  }

  [[nodiscard]] bool replaces_dead() const noexcept { return claim_.replaces_dead; }
  [[nodiscard]] std::span<const std::uint32_t> changed() const noexcept { return changed_; }
  [[nodiscard]] Micros own_time() const noexcept { return own_time_us_; }

 private:
  struct Watched {
    detail::Buffers buffers;
    std::uint64_t reported_head = 0;
  };

  void ring_master() noexcept { region_.master->master_bell.ring(); }

  void publish(Micros due_us, Micros real_us) noexcept {
    entry_.time_us.store(own_time_us_, std::memory_order_relaxed);
    entry_.due_us.store(due_us, std::memory_order_relaxed);
    entry_.heartbeat_us.store(real_us, std::memory_order_relaxed);
  }

  /// Blocks until `poll` or the life cycle gives a reason to wake.
  template <typename Poll>
  Wake wait(std::optional<Micros> due, std::chrono::microseconds limit, Poll poll) {
    changed_.clear();
    if (closed_) return Wake::kClosed;
    const Micros due_us = due.value_or(kNever);
    Micros real_us = detail::monotonic_us();
    const Micros give_up_us = limit == kForever ? kNever : real_us + detail::sane_time(limit.count());
    publish(due_us, real_us);
    if (timing_ == Timing::kStepped && region_.is_virtual()) clock_.publish_step(claim_.slot, own_time_us_, due_us);
    if (entry_.acknowledged.load() != delivered_state_) {
      entry_.acknowledged.store(delivered_state_);
      ring_master();
    }
    if (takes_turns_ && due) clock_.sleep(claim_.slot, due_us);

    for (;; real_us = detail::monotonic_us()) {
      const std::uint32_t seen = mailbox_.bell.rings.load();
      if (const auto event = poll_life_cycle()) return leave_wait(*event);
      if (real_us >= next_file_check_us_) {
        if (region_.deleted()) return leave_wait(Wake::kClosed);
        next_file_check_us_ = real_us + file_check_period_us();
      }
      if (const auto wake = poll()) return *wake;
      if (real_us >= give_up_us) return leave_wait(Wake::kTimeout);
      const bool wall_runs = !region_.is_virtual() && clock_.runs();
      waiter_.wait(seen, real_us,
                   std::min({give_up_us, next_file_check_us_, wall_runs ? clock_.wall_deadline(due_us) : kNever}));
    }
  }

  /// If the master dies and the files are deleted, nobody is left to ring. All assets together look 50 times a second.
  [[nodiscard]] Micros file_check_period_us() const noexcept {
    return std::max<Micros>(250'000, Micros{20'000} * region_.slot_count());
  }

  Wake leave_wait(Wake wake) noexcept {
    if (wake == Wake::kClosed) {
      closed_ = true;
      if (detail::token_of(region_.owners[claim_.slot].load()) == region_.token) clock_.withdraw(claim_.slot);
    } else if (takes_turns_) {
      clock_.seize_turn(claim_.slot);
    }
    return wake;
  }

  std::optional<Wake> poll_life_cycle() noexcept {
    const std::uint64_t word = region_.master->state.load();
    const State state = detail::state_of(word);
    if (state == State::kTerminated || entry_.removed.load() == region_.token ||
        entry_.joined.load() != region_.token) {
      return Wake::kClosed;
    }
    if (interrupted_.load() && interrupted_.exchange(false)) return Wake::kInterrupted;
    if (state == State::kRunning || state == State::kStopped || word == delivered_state_ ||
        timing_ == Timing::kObserver) {
      return std::nullopt;
    }
    delivered_state_ = word;
    if (state == State::kRunnable) return Wake::kStart;
    if (state == State::kStopping) return Wake::kStop;
    if (state != State::kResetting) return Wake::kError;
    own_time_us_ = 0;
    return Wake::kReset;
  }

  std::optional<Wake> poll_turn(Micros due_us) {
    while (clock_.has_turn(claim_.slot)) {
      clock_.set_ready(claim_.slot, false);
      if (const auto wake = poll_work(due_us)) return wake;
      clock_.sleep(claim_.slot, due_us);
    }
    return std::nullopt;
  }

  std::optional<Wake> poll_free(Micros due_us) {
    return timing_ == Timing::kObserver || clock_.runs() ? poll_work(due_us) : std::nullopt;
  }

  std::optional<Wake> poll_work(Micros due_us) {
    collect_changes();
    if (due_us != kNever && clock_.now() >= due_us) return Wake::kDue;
    return changed_.empty() ? std::nullopt : std::optional(Wake::kChanged);
  }

  void collect_changes() {
    if (mailbox_.summary.load() == 0) return;
    detail::for_each_bit(mailbox_.summary.exchange(0), [&](std::uint32_t word) {  // Pairs with [changed].
      detail::for_each_bit(mailbox_.changed[word].exchange(0), [&](std::uint32_t bit) {
        for (std::uint32_t number = word * 64 + bit; number < watched_.size(); number += detail::kChangeBits) {
          Watched& watched = watched_[number];
          const std::uint64_t head = watched.buffers.head();
          if (std::exchange(watched.reported_head, head) != head && watched.buffers.writes(head) != 0) {
            changed_.push_back(number);
          }
        }
      });
    });
    if (watched_.size() > detail::kChangeBits) std::ranges::sort(changed_);
  }

  Region& region_;
  detail::WorldClock clock_;
  detail::File name_lock_;
  detail::ClaimedSlot claim_;
  detail::AssetEntry& entry_;
  detail::Mailbox& mailbox_;
  detail::Waiter waiter_;
  Timing timing_;
  bool takes_turns_;
  bool closed_ = false;
  std::atomic<bool> interrupted_ = false;
  std::uint64_t delivered_state_ = 0;
  Micros own_time_us_ = 0;
  Micros next_file_check_us_ = 0;
  std::vector<Watched> watched_;
  std::vector<std::uint32_t> changed_;
};

Asset::Asset(const AssetOptions& options)
    : Client(options.run_dir, options.patience), impl_(std::make_unique<Impl>(*region_, options)) {}
Asset::~Asset() = default;

bool Asset::replaces_dead_asset() const noexcept { return impl_->replaces_dead(); }
std::uint32_t Asset::watch(const Channel& channel) { return impl_->watch(*channel.channel_); }
Wake Asset::wait_until(Micros due, std::chrono::microseconds limit) { return impl_->wait_until(due, limit); }
Wake Asset::wait_for_state(State state, std::chrono::microseconds limit) { return impl_->wait_for_state(state, limit); }
std::span<const std::uint32_t> Asset::changed() const noexcept { return impl_->changed(); }
void Asset::interrupt() noexcept { impl_->interrupt(); }
Micros Asset::own_time() const noexcept { return impl_->own_time(); }
void Asset::mark_synced() noexcept { impl_->mark_synced(); }

}  // namespace hako
