#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hakofleet::viewer {
struct Request {
  std::string_view path;
  std::string_view bearer_token;  ///< From the Authorization header. Empty if there is none.
};

struct Reply {
  unsigned status = 200;
  std::string_view type = "text/plain; charset=utf-8";
  std::string body;
};

struct HttpOptions {
  std::string address = "127.0.0.1";
  std::uint16_t port = 8642;  ///< Zero takes any free one.
  /// Names that the Host header may carry, besides "localhost" and IP addresses.
  std::vector<std::string> hosts;
};

struct HttpHandlers {
  std::function<void(const std::string& url, bool is_loopback)> on_listening;  ///< Called once the port is open.
  std::function<Reply(const Request&)> on_request;                             ///< For GET and HEAD.
  std::function<void()> on_tick;                                               ///< Called once a second.
};

/// Calls `handlers` on this thread until SIGINT or SIGTERM. Throws ktpg::InputError for a bad address, and
/// std::runtime_error if it cannot listen.
void serve_http(const HttpOptions& options, const HttpHandlers& handlers);
}  // namespace hakofleet::viewer
