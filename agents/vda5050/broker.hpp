#pragma once
#include <future>
#include <memory>
#include <thread>

#include "agents/driver.hpp"
#include "agents/vda5050/messages.hpp"

namespace hakofleet::vda5050 {
/// A connection to the MQTT broker for one robot's topics, kept up by a thread of its own. No member blocks.
class Broker {
 public:
  struct Event {
    enum class Kind : std::uint8_t { kUp, kDown, kState, kConnection, kVisualization };
    Kind kind = Kind::kDown;
    std::string payload;
  };

  /// Wakes `host` for each event. Throws InputError if a file that `config` names cannot be read.
  Broker(const MqttConfig& config, const std::string& topic_root, Host& host);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  /// Dropped if the connection is down or ends first: an old order must never arrive after a newer state.
  void publish(Publication publication);
  [[nodiscard]] std::vector<Event> take_events();

 private:
  class Client;
  std::shared_ptr<Client> client_;
  std::future<void> ended_;
  std::thread thread_;
};
}  // namespace hakofleet::vda5050
