#include "daemon/control/protocol.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace hakofleet::control {
SocketAddress::SocketAddress(const std::filesystem::path& run_dir) {
  std::string path = socket_in(run_dir).string();
  if (path.size() >= sizeof address_.sun_path) {
    directory_ = FileDescriptor(::open(run_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory_) throw_errno("cannot open '" + run_dir.string() + "'");
    path = socket_in("/proc/self/fd/" + std::to_string(directory_.get())).string();
  }
  address_.sun_family = AF_UNIX;
  path.copy(address_.sun_path, path.size());
}

FileDescriptor listen_in(const std::filesystem::path& run_dir) {
  const std::filesystem::path path = socket_in(run_dir);
  const SocketAddress address(run_dir);
  FileDescriptor listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ::unlink(path.c_str());
  // Nobody can connect before listen(), so the mode is right before it matters.
  if (::bind(listener.get(), address.get(), SocketAddress::size()) != 0 || ::chmod(path.c_str(), 0660) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    throw_errno("cannot listen on '" + path.string() + "'");
  }
  return listener;
}
}  // namespace hakofleet::control
