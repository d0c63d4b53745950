#pragma once
#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "agents/posix.hpp"

// The control socket carries one request and one reply for each connection. Each is a JSON object on one line; a
// request with a member "bytes" is followed by that many, which are a plan file. See docs/control-socket.md.
namespace hakofleet::control {
inline constexpr std::size_t kMaxRequestBytes = 65'536;
inline constexpr std::size_t kMaxAttachmentBytes = 256'000'000;

// The kinds of error.
inline constexpr std::string_view kRefused = "refused";    ///< The fleet cannot do that.
inline constexpr std::string_view kProtocol = "protocol";  ///< Malformed, oversized or stalled.
inline constexpr std::string_view kStorage = "storage";    ///< The journal cannot be written or read.
inline constexpr std::string_view kInternal = "internal";

[[nodiscard]] inline std::filesystem::path socket_in(const std::filesystem::path& run_dir) {
  return run_dir / "control.sock";
}

/// The address of that socket, however long the directory's name is.
class SocketAddress {
 public:
  /// Throws std::system_error if the directory cannot be opened.
  explicit SocketAddress(const std::filesystem::path& run_dir);
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] static socklen_t size() { return sizeof(sockaddr_un); }

 private:
  FileDescriptor directory_;
  sockaddr_un address_{};
};

/// A listening socket that only our user and the run directory's group may use. Replaces a leftover one.
[[nodiscard]] FileDescriptor listen_in(const std::filesystem::path& run_dir);
}  // namespace hakofleet::control
