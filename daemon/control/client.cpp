#include "daemon/control/client.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <poll.h>
#include <sys/stat.h>

#include <random>

#include "daemon/control/json.hpp"
#include "daemon/control/protocol.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet::control {
namespace {
using Clock = std::chrono::steady_clock;
constexpr int kPauseMs = 10;

[[noreturn]] void throw_forbidden(const std::filesystem::path& run_dir) {
  struct stat status {};
  const bool known = ::stat(socket_in(run_dir).c_str(), &status) == 0 || ::stat(run_dir.c_str(), &status) == 0;
  const group* const owners = known ? ::getgrgid(status.st_gid) : nullptr;
  throw std::runtime_error(fmt::format("permission denied for '{}'; only members of the group {}may use the fleet",
                                       socket_in(run_dir).string(),
                                       owners != nullptr ? fmt::format("'{}' ", owners->gr_name) : "that owns it "));
}

/// Closed if nobody listens.
FileDescriptor try_connect(const std::filesystem::path& run_dir) {
  try {
    const SocketAddress address(run_dir);
    FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(socket.get(), address.get(), SocketAddress::size()) == 0) return socket;
    throw_errno("cannot connect to '" + socket_in(run_dir).string() + "'");
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code == EACCES) throw_forbidden(run_dir);
    if (code != ENOENT && code != ECONNREFUSED && code != EAGAIN) throw;
    return {};
  }
}

/// The reply, or nothing if the connection ended without one. Reads while it sends, as a refusal may come early.
std::optional<std::string> converse(int socket, std::string_view head, std::string_view attachment,
                                    const std::function<void()>& waited) {
  std::string reply;
  std::vector<char> buffer(65'536);
  while (!reply.ends_with('\n')) {
    std::string_view& unsent = head.empty() ? attachment : head;
    pollfd wanted{socket, static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT), 0};
    if (::poll(&wanted, 1, kPauseMs) <= 0) {
      waited();
    } else if (wanted.revents != POLLOUT) {
      const ssize_t count = ::read(socket, buffer.data(), buffer.size());
      if (count <= 0) return std::nullopt;
      reply.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (const ssize_t count = ::send(socket, unsent.data(), unsent.size(), MSG_NOSIGNAL); count > 0) {
      unsent.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  return reply;
}

nlohmann::json unless_error(nlohmann::json reply) {
  if (!reply.contains("error")) return reply;
  const std::string message = reply["error"].at("message");
  if (reply["error"].at("kind") == kRefused) throw ktpg::InputError(message);
  throw std::runtime_error(message);
}
}  // namespace

nlohmann::json Client::call(nlohmann::json request, std::string_view attachment) const {
  std::random_device random;
  if (!request.contains("id")) request["id"] = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
  if (!attachment.empty()) request["bytes"] = attachment.size();
  const std::string head = to_line(request);

  const Clock::time_point began = Clock::now();
  bool reached = false;
  const auto waited = [&] {
    if (options_.while_waiting) options_.while_waiting();
    if (Clock::now() - began < (reached ? options_.timeout : options_.absence)) return;
    const std::string path = socket_in(options_.run_dir).string();
    throw Unreachable(reached ? fmt::format("the service at '{}' did not answer within {} s, so it is not known "
                                            "whether the request took effect; see 'hako-fleet status'",
                                            path, options_.timeout.count() / 1000)
                              : fmt::format("no service listens at '{}'; start hako-master, or name its run "
                                            "directory with --run-dir",
                                            path));
  };
  for (;; ::poll(nullptr, 0, kPauseMs)) {
    if (const FileDescriptor socket = try_connect(options_.run_dir)) {
      reached = true;
      if (const auto reply = converse(socket.get(), head, attachment, waited)) {
        return unless_error(nlohmann::json::parse(*reply));
      }
    }
    waited();
  }
}

std::shared_ptr<const ktpg::Layout> Client::layout() const {
  return std::make_shared<const ktpg::Layout>(layout_from_json(call({{"request", "layout"}})));
}
}  // namespace hakofleet::control
