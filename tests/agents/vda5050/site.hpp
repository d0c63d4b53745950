#pragma once
#include <arpa/inet.h>

#include "daemon/harness.hpp"

// The programs of others that the tests run: Mosquitto on loopback, and vda-5050-lib's robots.
namespace hakofleet::test {
/// A free port on loopback. While this is bound without listening, the kernel gives it to nobody who does not ask for
/// it by number, so it stays ours while the broker restarts.
class Port {
 public:
  Port() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int yes = 1;
    socklen_t size = sizeof address_;
    if (::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        ::bind(socket_.get(), address(), size) != 0 || ::getsockname(socket_.get(), address(), &size) != 0) {
      throw_errno("cannot reserve a port");
    }
  }

  [[nodiscard]] int number() const { return ntohs(address_.sin_port); }
  [[nodiscard]] bool has_listener() {
    const FileDescriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return ::connect(probe.get(), address(), sizeof address_) == 0;
  }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  FileDescriptor socket_;
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

inline Launch installed(const Words& command) {
  const char* path = std::getenv("PATH");
  return {.arguments =
              Words{"/usr/bin/env", fmt::format("PATH={}:/usr/sbin", path != nullptr ? path : "/usr/bin")} + command};
}

inline void run_installed(const Words& command) {
  const std::optional<Ending> ending = Child(installed(command)).wait(kPatience);
  if (!ending || ending->code != 0 || ending->signal != 0) throw std::runtime_error(command[0] + " failed");
}

class Mosquitto {
 public:
  /// `more` follows the settings of the open listener.
  explicit Mosquitto(const Workspace& workspace, std::string_view more = "")
      // Started by root, it would otherwise become a user who cannot read the workspace.
      : file_(workspace.write("mosquitto.conf",
                              fmt::format("user {}\nlog_dest none\nper_listener_settings true\n"
                                          "set_tcp_nodelay true\nlistener {} 127.0.0.1\n"
                                          "allow_anonymous true\n{}",
                                          ::geteuid() == 0 ? "root" : "nobody", port_.number(), more))) {
    start();
  }

  void start() {
    child_.emplace(installed({"mosquitto", "-c", file_}));
    if (!eventually([&] { return port_.has_listener() || child_->wait(); }) || child_->wait()) {
      throw std::runtime_error("mosquitto did not start; './dev test' installs it");
    }
  }
  void kill() {
    child_->signal(SIGKILL);
    child_->wait(kPatience);
  }
  [[nodiscard]] std::string url() const { return fmt::format("mqtt://127.0.0.1:{}", port_.number()); }

 private:
  Port port_;
  std::string file_;
  std::optional<Child> child_;
};

/// fleet.js, which lists the requests.
class VirtualRobots {
 public:
  VirtualRobots() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("socketpair");
    socket_ = FileDescriptor(ends[0]);
    const FileDescriptor theirs(ends[1]);
    Launch launch = installed({"node", HAKOFLEET_SOURCE_DIR "/tests/agents/vda5050/fleet.js", std::to_string(ends[1])});
    launch.descriptors = {ends[1]};
    child_.emplace(launch);
  }

  json call(const std::string& request, json fields = json::object()) {
    fields["request"] = request;
    const std::string line = fields.dump() + '\n';
    ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
    std::string reply;
    for (std::array<char, 4096> buffer{}; !reply.ends_with('\n');) {
      const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
      if (count <= 0) throw std::runtime_error("the virtual robots are gone; './dev test' installs what they need");
      reply.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return json::parse(reply);
  }

 private:
  FileDescriptor socket_;
  std::optional<Child> child_;
};
}  // namespace hakofleet::test
