#pragma once
#include <array>
#include <atomic>
#include <cstring>
#include <list>
#include <map>
#include <mutex>

#include "hako/client.hpp"

namespace hako::c_api {

/// One attachment's channels and receive events, found as the C API names them. Any thread may use it.
class Session {
 public:
  using OnReceive = void (*)(int);

  explicit Session(Client client) : client_(std::move(client)) {}

  [[nodiscard]] Client& client() noexcept { return client_; }

  [[nodiscard]] bool ever_started() noexcept {
    if (!started_.load(std::memory_order_relaxed)) started_.store(client_.ever_started(), std::memory_order_relaxed);
    return started_.load(std::memory_order_relaxed);
  }

  /// Null if there is no such channel. Callers pass the same string again and again, so its address is a good guess.
  [[nodiscard]] Channel* find(const char* robot, int logical_id) {
    const auto guess =
        (reinterpret_cast<std::uintptr_t>(robot) * 0x9e3779b97f4a7c15 >> 54) + static_cast<std::uintptr_t>(logical_id);
    std::atomic<Opened*>& recent = recent_[guess % recent_.size()];
    Opened* opened = recent.load(std::memory_order_acquire);
    if (opened == nullptr || opened->first.second != logical_id ||
        std::strcmp(opened->first.first.c_str(), robot) != 0) {
      opened = open(robot, logical_id);
      recent.store(opened, std::memory_order_release);
    }
    return opened != nullptr ? &opened->second : nullptr;
  }
  /// An existing channel is left as it is.
  void create(const ChannelSpec& spec);

  [[nodiscard]] int add_event(const Channel& channel, OnReceive on_receive);
  [[nodiscard]] bool take_event(const Channel& channel);
  [[nodiscard]] bool set_pending(int id, bool pending);
  void deliver_events();
  void drop_events();

  std::atomic<Micros> own_time_us = 0;
  std::atomic<bool> awaits_first_write = false;  ///< Which ends the asset's part in the asset-driven PDU mode.

 private:
  using Key = std::pair<std::string, int>;
  using Opened = std::pair<const Key, Channel>;
  struct Registered {
    ReceiveEvent event;
    std::uint32_t channel_id;
    OnReceive on_receive;
  };
  Opened* open(const char* robot, int logical_id);
  void index(Registered& registered);
  void reindex();

  Client client_;
  std::atomic<bool> started_ = false;
  std::array<std::atomic<Opened*>, 1024> recent_{};
  std::mutex mutex_;
  std::map<Key, Channel> channels_;
  std::list<Registered> events_;  ///< Oldest first, so those that a reset has dropped lead.
  std::multimap<std::uint32_t, ReceiveEvent*> events_by_channel_;
  std::map<int, ReceiveEvent*> events_by_id_;
};

}  // namespace hako::c_api
