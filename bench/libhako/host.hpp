#pragma once
// Processes, cores, clocks and scratch space for the measurements.
#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace hako::bench {

inline std::int64_t now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

/// Forks a process that runs `body` and is terminated when this thread ends. If it throws, the parent is terminated
/// too, because it may be spinning for an answer.
pid_t spawn(const std::function<void()>& body);

/// Zeroed memory that later children share, and that is never given back.
std::byte* shared_bytes(std::size_t size);

/// Pins the calling thread to the first (0) or second (1) core that it may use, for as long as this lives.
class Pinned {
 public:
  explicit Pinned(int which);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

 private:
  cpu_set_t before_{};
};

struct Latency {
  double p50_ns = 0;
  double p99_ns = 0;
};
Latency summarize(std::vector<std::int64_t> samples_ns);

/// A temporary directory with the running regions that the links use. A process of its own serves them, and removes
/// everything however this one ends.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent = "/dev/shm");
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Each has room for 1,024 assets. There are two because waits spin only while assets do not outnumber cores.
  [[nodiscard]] std::filesystem::path region(bool spinning) const { return path_ / (spinning ? "spin" : "sleep"); }

 private:
  std::filesystem::path path_;
  pid_t server_;
};

}  // namespace hako::bench
