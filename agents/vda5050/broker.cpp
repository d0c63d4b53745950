#include "agents/vda5050/broker.hpp"

#include <fmt/core.h>
#include <mosquitto.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <mutex>

#include "agents/posix.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/source.hpp"

namespace hakofleet::vda5050 {
namespace {
using Kind = Broker::Event::Kind;
using namespace std::chrono_literals;

struct Subscription {
  std::string_view topic;
  Kind kind;
  int qos;
};
constexpr std::array kSubscriptions{Subscription{"state", Kind::kState, 0},
                                    Subscription{"connection", Kind::kConnection, 1},
                                    Subscription{"visualization", Kind::kVisualization, 0}};
/// Beyond this, messages are lost, as the protocol allows.
constexpr std::size_t kMostQueuedBytes = 4 * kMaxMessageBytes;
constexpr std::uint64_t kMaxCredentialBytes = 4'000'000;
constexpr int kSubscriptionRefused = 0x80;

class LinkError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string read_credential(const std::filesystem::path& file) {
  return file.empty() ? std::string() : ktpg::read_text({file.string()}, kMaxCredentialBytes);
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }
}  // namespace

/// Only its own thread calls libmosquitto.
class Broker::Client {
 public:
  Client(MqttConfig config, std::string topic_root, Host& host)
      : config_(std::move(config)),
        topic_root_(std::move(topic_root)),
        password_(read_credential(config_.password_file)),
        bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
        host_(&host) {
    if (!bell_) throw_errno("cannot create an event descriptor");
    password_.erase(std::min(password_.size(), password_.find_first_of("\r\n")));
    // The library would say only "invalid arguments" of a file that is missing.
    for (const auto& file : {config_.ca_file, config_.certificate_file, config_.key_file}) read_credential(file);
    mosquitto_lib_init();
  }

  void run() {
    for (std::chrono::milliseconds pause = 100ms; !is_stopped();
         pause = std::min<std::chrono::milliseconds>(2 * pause, 2s)) {
      try {
        serve();
      } catch (const LinkError& error) {
        if (std::exchange(complaint_, error.what()) != complaint_) warn(fmt::format("{}; trying again", complaint_));
      }
      if (std::exchange(up_, false)) {
        deliver({Kind::kDown});
        pause = 100ms;
      }
      if (!is_stopped()) wait({.fd = -1}, pause);
    }
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    host_ = nullptr;
    ::eventfd_write(bell_.get(), 1);
  }

  void publish(Publication publication) {
    const std::lock_guard lock(mutex_);
    if (!accepting_) return;
    outbox_.push_back(std::move(publication));
    ::eventfd_write(bell_.get(), 1);
  }

  std::vector<Event> take_events() {
    const std::lock_guard lock(mutex_);
    inbox_bytes_ = 0;
    return std::exchange(inbox_, {});
  }

 private:
  /// One connection, until it fails or we stop.
  void serve() {
    // A fixed id makes the broker drop what is left of an earlier agent's connection.
    std::string id = "hakofleet-" + topic_root_.substr(0, topic_root_.size() - 1);
    std::ranges::replace(id, '/', '-');
    const std::unique_ptr<mosquitto, void (*)(mosquitto*)> owner(mosquitto_new(id.c_str(), true, this),
                                                                 mosquitto_destroy);
    mosquitto* const link = owner.get();
    failure_.clear();
    check(link != nullptr ? MOSQ_ERR_SUCCESS : MOSQ_ERR_ERRNO);
    configure(link);
    check(mosquitto_connect(link, config_.host.c_str(), config_.port, static_cast<int>(config_.keepalive_s)));
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(config_.keepalive_s);
    while (!is_stopped()) {
      const short events = mosquitto_want_write(link) ? POLLIN | POLLOUT : POLLIN;
      if ((wait({mosquitto_socket(link), events, 0}, 1s) & ~POLLOUT) != 0) check(mosquitto_loop_read(link, 1));
      for (const auto& [topic, payload] : take_outbox()) {
        check(mosquitto_publish(link, nullptr, topic.c_str(), static_cast<int>(payload.size()), payload.data(), 0,
                                false));
      }
      check(mosquitto_loop_write(link, 1));
      check(mosquitto_loop_misc(link));
      if (!up_ && std::chrono::steady_clock::now() > give_up) fail("it does not answer");
    }
    mosquitto_disconnect(link);
  }

  void configure(mosquitto* link) {
    check(mosquitto_int_option(link, MOSQ_OPT_TCP_NODELAY, 1));
    check(mosquitto_username_pw_set(link, or_null(config_.username), or_null(password_)));
    if (config_.tls) {
      if (config_.ca_file.empty()) check(mosquitto_int_option(link, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
      // The library wants a file or a folder, whatever else it trusts. It checks the chain and the host's name.
      const auto no_passphrase = [](char*, int, int, void*) { return 0; };
      check(mosquitto_tls_set(link, or_null(config_.ca_file), config_.ca_file.empty() ? "/etc/ssl/certs" : nullptr,
                              or_null(config_.certificate_file), or_null(config_.key_file), no_passphrase));
    }
    mosquitto_log_callback_set(link, [](mosquitto*, void* self, int level, const char* text) {
      if (level == MOSQ_LOG_ERR) static_cast<Client*>(self)->note_failure(text);
    });
    mosquitto_connect_callback_set(
        link, [](mosquitto* own, void* self, int code) { static_cast<Client*>(self)->on_connect(own, code); });
    mosquitto_subscribe_callback_set(link, [](mosquitto*, void* self, int, int count, const int* granted) {
      static_cast<Client*>(self)->on_subscribe(count > 0 && granted[0] != kSubscriptionRefused);
    });
    mosquitto_message_callback_set(link, [](mosquitto*, void* self, const mosquitto_message* message) {
      static_cast<Client*>(self)->on_message(*message);
    });
  }

  void on_connect(mosquitto* link, int code) {
    if (code != 0) return note_failure(mosquitto_connack_string(code));
    failure_.clear();
    for (const Subscription& subscription : kSubscriptions) {
      const int result =
          mosquitto_subscribe(link, nullptr, (topic_root_ + std::string(subscription.topic)).c_str(), subscription.qos);
      if (result != MOSQ_ERR_SUCCESS) note_failure(mosquitto_strerror(result));
    }
  }

  /// The first answer is about the state, which is the only topic that we cannot do without.
  void on_subscribe(bool granted) {
    if (up_ || !failure_.empty()) return;
    if (!granted) return note_failure(fmt::format("it refuses the subscription to {}state", topic_root_));
    up_ = true;
    if (!std::exchange(complaint_, {}).empty()) warn(fmt::format("connected to the broker at {}", address()));
    deliver({Kind::kUp});
  }

  void on_message(const mosquitto_message& message) {
    for (const Subscription& subscription : kSubscriptions) {
      // A retained state may be of any age. Only the connection topic is meant to be retained.
      if (message.topic != topic_root_ + std::string(subscription.topic) || message.payloadlen == 0 ||
          (message.retain && subscription.kind != Kind::kConnection)) {
        continue;
      }
      const std::size_t bytes = std::min(static_cast<std::size_t>(message.payloadlen), kMaxMessageBytes + 1);
      deliver({subscription.kind, {static_cast<const char*>(message.payload), bytes}});
    }
  }

  void deliver(Event event) {
    const std::lock_guard lock(mutex_);
    if (event.payload.empty()) {
      accepting_ = event.kind == Kind::kUp;
      outbox_.clear();
    } else if (inbox_bytes_ > kMostQueuedBytes) {
      return;
    }
    inbox_bytes_ += sizeof event + event.payload.size();
    inbox_.push_back(std::move(event));
    if (host_ != nullptr) host_->wake();
  }

  std::vector<Publication> take_outbox() {
    const std::lock_guard lock(mutex_);
    return std::exchange(outbox_, {});
  }

  /// Returns what `socket` is ready for. The bell ends the wait too.
  short wait(pollfd socket, std::chrono::milliseconds limit) {
    std::array<pollfd, 2> both{socket, {bell_.get(), POLLIN, 0}};
    ::poll(both.data(), both.size(), static_cast<int>(limit.count()));
    eventfd_t rings = 0;
    if (both[1].revents != 0) ::eventfd_read(bell_.get(), &rings);
    return both[0].revents;
  }

  /// The first is the cause, and the rest are its consequences.
  void note_failure(std::string_view text) {
    if (failure_.empty()) failure_ = text;
  }
  void check(int result) {
    if (result != MOSQ_ERR_SUCCESS) note_failure(mosquitto_strerror(result));
    if (!failure_.empty()) fail(failure_);
  }
  [[noreturn]] void fail(std::string_view cause) const {
    if (cause.ends_with('.')) cause.remove_suffix(1);
    throw LinkError(fmt::format("no connection to the broker at {}: {}", address(), cause));
  }
  [[nodiscard]] std::string address() const { return fmt::format("{}:{}", config_.host, config_.port); }

  void warn(std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (host_ != nullptr) host_->warn(text);
  }
  bool is_stopped() {
    const std::lock_guard lock(mutex_);
    return host_ == nullptr;
  }

  MqttConfig config_;
  std::string topic_root_;
  std::string password_;
  FileDescriptor bell_;
  bool up_ = false;
  std::string failure_;
  std::string complaint_;  ///< The last one logged, so that a broker that stays away is mentioned once.

  std::mutex mutex_;  ///< For all that follows.
  Host* host_;        ///< Null once stopped.
  bool accepting_ = false;
  std::vector<Publication> outbox_;
  std::vector<Event> inbox_;
  std::size_t inbox_bytes_ = 0;
};

Broker::Broker(const MqttConfig& config, const std::string& topic_root, Host& host)
    : client_(std::make_shared<Client>(config, topic_root, host)) {
  std::packaged_task<void()> task([client = client_] { client->run(); });
  ended_ = task.get_future();
  thread_ = std::thread(std::move(task));
}

Broker::~Broker() {
  client_->stop();
  // Looking up a name or connecting cannot be interrupted, and may take minutes. The thread then ends by itself.
  if (!ended_.valid() || ended_.wait_for(2s) == std::future_status::ready) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void Broker::publish(Publication publication) { client_->publish(std::move(publication)); }

std::vector<Broker::Event> Broker::take_events() {
  if (ended_.wait_for(0s) == std::future_status::ready) ended_.get();  // Only an exception ends it early.
  return client_->take_events();
}
}  // namespace hakofleet::vda5050
