#include "c_api/session.hpp"

#include <algorithm>
#include <vector>

namespace hako::c_api {

Session::Opened* Session::open(const char* robot, int logical_id) {
  const std::lock_guard lock(mutex_);
  Key key(robot, logical_id);
  if (const auto known = channels_.find(key); known != channels_.end()) return &*known;
  auto channel = client_.find_channel(robot, logical_id);
  return channel ? &*channels_.emplace(std::move(key), std::move(*channel)).first : nullptr;
}

void Session::create(const ChannelSpec& spec) {
  try {
    client_.create_channel(spec);
  } catch (const Error& error) {
    if (error.code() != Errc::kRefused) throw;
  }
}

void Session::index(Registered& registered) {
  events_by_channel_.emplace(registered.channel_id, &registered.event);
  events_by_id_[static_cast<int>(registered.event.id())] = &registered.event;
}

void Session::reindex() {
  events_by_channel_.clear();
  events_by_id_.clear();
  for (Registered& registered : events_) index(registered);
}

int Session::add_event(const Channel& channel, OnReceive on_receive) {
  const std::lock_guard lock(mutex_);
  if (!events_.empty() && events_.front().event.dropped()) {
    events_.remove_if([](const Registered& registered) { return registered.event.dropped(); });
    reindex();
  }
  events_.push_back({ReceiveEvent(channel), channel.id(), on_receive});
  index(events_.back());
  return static_cast<int>(events_.back().event.id());
}

bool Session::take_event(const Channel& channel) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = events_by_channel_.equal_range(channel.id());
  return std::any_of(first, last, [](const auto& entry) { return entry.second->take(); });
}

bool Session::set_pending(int id, bool pending) {
  const std::lock_guard lock(mutex_);
  const auto found = events_by_id_.find(id);
  if (found == events_by_id_.end() || found->second->dropped()) return false;
  found->second->set_pending(pending);
  return true;
}

void Session::deliver_events() {
  std::vector<std::pair<OnReceive, int>> calls;
  {
    const std::lock_guard lock(mutex_);
    for (Registered& registered : events_) {
      if (registered.on_receive != nullptr && registered.event.take()) {
        calls.emplace_back(registered.on_receive, registered.event.id());
      }
    }
  }
  for (const auto& [on_receive, id] : calls) on_receive(id);  // Unlocked, because they call back in.
}

void Session::drop_events() {
  const std::lock_guard lock(mutex_);
  events_.clear();
  reindex();
}

}  // namespace hako::c_api
