#include "daemon/control/server.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <thread>

#include "daemon/control/protocol.hpp"

namespace hakofleet::control {
namespace asio = boost::asio;
using Unix = asio::local::stream_protocol;
using boost::system::error_code;

class Server::Impl {
 public:
  Impl(FileDescriptor listener, Responder& responder, ServerOptions options)
      : responder_(responder), options_(std::move(options)), acceptor_(io_, Unix(), listener.release()), ticker_(io_) {
    accept();
    tick();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Impl() {
    io_.stop();
    thread_.join();
  }

 private:
  struct Session {
    explicit Session(Unix::socket connected) : socket(std::move(connected)), deadline(socket.get_executor()) {}
    Unix::socket socket;
    asio::steady_timer deadline;
    std::string bytes;  ///< The request, and then the reply.
    std::size_t attachment = 0;
    bool replying = false;
  };
  using Client = std::shared_ptr<Session>;

  void tick() {
    if (options_.on_tick) options_.on_tick();
    if (std::exchange(accept_failed_, false)) accept();
    ticker_.expires_after(options_.tick_period);
    ticker_.async_wait([this](error_code) { tick(); });
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, Unix::socket socket) {
      // Most likely we are out of descriptors. Trying again at once would spin.
      accept_failed_ = error.failed();
      if (accept_failed_) return;
      if (clients_.size() >= options_.max_clients) {
        drop(clients_.front(),
             fmt::format("more than {} clients are connected, and this one was the slowest", options_.max_clients));
      }
      read_request(clients_.emplace_back(std::make_shared<Session>(std::move(socket))));
      accept();
    });
  }

  void start_clock(const Client& client) {
    client->deadline.expires_after(options_.client_timeout);
    client->deadline.async_wait([this, client](error_code) {
      if (client->socket.is_open() && client->deadline.expiry() <= std::chrono::steady_clock::now()) {
        drop(client,
             fmt::format("no whole request came within {} ms; end it with a newline", options_.client_timeout.count()));
      }
    });
  }

  void read_request(const Client& client) {
    start_clock(client);
    const auto on_line = [this, client](error_code error, std::size_t length) {
      if (!client->socket.is_open()) return;
      if (error == asio::error::not_found) {
        return drop(client, fmt::format("the request is longer than the limit of {} bytes", kMaxRequestBytes));
      }
      if (error) return drop(client, "the request was cut short; end it with a newline");
      read_attachment(client, length);
    };
    asio::async_read_until(client->socket, asio::dynamic_buffer(client->bytes, kMaxRequestBytes), '\n', on_line);
  }

  void read_attachment(const Client& client, std::size_t head) {
    const std::size_t size = responder_.attachment_bytes(std::string_view(client->bytes).substr(0, head));
    if (size > kMaxAttachmentBytes) {
      return drop(client, fmt::format("the plan is larger than the limit of {} MB", kMaxAttachmentBytes / 1'000'000));
    }
    std::size_t promised = size;
    for (const Client& other : clients_) promised += other->attachment;
    if (promised > 2 * kMaxAttachmentBytes) return drop(client, "other large plans are being sent; try again");
    client->attachment = size;

    const std::size_t missing = head + size - std::min(head + size, client->bytes.size());
    if (missing == 0) return reply(client, head);
    asio::async_read(client->socket, asio::dynamic_buffer(client->bytes), asio::transfer_exactly(missing),
                     [this, client, head](error_code error, std::size_t) {
                       if (!client->socket.is_open()) return;
                       error ? drop(client, "the plan was cut short") : reply(client, head);
                     });
  }

  void reply(const Client& client, std::size_t head) {
    ucred peer{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    ::getsockopt(client->socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    const std::string request = std::move(client->bytes);
    const std::string_view view = request;
    client->bytes = responder_.answer(view.substr(0, head), view.substr(head, client->attachment), peer.uid);
    client->attachment = 0;
    client->replying = true;
    start_clock(client);
    asio::async_write(client->socket, asio::buffer(client->bytes),
                      [this, client](error_code, std::size_t) { close(client); });
  }

  /// Nothing has been sent yet, so the short message fits the socket's buffer.
  void drop(const Client& client, std::string_view cause) {
    if (!client->replying) {
      const std::string message = responder_.error(kProtocol, cause);
      ::send(client->socket.native_handle(), message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    close(client);
  }

  void close(const Client& client) {
    error_code ignored;
    client->socket.close(ignored);
    client->deadline.cancel();
    clients_.remove(client);
  }

  Responder& responder_;
  ServerOptions options_;
  asio::io_context io_{1};
  Unix::acceptor acceptor_;
  asio::steady_timer ticker_;
  std::list<Client> clients_;  ///< Oldest first.
  bool accept_failed_ = false;
  std::thread thread_;
};

Server::Server(FileDescriptor listener, Responder& responder, ServerOptions options)
    : impl_(std::make_unique<Impl>(std::move(listener), responder, std::move(options))) {}
Server::~Server() = default;
}  // namespace hakofleet::control
