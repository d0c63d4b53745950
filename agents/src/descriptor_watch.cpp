#include "descriptor_watch.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace hakofleet {
DescriptorWatch::DescriptorWatch(std::function<void()> on_readable)
    : epoll_(::epoll_create1(EPOLL_CLOEXEC)), stop_(::eventfd(0, EFD_CLOEXEC)) {
  if (!arm(EPOLL_CTL_ADD, stop_.get())) throw_errno("cannot watch descriptors");
  thread_ = std::thread([this, on_readable = std::move(on_readable)] {
    for (epoll_event event{};;) {
      if (::epoll_wait(epoll_.get(), &event, 1, -1) != 1) continue;
      if (event.data.fd == stop_.get()) return;
      on_readable();
    }
  });
}

DescriptorWatch::~DescriptorWatch() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

bool DescriptorWatch::arm(int operation, int descriptor) {
  epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.fd = descriptor}};
  return ::epoll_ctl(epoll_.get(), operation, descriptor, &event) == 0;
}

void DescriptorWatch::add(int descriptor) {
  if (!arm(EPOLL_CTL_ADD, descriptor) && errno != EEXIST) throw_errno("cannot watch the driver's descriptor");
  if (std::ranges::count(descriptors_, descriptor) == 0) descriptors_.push_back(descriptor);
}

void DescriptorWatch::rearm() {
  std::erase_if(descriptors_, [this](int descriptor) { return !arm(EPOLL_CTL_MOD, descriptor); });
}
}  // namespace hakofleet
