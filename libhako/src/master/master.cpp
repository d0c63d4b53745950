#include "hako/master.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <condition_variable>
#include <csignal>
#include <random>
#include <thread>

#include "asset/handshake.hpp"
#include "master/caretaker.hpp"
#include "master/rejoin_barrier.hpp"

namespace hako {
namespace {
using detail::Region;

constexpr Micros kPatrolPeriodUs = 50'000;

detail::Identity identity_for(const MasterOptions& options, std::uint64_t region_id) {
  return {.magic = detail::kMagic,
          .layout_version = kLayoutVersion,
          .clock = static_cast<std::uint32_t>(options.clock),
          .region_id = region_id,
          .capacities = options.capacities,
          .delta_us = options.delta_us,
          .max_delay_us = options.max_delay_us};
}

std::shared_ptr<Region> open_leftover(const std::filesystem::path& run_dir) {
  try {
    return Region::open(run_dir, Region::Access::kReadWrite);
  } catch (const Error&) {
    return nullptr;  // Whatever is there is replaced, and creating the new files reports any lasting trouble.
  }
}

/// What a new region starts from.
struct Checkpoint {
  Micros time_us = 0;
  State state = State::kStopped;  ///< kStopped or kRunning.
  bool ever_started = false;
  std::optional<Micros> wall_origin_us;  ///< The monotonic time of world time 0, if the wall clock is running.
};

Checkpoint read_checkpoint(Region& region) {
  const State state = region.state();
  const detail::WorldClock clock(region);
  // A start that is still in its handshake has to be given again.
  Checkpoint checkpoint{.time_us = clock.now(),
                        .ever_started = state != State::kRunnable && region.master->ever_started.load() != 0};
  if (state != State::kRunning) return checkpoint;
  checkpoint.state = state;
  if (!region.is_virtual()) checkpoint.wall_origin_us = clock.wall_deadline(0);
  return checkpoint;
}

void close_region(Region& region) noexcept {
  detail::WorldClock(region).record_wall();  // A closed region shows the recorded time.
  region.master->state.store(static_cast<std::uint64_t>(State::kTerminated));
  for (detail::Mailbox& mailbox : region.mailboxes) {
    // Damage may have cleared the flag of an asset that sleeps.
    mailbox.bell.parked.store(1);
    mailbox.bell.ring();
  }
}

/// Blocks every signal in this thread for a while, so that a thread started meanwhile takes none.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

class Master::Impl {
 public:
  explicit Impl(MasterOptions chosen) : options_(std::move(chosen)), held_(options_.hold_time) {
    if (const std::string fault = Region::check_limits(identity_for(options_, 0)); !fault.empty()) {
      throw Error(Errc::kInvalidArgument, "cannot start the master: " + fault);
    }
    options_.run_dir = std::filesystem::absolute(options_.run_dir);
    claim_directory();
    try {
      adopt_or_create();
    } catch (const Error&) {
      remove_directory();
      throw;
    }
    const SignalsBlocked blocked;
    thread_ = std::thread([this] { serve(); });
  }

  ~Impl() {
    {
      const std::lock_guard lock(mutex);
      stopping_ = true;
      region().master->master_bell.ring();
    }
    thread_.join();
    if (keep_region) return;
    close_region(region());
    if (!directory_lock_.deleted()) Region::remove_files(options_.run_dir);
    remove_directory();
  }

  [[nodiscard]] Region& region() const { return caretaker->region(); }

  void hold_time(bool held) {
    held_ = held;
    region().master->time_held.store(held || !rejoin_barrier_.is_open() ? 1 : 0);
    detail::WorldClock(region()).dispatch();
  }

  /// `is_damaged` keeps the last checkpoint, because the region's contents are then not to be trusted.
  void replace_region(bool is_damaged) {
    if (!is_damaged) {
      checkpoint_ = read_checkpoint(region());
      rejoin_barrier_.add_assets(region(), detail::monotonic_us());
    }
    close_region(region());
    // Virtual time may have advanced between the checkpoint and the close.
    if (!is_damaged) checkpoint_.time_us = std::max(checkpoint_.time_us, detail::WorldClock(region()).now());
    region().master->master_bell.ring();  // The serving thread may be asleep on the closed region's bell.
    if (directory_lock_.deleted()) claim_directory();
    create_region();
  }

  [[nodiscard]] bool is_region_damaged() const {
    return region().repair_truncation() || !region().headers_intact() || region().state() > State::kError;
  }

  std::mutex mutex;  ///< Guards everything here. No other process can hold it.
  std::condition_variable served;
  std::optional<detail::Caretaker> caretaker;
  bool adopted = false;
  bool keep_region = false;

 private:
  void claim_directory() {
    std::error_code error;
    if (std::filesystem::create_directories(options_.run_dir, error)) {
      made_directory_ = true;
      chmod(options_.run_dir.c_str(), 02770);
    }
    if (error) detail::throw_file_error("create the run directory", options_.run_dir, error.value());
    directory_lock_ = detail::claim_run_dir(options_.run_dir);
  }

  void remove_directory() const noexcept {
    if (made_directory_) rmdir(options_.run_dir.c_str());
  }

  void adopt_or_create() {
    const std::shared_ptr<Region> leftover = open_leftover(options_.run_dir);
    adopted = leftover && leftover->identity == identity_for(options_, leftover->identity.region_id) &&
              leftover->state() < State::kTerminated && !leftover->liveness.files_deleted() &&
              leftover->liveness.anybody_alive();
    if (adopted) {
      take_charge(leftover);
      caretaker->notice(LogLevel::kInfo, "adopted the region of an earlier master");
      return;
    }
    Micros& time_us = checkpoint_.time_us;
    time_us = options_.start_time_us;
    if (leftover) {
      if (options_.continue_recorded_time) time_us = std::max(time_us, leftover->master->current_us.load());
      close_region(*leftover);
    }
    create_region();
  }

  void create_region() {
    std::random_device random;
    const auto fresh =
        Region::create(options_.run_dir, identity_for(options_, std::uint64_t{random()} << 32 | random()));
    for (detail::ClockGroup& group : fresh->groups) {
      for (auto& due_us : group.due_us) due_us.store(kNever, std::memory_order_relaxed);
      for (auto& limit_us : group.limit_us) limit_us.store(kNever, std::memory_order_relaxed);
    }
    detail::WorldClock clock(*fresh);
    clock.set(detail::sane_time(checkpoint_.time_us));
    if (checkpoint_.wall_origin_us) fresh->master->wall_origin_us.store(*checkpoint_.wall_origin_us);
    fresh->master->state.store(static_cast<std::uint64_t>(checkpoint_.state));
    fresh->master->ever_started.store(checkpoint_.ever_started ? 1 : 0);
    take_charge(fresh);
    fresh->publish();
  }

  void take_charge(const std::shared_ptr<Region>& region) {
    region->claim_token();
    region->name = "master";
    region->master->master_pid.store(static_cast<std::uint32_t>(getpid()));
    // Left set, so that waking touches nothing before the files' sizes have been checked.
    region->master->master_bell.parked.store(1);
    caretaker.emplace(region, options_);
    hold_time(held_);
  }

  /// Replaces the region if it can no longer be used.
  void check_region() {
    const bool damaged = is_region_damaged();
    if (!damaged && !region().deleted() && !region().liveness.files_deleted()) {
      checkpoint_ = read_checkpoint(region());
      return;
    }
    replace_region(damaged);
    caretaker->notice(LogLevel::kError, fmt::format("the region in '{}' was {} and has been replaced; its clients must "
                                                    "attach again",
                                                    options_.run_dir.string(), damaged ? "overwritten" : "deleted"));
  }

  void check_rejoin_barrier(Micros real_us) {
    if (rejoin_barrier_.is_open()) return;
    const std::set<std::string> missing_names = rejoin_barrier_.update_pending(region(), real_us);
    if (!missing_names.empty()) {
      caretaker->notice(LogLevel::kWarning,
                        fmt::format("virtual time continues without the assets that did not attach to the new region "
                                    "within {} s: {}",
                                    detail::RejoinBarrier::kTimeoutUs / 1'000'000, fmt::join(missing_names, ", ")));
    }
    hold_time(held_);
  }

  void serve() {
    std::unique_lock lock(mutex);
    Micros next_patrol_us = 0;
    std::string last_failure;
    while (!stopping_) {
      const Micros real_us = detail::monotonic_us();
      try {
        if (real_us >= next_patrol_us) {
          next_patrol_us = real_us + kPatrolPeriodUs;
          check_region();
          check_rejoin_barrier(real_us);
          caretaker->patrol();
        }
      } catch (const Error& error) {
        if (std::exchange(last_failure, error.what()) != error.what())
          caretaker->notice(LogLevel::kError, error.what());
      }
      // Shared ownership keeps the bell mapped if replace_region() is called during the sleep.
      const std::shared_ptr<Region> served_region = caretaker->share_region();
      detail::Bell& bell = served_region->master->master_bell;
      const std::uint32_t seen = bell.rings.load();
      caretaker->advance_handshake(real_us);
      if (region().state() == State::kRunning && checkpoint_.state != State::kRunning) {
        checkpoint_ = read_checkpoint(region());
      }
      served.notify_all();
      lock.unlock();
      bell.sleep(seen, next_patrol_us);
      lock.lock();
    }
  }

  MasterOptions options_;
  bool held_;
  bool made_directory_ = false;
  bool stopping_ = false;
  Checkpoint checkpoint_;
  detail::RejoinBarrier rejoin_barrier_;
  detail::File directory_lock_;
  std::thread thread_;
};

Master::Master(MasterOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}
Master::~Master() = default;

void Master::keep_region_on_exit() {
  const std::lock_guard lock(impl_->mutex);
  impl_->keep_region = true;
}

bool Master::adopted() const { return impl_->adopted; }

void Master::replace_region() {
  const std::lock_guard lock(impl_->mutex);
  impl_->replace_region(impl_->is_region_damaged());
}

void Master::command(Command command) {
  const std::lock_guard lock(impl_->mutex);
  detail::give_command(impl_->region(), command);
}

State Master::state() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->region().state();
}

bool Master::wait_for_state(State state, std::chrono::milliseconds limit) const {
  std::unique_lock lock(impl_->mutex);
  return impl_->served.wait_for(lock, limit, [&] { return impl_->region().state() == state; });
}

Micros Master::now() const {
  const std::lock_guard lock(impl_->mutex);
  return detail::WorldClock(impl_->region()).now();
}

std::uint32_t Master::asset_count() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->caretaker->asset_count();
}

void Master::hold_time(bool held) {
  const std::lock_guard lock(impl_->mutex);
  impl_->hold_time(held);
}

bool Master::remove_asset(std::string_view name) {
  const std::lock_guard lock(impl_->mutex);
  return impl_->caretaker->remove_asset(name);
}

}  // namespace hako
