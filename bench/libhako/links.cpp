#include "links.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "hako/asset.hpp"
#include "hako_asset.h"

namespace hako::bench {
namespace {

using Counter = std::atomic<std::uint32_t>;

class LineLink : public Link {
 public:
  LineLink(std::byte* memory, int side) : word_(*reinterpret_cast<std::atomic<std::uint64_t>*>(memory)), side_(side) {}
  void send(std::span<const std::byte> message) override {
    word_.store(sequence_of(message.data()) * 2 + (side_ == 0 ? 0 : 1), std::memory_order_release);
  }
  void receive(std::span<std::byte> message, std::uint64_t sequence) override {
    while (word_.load(std::memory_order_acquire) != sequence * 2 + (side_ == 0 ? 1 : 0)) {
    }
    std::memcpy(message.data(), &sequence, sizeof sequence);
  }

 private:
  std::atomic<std::uint64_t>& word_;
  int side_;
};

/// Bare shared memory: copy, then raise a counter right behind the bytes. It is safe only in strict alternation.
template <bool kSleeps>
class FloorLink : public Link {
 public:
  static std::size_t lane_bytes(std::size_t bytes) { return (bytes / 4096 + 1) * 4096; }

  FloorLink(std::byte* memory, std::size_t bytes, int side)
      : out_(memory + (side == 0 ? 0 : lane_bytes(bytes))), in_(memory + (side == 0 ? lane_bytes(bytes) : 0)) {}

  void send(std::span<const std::byte> message) override {
    auto& counter = *reinterpret_cast<Counter*>(out_ + message.size());
    std::memcpy(out_, message.data(), message.size());
    counter.store(static_cast<std::uint32_t>(sequence_of(message.data())), std::memory_order_release);
    if (kSleeps) syscall(SYS_futex, &counter, FUTEX_WAKE, 1, nullptr, nullptr, 0);
  }
  void receive(std::span<std::byte> message, std::uint64_t sequence) override {
    auto& counter = *reinterpret_cast<Counter*>(in_ + message.size());
    const auto wanted = static_cast<std::uint32_t>(sequence);
    while (counter.load(std::memory_order_acquire) != wanted) {
      if (kSleeps) syscall(SYS_futex, &counter, FUTEX_WAIT, wanted - 1, nullptr, nullptr, 0);
      if (!kSleeps) relax();
    }
    std::memcpy(message.data(), in_, message.size());
  }

 private:
  std::byte* out_;
  std::byte* in_;
};

/// Where a contender's two channels are. Each side writes the one whose logical id is its own number.
struct Lanes {
  std::filesystem::path run_dir;
  std::string robot;
  std::size_t bytes;

  Channel open(Client& client, int side, std::uint32_t loans = 0) const {
    return client.create_channel({.robot = robot, .logical_id = side, .size = bytes, .loans = loans});
  }
};

class PollingLink : public Link {
 public:
  PollingLink(const Lanes& lanes, int side, std::uint32_t loans = 0)
      : client_(lanes.run_dir), out_(lanes.open(client_, side, loans)), in_(lanes.open(client_, 1 - side, loans)) {}
  void send(std::span<const std::byte> message) override { out_.write(message); }
  void receive(std::span<std::byte> message, std::uint64_t /*sequence*/) override {
    while (!in_.dirty()) relax();
    in_.read(message);
  }

 protected:
  Client client_;
  Channel out_;
  Channel in_;
};

class LoanLink : public PollingLink {
 public:
  LoanLink(const Lanes& lanes, int side) : PollingLink(lanes, side, 1) {}
  void send(std::span<const std::byte> message) override {
    WriteLoan loan = out_.loan().value();
    std::memcpy(loan.bytes().data(), message.data(), sizeof(std::uint64_t));
    loan.publish(message.size());
  }
  void receive(std::span<std::byte> message, std::uint64_t /*sequence*/) override {
    while (!in_.dirty()) relax();
    std::memcpy(message.data(), in_.borrow().value().bytes().data(), sizeof(std::uint64_t));
  }
};

/// The C API has no dirty flag, so the receiver polls the message, or the start of a large one.
class CLink : public Link {
 public:
  CLink(const Lanes& lanes, int side) : robot_(lanes.robot), side_(side) {
    setenv("HAKO_RUN_DIR", lanes.run_dir.c_str(), 1);
    check(hako_asset_attach_core());
    for (const int channel : {0, 1}) check(hako_asset_pdu_create(robot_.c_str(), channel, lanes.bytes));
  }
  void send(std::span<const std::byte> message) override {
    check(hako_asset_pdu_write(robot_.c_str(), side_, reinterpret_cast<const char*>(message.data()), message.size()));
  }
  void receive(std::span<std::byte> message, std::uint64_t sequence) override {
    const std::size_t polled = message.size() <= 1024 ? message.size() : sizeof sequence;
    for (read(message.first(polled)); sequence_of(message.data()) != sequence; read(message.first(polled))) relax();
    if (polled < message.size()) read(message);
  }

 private:
  static void check(int result) {
    if (result != 0) throw std::runtime_error("the C API returned " + std::to_string(result));
  }
  void read(std::span<std::byte> into) {
    check(hako_asset_pdu_read(robot_.c_str(), 1 - side_, reinterpret_cast<char*>(into.data()), into.size()));
  }

  std::string robot_;
  int side_;
};

class WaitingLink : public Link {
 public:
  WaitingLink(const Lanes& lanes, int side, std::chrono::microseconds spin)
      : asset_({.name = std::to_string(side), .run_dir = lanes.run_dir, .spin = spin}),
        out_(lanes.open(asset_, side)),
        in_(lanes.open(asset_, 1 - side)) {
    asset_.watch(in_);
  }
  void send(std::span<const std::byte> message) override { out_.write(message); }
  void receive(std::span<std::byte> message, std::uint64_t /*sequence*/) override {
    if (asset_.wait_until(kNever) != Wake::kChanged) throw std::runtime_error("the region was closed");
    in_.read(message);
  }

 private:
  Asset asset_;
  Channel out_;
  Channel in_;
};

template <bool kSleeps>
Contender floor(const std::string& family, std::size_t bytes) {
  std::byte* memory = shared_bytes(2 * FloorLink<kSleeps>::lane_bytes(bytes));
  return {family, "floor", bytes, [=](int side) { return std::make_unique<FloorLink<kSleeps>>(memory, bytes, side); }};
}

template <typename SomeLink, typename... Extra>
Contender through(const std::filesystem::path& run_dir, Contender contender, Extra... extra) {
  contender.connect = [lanes = Lanes{run_dir, contender.name(), contender.bytes}, extra...](int side) {
    return std::make_unique<SomeLink>(lanes, side, extra...);
  };
  return contender;
}

}  // namespace

Contender bare_line() {
  std::byte* memory = shared_bytes(sizeof(std::uint64_t));
  return {"line", "floor", sizeof(std::uint64_t), [=](int side) { return std::make_unique<LineLink>(memory, side); }};
}

std::vector<Contender> hako_contenders(const Scratch& scratch) {
  const std::filesystem::path run_dir = scratch.region(true);
  std::vector<Contender> all;
  for (const std::size_t bytes : kSizes) {
    all.push_back(floor<false>("roundtrip", bytes));
    all.push_back(through<PollingLink>(run_dir, {"roundtrip", "hako", bytes}));
    all.push_back(through<CLink>(run_dir, {"roundtrip", "hako_c", bytes}));
  }
  for (const std::size_t bytes : kSizes) all.push_back(through<LoanLink>(run_dir, {"loan", "hako", bytes}));
  all.push_back(floor<true>("blocking", kBlockingBytes));
  all.push_back(through<WaitingLink>(scratch.region(false), {"blocking", "hako_nospin", kBlockingBytes},
                                     std::chrono::microseconds(0)));
  all.push_back(through<WaitingLink>(run_dir, {"blocking", "hako", kBlockingBytes}, AssetOptions().spin));
  return all;
}

}  // namespace hako::bench
