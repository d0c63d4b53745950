#include "tools/viewer/live/http_server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>  // Asio 1.74 needs it, and does not include it.

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "ktpg/model/error.hpp"

namespace hakofleet::viewer {
namespace {
namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::size_t kMaxConnections = 256;
constexpr auto kPatience = 15s;  ///< For a whole request, and again for taking the reply.
/// Other programs on localhost leave cookies, which browsers send to every port.
constexpr std::uint32_t kMaxHeaderBytes = 65'536;

struct Site {
  const HttpOptions& options;
  const HttpHandlers& handlers;
  std::size_t connections = 0;
};

/// A page from elsewhere can point its own name at this machine, and would then be allowed to read the replies. It
/// cannot do that with an address. The port is free, so that tunnels work.
bool is_our_host(std::string_view host, const HttpOptions& options) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && host.find_first_not_of("0123456789", colon + 1) == std::string_view::npos) {
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto is_host = [&](std::string_view name) { return boost::beast::iequals(name, host); };
  error_code not_an_address;
  asio::ip::make_address(std::string(host), not_an_address);
  return !not_an_address || is_host("localhost") || std::ranges::any_of(options.hosts, is_host);
}

std::string_view parse_bearer_token(std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  if (!boost::beast::iequals(authorization.substr(0, kScheme.size()), kScheme)) return {};
  return authorization.substr(std::min(authorization.find_first_not_of(' ', kScheme.size()), authorization.size()));
}

Reply answer(const http::request<http::empty_body>& request, const Site& site) {
  if (request.count(http::field::host) != 1 || !is_our_host(request[http::field::host], site.options)) {
    return {.status = 403, .body = "this host name is not allowed; start the viewer with --allow-host NAME\n"};
  }
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    return {.status = 405, .body = "the viewer is read-only\n"};
  }
  try {
    return site.handlers.on_request({.path = request.target().substr(0, request.target().find('?')),
                                     .bearer_token = parse_bearer_token(request[http::field::authorization])});
  } catch (const std::exception& error) {
    return {.status = 500, .body = std::string(error.what()) + '\n'};
  }
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Site& site)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), site_(site) {
    ++site_.connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { --site_.connections; }

  void read() {
    parser_.emplace().header_limit(kMaxHeaderBytes);
    restart_deadline();
    http::async_read_header(socket_, buffer_, *parser_, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) return self->write(answer(self->parser_->get(), self->site_), self->parser_->is_done());
      if (error != http::error::end_of_stream) self->write({.status = 400, .body = error.message() + '\n'}, false);
    });
  }

 private:
  void write(Reply reply, bool may_go_on) {
    response_ = {};
    response_.result(reply.status);
    response_.keep_alive(may_go_on && parser_->keep_alive());
    response_.set(http::field::content_type, reply.type);
    response_.set(http::field::cache_control, "no-store");
    response_.set(http::field::allow, "GET, HEAD");
    if (response_.result() == http::status::unauthorized) response_.set(http::field::www_authenticate, "Bearer");
    response_.set("Referrer-Policy", "no-referrer");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("Cross-Origin-Resource-Policy", "same-origin");
    response_.content_length(reply.body.size());
    if (parser_->get().method() != http::verb::head) response_.body() = std::move(reply.body);
    restart_deadline();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error && self->response_.keep_alive()) self->read();
    });
  }

  void restart_deadline() {
    deadline_.expires_after(kPatience);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->socket_.close(error);
    });
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  Site& site_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::string_body> response_;
};

void accept_forever(tcp::acceptor& acceptor, asio::steady_timer& pause, Site& site) {
  acceptor.async_accept([&](error_code error, tcp::socket socket) {
    if (!error && site.connections < kMaxConnections) std::make_shared<Connection>(std::move(socket), site)->read();
    // Out of descriptors, accept fails at once and would spin.
    pause.expires_after(error ? 100ms : 0ms);
    pause.async_wait([&](error_code) { accept_forever(acceptor, pause, site); });
  });
}

void schedule_tick(asio::steady_timer& timer, const HttpHandlers& handlers) {
  timer.expires_after(1s);
  timer.async_wait([&](error_code) {
    handlers.on_tick();
    schedule_tick(timer, handlers);
  });
}
}  // namespace

void serve_http(const HttpOptions& options, const HttpHandlers& handlers) {
  error_code error;
  const auto address = asio::ip::make_address(options.address == "localhost" ? "127.0.0.1" : options.address, error);
  if (error) throw ktpg::InputError(fmt::format("--listen: '{}' is not an IP address", options.address));

  Site site{options, handlers};  // Outlives the connections, which `context` owns.
  asio::io_context context(1);
  tcp::acceptor acceptor(context);
  try {
    acceptor = tcp::acceptor(context, {address, options.port});
  } catch (const boost::system::system_error& failure) {
    throw std::runtime_error(fmt::format("cannot listen on {} port {}: {}; choose another with --listen or --port",
                                         options.address, options.port, failure.code().message()));
  }
  asio::signal_set signals(context, SIGINT, SIGTERM);
  signals.async_wait([&](error_code, int) { context.stop(); });
  asio::steady_timer pause(context);
  accept_forever(acceptor, pause, site);
  asio::steady_timer tick_timer(context);
  schedule_tick(tick_timer, handlers);
  const std::string host = address.is_v6() ? '[' + address.to_string() + ']' : address.to_string();
  handlers.on_listening(fmt::format("http://{}:{}/", host, acceptor.local_endpoint().port()), address.is_loopback());
  context.run();
}
}  // namespace hakofleet::viewer
