#pragma once
#include <functional>
#include <thread>
#include <vector>

#include "agents/posix.hpp"

namespace hakofleet {
/// The agent sleeps on a futex, which cannot wait for descriptors as well. This thread does that for it.
class DescriptorWatch {
 public:
  explicit DescriptorWatch(std::function<void()> on_readable);
  DescriptorWatch(const DescriptorWatch&) = delete;
  DescriptorWatch& operator=(const DescriptorWatch&) = delete;
  ~DescriptorWatch();

  void add(int descriptor);
  /// A descriptor is announced once, and then not until this is called. Forgets those that were closed.
  void rearm();

 private:
  bool arm(int operation, int descriptor);

  FileDescriptor epoll_;
  FileDescriptor stop_;
  std::vector<int> descriptors_;
  std::thread thread_;
};
}  // namespace hakofleet
