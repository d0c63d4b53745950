#pragma once
#include <cstring>
#include <map>
#include <memory>
#include <string>

#include "host.hpp"

namespace hako::bench {

/// One end of a two-way connection between two processes. The first eight bytes of a message count the round trips.
class Link {
 public:
  virtual ~Link() = default;
  virtual void send(std::span<const std::byte> message) = 0;
  /// Returns when message number `sequence` is in `message`.
  virtual void receive(std::span<std::byte> message, std::uint64_t sequence) = 0;
};

inline std::uint64_t sequence_of(const void* message) {
  std::uint64_t sequence = 0;
  std::memcpy(&sequence, message, sizeof sequence);
  return sequence;
}

/// Every contender's polling loop calls this between its looks.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

/// Contenders of one family and size are measured together.
struct Contender {
  std::string family;
  std::string who;
  std::size_t bytes;
  /// Called once in each process: side 0 asks, and side 1 echoes.
  std::function<std::unique_ptr<Link>(int side)> connect;

  [[nodiscard]] std::string name() const { return family + '/' + who + '/' + std::to_string(bytes); }
};

struct Measurement {
  Latency latency;
  double line_ns;  ///< The round trip of one bare cache line at the time.
};

/// Times round trips between this process and one that it forks, each on a core of its own.
///
/// On some hosts the distance between two cores changes during a run. So the contenders take turns in short blocks, a
/// bare cache line is timed between the blocks, and only blocks during which it had its usual speed count.
class Rig {
 public:
  explicit Rig(std::vector<Contender> contenders);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  [[nodiscard]] std::span<const Contender> contenders() const { return std::span(contenders_).subspan(1); }
  /// Measures the contender along with its family, or returns what that gave before.
  const Measurement& measure(const Contender& contender);
  /// Makes round trips with this contender alone.
  void run(const Contender& contender, std::size_t trips);

 private:
  struct End;
  struct Order;
  End& end(std::size_t index, int side);
  void echo(int orders);
  std::vector<std::int64_t> time_block(std::size_t index, std::size_t trips);
  void measure_together(const std::vector<std::size_t>& members);

  std::vector<Contender> contenders_;  ///< The first is the bare line.
  std::vector<End> ends_;
  std::map<std::string, Measurement> measured_;
  int orders_ = -1;
  pid_t echo_ = 0;
};

}  // namespace hako::bench
