#pragma once
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <functional>
#include <random>
#include <thread>
#include <utility>

#include "hako/asset.hpp"
#include "hako/inspector.hpp"
#include "hako/master.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"

namespace hako::test {
using namespace support;
using testing::HasSubstr;

inline constexpr Capacities kSmall{
    .assets = 80, .channels = 64, .watches = 128, .receive_events = 8, .log_entries = 16, .pdu_mebibytes = 32};

/// A forked process, which ends with its owner. Fork before starting threads, a Master's included: the child would
/// inherit their locks.
class Child {
 public:
  explicit Child(const std::function<int()>& body) : pid_((std::fflush(nullptr), fork())) {
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      _exit(body());
    } catch (const std::exception& error) {
      fprintf(stderr, "child: %s\n", error.what());
      _exit(99);
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  void kill() {
    send(SIGKILL);
    wait();
  }
  void stop() {
    send(SIGSTOP);
    if (pid_ > 0 && waitpid(pid_, &status_, WUNTRACED) > 0 && !WIFSTOPPED(status_)) pid_ = 0;
  }
  void resume() const { send(SIGCONT); }
  void send(int signal) const {
    if (pid_ > 0) ::kill(pid_, signal);
  }
  [[nodiscard]] bool running() {
    if (pid_ > 0 && waitpid(pid_, &status_, WNOHANG) > 0) pid_ = 0;
    return pid_ > 0;
  }
  /// The exit code, or minus the signal.
  int wait() {
    if (pid_ > 0) waitpid(std::exchange(pid_, 0), &status_, 0);
    return WIFEXITED(status_) ? WEXITSTATUS(status_) : -WTERMSIG(status_);
  }

 private:
  pid_t pid_;
  int status_ = 0;
};

/// A zeroed T that children share.
template <typename T>
std::shared_ptr<T> make_shared_with_children() {
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {new (memory) T{}, [](T* value) { munmap(value, sizeof(T)); }};
}

/// How much a stress test does: `quick`, unless the environment variable asks for more.
inline std::uint64_t effort(const char* variable, std::uint64_t quick) {
  const char* asked = std::getenv(variable);
  return asked != nullptr ? std::stoull(asked) : quick;
}

/// Overwrites `length` bytes at `offset`, and leaves the rest of the file alone.
inline void scribble(const std::filesystem::path& path, std::size_t offset, std::size_t length, std::mt19937& random) {
  std::string bytes(length, 0);
  // Small numbers make plausible links and counts, which reach further than wild ones.
  const bool plausible = random() % 2 == 0;
  for (std::size_t at = 0; at < length; ++at) {
    bytes[at] = static_cast<char>(plausible ? ((offset + at) % 4 == 0 ? random() % 6 : 0) : random());
  }
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(static_cast<std::streamoff>(offset))
      << bytes;
}

/// Overwrites a few random stretches of a kSmall region's tables and first channels, but not its headers.
inline void scribble_over_region(const std::filesystem::path& dir, std::mt19937& random) {
  constexpr std::size_t kHeaderBytes = 128;
  for (const char* name : {"hako-master.shm", "hako-pdu.shm", "hako-extension.shm"}) {
    std::error_code missing;  // The master may be in the middle of replacing it.
    const std::size_t end = std::min<std::size_t>(std::filesystem::file_size(dir / name, missing), 80'000);
    if (missing || end <= kHeaderBytes) continue;
    for (int stretch = 0; stretch < 3; ++stretch) {
      const std::size_t offset =
          kHeaderBytes + random() % (std::min(end, std::size_t{512} << random() % 9) - kHeaderBytes);
      scribble(dir / name, offset, std::min(end - offset, std::size_t{1} << random() % 16), random);
    }
  }
}

/// Waits for work, and lets the handshake's events pass.
inline Wake next_work(Asset& asset, Micros due) {
  for (;;) {
    const Wake wake = asset.wait_until(due, kPatience);
    if (wake != Wake::kStart && wake != Wake::kStop) return wake;
  }
}

inline bool put(Channel& channel, std::int64_t value) { return channel.write(std::as_bytes(std::span(&value, 1))); }

inline std::int64_t get(Channel& channel) {
  std::int64_t value = 0;
  channel.read(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// Values whose length and every word follow from their number, so that any mixture of two shows.
class Pattern {
 public:
  explicit Pattern(std::size_t max_bytes) : words_(max_bytes / 8) {}

  std::span<const std::byte> make(std::uint64_t number) {
    const std::size_t count = length(number);
    std::uint64_t* words = words_.data();
    for (std::size_t at = 0; at < count; ++at) words[at] = number;
    return std::as_bytes(std::span(words, count));
  }
  /// The value's number, or nothing if it is torn.
  [[nodiscard]] std::optional<std::uint64_t> check(std::span<const std::byte> value) const {
    std::uint64_t number = 0;
    if (value.empty()) return number;
    std::memcpy(&number, value.data(), 8);
    const bool whole =
        value.size() == length(number) * 8 && std::memcmp(value.data(), value.data() + 8, value.size() - 8) == 0;
    return whole ? std::optional(number) : std::nullopt;
  }
  std::optional<std::uint64_t> read(Channel& channel) {
    const auto buffer = std::as_writable_bytes(std::span(words_));
    return check(buffer.first(channel.read(buffer).size));
  }

 private:
  [[nodiscard]] std::size_t length(std::uint64_t number) const { return 1 + number * 7919 % words_.size(); }
  std::vector<std::uint64_t> words_;
};

/// Matches a function that throws an Error with this code and these words.
template <typename... Words>
auto Refuses(Errc code, Words... words) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code), testing::Property(&Error::what, HasSubstr(words))...));
}

class RegionTest : public testing::Test {
 protected:
  [[nodiscard]] MasterOptions master_options(Clock clock = Clock::kVirtual) const {
    return {.run_dir = dir, .capacities = kSmall, .clock = clock};
  }
  [[nodiscard]] AssetOptions named(const std::string& name, Timing timing = Timing::kEvents) const {
    return {.name = name, .run_dir = dir, .patience = kPatience, .timing = timing};
  }
  /// The body of a Child that is the master.
  static std::function<int()> serve(const MasterOptions& options) {
    return [options]() -> int {
      const Master master(options);
      for (;;) pause();
    };
  }
  /// The asset of this name, a live one if there is one. All defaults if there is none.
  [[nodiscard]] AssetInfo asset_info(std::string_view name) const {
    AssetInfo found;
    for (const AssetInfo& asset : Inspector(dir).assets()) {
      if (asset.name == name && !found.alive) found = asset;
    }
    return found;
  }

  ScratchDirectory temp;
  std::filesystem::path dir = temp.path() / "run";
};

}  // namespace hako::test
