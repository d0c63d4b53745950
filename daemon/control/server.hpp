#pragma once
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "agents/posix.hpp"

namespace hakofleet::control {
/// What a Server asks. Every member runs on the server's thread, and none may throw.
class Responder {
 public:
  /// How many bytes follow `request`. Zero for one that is malformed, which answer() then says.
  [[nodiscard]] virtual std::size_t attachment_bytes(std::string_view request) = 0;
  [[nodiscard]] virtual std::string answer(std::string_view request, std::string_view attachment, uid_t user) = 0;
  [[nodiscard]] virtual std::string error(std::string_view kind, std::string_view message) = 0;

 protected:
  ~Responder() = default;
};

struct ServerOptions {
  std::size_t max_clients = 64;  ///< One more drops the oldest, so that stalled clients cannot lock an operator out.
  std::chrono::milliseconds client_timeout{10'000};  ///< To send a request, and again to read the reply.
  std::chrono::milliseconds tick_period{200};
  std::function<void()> on_tick;
};

/// Serves a listening socket from a thread of its own, one request at a time. A stalled client holds up nobody.
class Server {
 public:
  Server(FileDescriptor listener, Responder& responder, ServerOptions options);
  ~Server();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};
}  // namespace hakofleet::control
