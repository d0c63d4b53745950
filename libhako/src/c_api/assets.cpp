// The C functions: their argument checks, and the process's one attachment.
#include <unistd.h>

#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "c_api/report.hpp"
#include "c_api/stepper.hpp"
#include "hako/config.hpp"

namespace {
using hako::State;
using hako::c_api::or_report;
using hako::c_api::Session;
using hako::c_api::Stepper;

struct Registration {
  hako::AssetOptions options;
  std::vector<hako::ChannelSpec> channels;
  const hako_asset_callbacks_t* callbacks;
  hako::Micros delta_us;
  std::set<std::pair<std::string, int>> added;  ///< To `channels` since, so that a repeated call adds nothing.
};

std::mutex attaching;  // Guards changes to everything below.
std::atomic<Session*> session;
std::unique_ptr<Session> owned_session;
std::unique_ptr<Session> previous_session;  // Another thread may still be in a call on it.
std::optional<Registration> registration;
std::optional<Stepper> stepper;

bool is_empty(const char* text) { return text == nullptr || *text == '\0'; }

int check_name_and_file(const char* name, const char* config_path) {
  if (is_empty(name)) return EINVAL;
  return config_path != nullptr && access(config_path, F_OK) == 0 ? 0 : ENOENT;
}

void install(std::unique_ptr<Session> fresh) {
  previous_session = std::exchange(owned_session, std::move(fresh));
  session = owned_session.get();
}

void join(const Registration& wanted, bool rejoining) {
  // Read first, because whoever sees the asset listed may give the start at once.
  const State state = hako::Client(wanted.options.run_dir).state();
  auto asset = std::make_unique<hako::Asset>(wanted.options);
  if (state != State::kStopped && !rejoining && !asset->replaces_dead_asset()) {
    throw hako::Error(hako::Errc::kRefused, "cannot register asset '" + wanted.options.name + "': the state is " +
                                                std::string(to_string(state)) + "; register before the start");
  }
  auto fresh = std::make_unique<Session>(hako::Client(*asset));
  for (const hako::ChannelSpec& channel : wanted.channels) fresh->create(channel);
  stepper.emplace(std::move(asset), *fresh, *wanted.callbacks, wanted.delta_us);
  install(std::move(fresh));
}

/// False if there is no master yet.
bool try_rejoin() {
  const std::lock_guard lock(attaching);
  stepper.reset();
  try {
    join(*registration, true);
    return true;
  } catch (const hako::Error& error) {
    if (error.code() != hako::Errc::kNoMaster && error.code() != hako::Errc::kDamaged) throw;
    return false;
  }
}

bool is_attached() {
  return registration || (session != nullptr && session.load()->client().state() != State::kTerminated);
}

int attach_external(int if_attached) {
  return or_report(EIO, [&] {
    const std::lock_guard lock(attaching);
    if (is_attached()) return if_attached;
    install(std::make_unique<Session>(hako::Client(hako::read_runtime_config().run_dir)));
    return 0;
  });
}

/// Runs `body` on the channel if the arguments of a read or a write are sound.
template <typename Body>
int with_pdu(const char* robot, int logical_id, const void* buffer, size_t length, Body body) {
  Session* current = session;
  if (current == nullptr || is_empty(robot) || buffer == nullptr || length == 0) return EINVAL;
  return or_report(EIO, [&] {
    hako::Channel* channel = current->find(robot, logical_id);
    if (channel == nullptr || length > channel->size() || !current->ever_started()) return EIO;
    return body(*current, *channel);
  });
}

int set_pending(int id, bool pending) {
  Session* current = session;
  if (current == nullptr || id < 0) return EINVAL;
  return current->set_pending(id, pending) ? 0 : ENOENT;
}

}  // namespace

int hako_asset_register(const char* asset_name, const char* config_path, hako_asset_callbacks_t* callbacks,
                        hako_time_t delta_usec, HakoAssetModelType /*model*/) {
  if (const int fault = check_name_and_file(asset_name, config_path); fault != 0) return fault;
  if (callbacks == nullptr || delta_usec < HAKO_ASSET_MIN_DELTA_TIME_USEC ||
      (callbacks->on_simulation_step != nullptr && callbacks->on_manual_timing_control != nullptr)) {
    return EINVAL;
  }
  return or_report(EIO, [&] {
    const std::lock_guard lock(attaching);
    if (registration) throw hako::Error(hako::Errc::kRefused, "this process has registered an asset already");
    Registration wanted{
        hako::AssetOptions{
            .name = asset_name, .run_dir = hako::read_runtime_config().run_dir, .timing = hako::Timing::kStepped},
        hako::read_pdu_definitions(config_path), callbacks, delta_usec};
    join(wanted, false);
    registration = std::move(wanted);
    return 0;
  });
}

int hako_initialize_for_external() { return attach_external(EIO); }

int hako_asset_attach_core() { return attach_external(0); }

int hako_asset_attach_core_with_name(const char* asset_name, const char* config_path) {
  if (is_attached()) return 0;
  if (const int fault = check_name_and_file(asset_name, config_path); fault != 0) return fault;
  return or_report(EIO, [&] {
    std::ignore = hako::read_pdu_definitions(config_path);
    return attach_external(0);
  });
}

int hako_asset_start_no_wait(int (*is_force_stop)()) {
  if (!registration) return EINVAL;
  return or_report(EIO, [&] {
    while ((!stepper || stepper->closed()) && !try_rejoin()) {
      if (is_force_stop != nullptr && is_force_stop() != 0) return EIO;
      usleep(50'000);
    }
    return stepper->run(is_force_stop);
  });
}

int hako_asset_usleep_no_wait(hako_time_t sleep_time_usec, int (*is_force_stop)()) {
  if (!stepper) return session != nullptr && !registration ? 0 : EINTR;
  return or_report(EINTR, [&] { return stepper->sleep(sleep_time_usec, is_force_stop); });
}

hako_time_t hako_asset_simulation_time() { return session != nullptr ? session.load()->client().now() : 0; }

hako_time_t hako_asset_current_time() { return session != nullptr ? session.load()->own_time_us.load() : 0; }

hako_time_t hako_asset_min_asset_time() { return session != nullptr ? session.load()->client().min_asset_time() : 0; }

int hako_asset_pdu_create(const char* robot_name, HakoPduChannelIdType channel, size_t pdu_size) {
  if (session == nullptr || is_empty(robot_name)) return -1;
  return or_report(-1, [&] {
    const std::lock_guard lock(attaching);
    const hako::ChannelSpec spec{.robot = robot_name, .logical_id = channel, .size = pdu_size};
    session.load()->create(spec);
    if (registration && registration->added.emplace(robot_name, channel).second) registration->channels.push_back(spec);
    return 0;
  });
}

int hako_asset_pdu_read(const char* robot_name, HakoPduChannelIdType channel, char* buffer, size_t length) {
  return with_pdu(robot_name, channel, buffer, length, [&](Session&, hako::Channel& pdu) {
    const std::size_t written = pdu.read(std::as_writable_bytes(std::span(buffer, length))).size;
    if (written < length) std::memset(buffer + written, 0, length - written);
    return 0;
  });
}

int hako_asset_pdu_write(const char* robot_name, HakoPduChannelIdType channel, const char* buffer, size_t length) {
  return with_pdu(robot_name, channel, buffer, length, [&](Session& current, hako::Channel& pdu) {
    if (current.client().state() == State::kTerminated || pdu.has_unconsumed_event() ||
        !pdu.write_prefix(std::as_bytes(std::span(buffer, length)))) {
      return EIO;
    }
    if (current.awaits_first_write && current.awaits_first_write.exchange(false)) {
      const std::lock_guard lock(attaching);
      if (stepper) stepper->mark_synced();
    }
    return 0;
  });
}

int hako_asset_register_data_recv_event(const char* robot_name, HakoPduChannelIdType channel, void (*on_recv)(int),
                                        int* recv_event_id) {
  Session* current = session;
  if (current == nullptr || is_empty(robot_name) || !current->ever_started()) return EINVAL;
  return or_report(EINVAL, [&] {
    const hako::Channel* pdu = current->find(robot_name, channel);
    if (pdu == nullptr) return EINVAL;
    const int id = current->add_event(*pdu, on_recv);
    if (recv_event_id != nullptr) *recv_event_id = id;
    return 0;
  });
}

int hako_asset_check_data_recv_event(const char* robot_name, HakoPduChannelIdType channel) {
  Session* current = session;
  if (current == nullptr || is_empty(robot_name)) return EINVAL;
  return or_report(ENOENT, [&] {
    const hako::Channel* pdu = current->find(robot_name, channel);
    return pdu != nullptr && current->take_event(*pdu) ? 0 : ENOENT;
  });
}

int hako_asset_set_data_recv_event_pending(int recv_event_id) { return set_pending(recv_event_id, true); }

int hako_asset_set_data_recv_event_resume(int recv_event_id) { return set_pending(recv_event_id, false); }

int hako_trigger_event(int event_id) {
  Session* current = session;
  if (current == nullptr || event_id < HAKO_TRIGGER_EVENT_ID_START || event_id > HAKO_TRIGGER_EVENT_ID_RESET) {
    return EINVAL;
  }
  const auto command = static_cast<hako::Command>(event_id);
  const State state = current->client().state();
  if (command != hako::Command::kStop && state != State::kStopped && state != State::kError) return EINVAL;
  return or_report(EIO, [&] {
    current->client().command(command);
    return 0;
  });
}
