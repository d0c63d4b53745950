#include "host.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "hako/client.hpp"
#include "hako/master.hpp"

namespace hako::bench {
namespace {

[[noreturn]] void fail(const std::string& action) { throw std::system_error(errno, std::generic_category(), action); }

void serve_until_signalled(const Scratch& scratch) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int ending : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&endings, ending);
  sigprocmask(SIG_BLOCK, &endings, nullptr);
  {
    Master spinning({.run_dir = scratch.region(true), .clock = Clock::kWall});
    Master sleeping({.run_dir = scratch.region(false), .clock = Clock::kWall});
    spinning.command(Command::kStart);
    sleeping.command(Command::kStart);
    int ending = 0;
    sigwait(&endings, &ending);
  }
  std::filesystem::remove_all(scratch.path());
}

}  // namespace

pid_t spawn(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    if (getppid() == parent) body();
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    if (getppid() == parent) kill(parent, SIGTERM);
  }
  _exit(0);
}

std::byte* shared_bytes(std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot map shared memory");
  return static_cast<std::byte*>(memory);
}

Pinned::Pinned(int which) {
  sched_getaffinity(0, sizeof before_, &before_);
  if (CPU_COUNT(&before_) < 2) throw std::runtime_error("measuring a round trip needs two cores, and there is one");
  std::size_t core = 0;
  while (!CPU_ISSET(core, &before_) || which-- > 0) ++core;
  cpu_set_t chosen{};
  CPU_SET(core, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
}

Pinned::~Pinned() { sched_setaffinity(0, sizeof before_, &before_); }

Latency summarize(std::vector<std::int64_t> samples_ns) {
  if (samples_ns.empty()) throw std::runtime_error("the host was too unsteady to measure; try again when it is idle");
  std::ranges::sort(samples_ns);
  return {static_cast<double>(samples_ns[samples_ns.size() / 2]),
          static_cast<double>(samples_ns[samples_ns.size() * 99 / 100])};
}

Scratch::Scratch(const std::filesystem::path& parent) {
  std::string name = parent / "hako-bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(fmt::format("cannot create a directory in '{}'", parent.string()));
  path_ = name;
  server_ = spawn([this] { serve_until_signalled(*this); });
  for (const bool spinning : {true, false}) {
    const Client client(region(spinning), std::chrono::seconds(10));
    while (client.state() != State::kRunning) usleep(1000);
  }
}

Scratch::~Scratch() {
  kill(server_, SIGTERM);
  waitpid(server_, nullptr, 0);
}

}  // namespace hako::bench
