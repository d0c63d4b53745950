#include "rig.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "links.hpp"

namespace hako::bench {
namespace {

constexpr std::size_t kRounds = 60;
constexpr std::int64_t kBlockNs = 1'000'000;
constexpr std::size_t kWarmUpTrips = 4;
constexpr double kSameSpeed = 0.3;

struct Block {
  std::size_t contender;
  double line_before_ns;
  double line_after_ns;
  std::vector<std::int64_t> samples_ns;
};

}  // namespace

struct Rig::Order {
  std::size_t contender;
  std::size_t trips;
};

struct Rig::End {
  struct alignas(4096) Page {
    std::array<std::byte, 4096> bytes;
  };
  std::unique_ptr<Link> link;
  std::vector<Page> storage;
  std::span<std::byte> message;
  std::uint64_t sequence = 0;
};

Rig::Rig(std::vector<Contender> contenders) : contenders_(std::move(contenders)) {
  contenders_.insert(contenders_.begin(), bare_line());
  ends_.resize(contenders_.size());
  std::array<int, 2> pipe_ends{};
  if (pipe(pipe_ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  echo_ = spawn([&] {
    close(pipe_ends[1]);
    echo(pipe_ends[0]);
    std::exit(0);  // Runs the static destructors, in which a contender may take leave of its daemon.
  });
  close(pipe_ends[0]);
  orders_ = pipe_ends[1];
}

Rig::~Rig() {
  const Order last{};
  std::ignore = write(orders_, &last, sizeof last);
  close(orders_);
  waitpid(echo_, nullptr, 0);
}

Rig::End& Rig::end(std::size_t index, int side) {
  End& made = ends_[index];
  if (made.link) return made;
  made.link = contenders_[index].connect(side);
  made.storage.resize(contenders_[index].bytes / sizeof(End::Page) + 1);
  made.message = std::as_writable_bytes(std::span(made.storage)).first(contenders_[index].bytes);
  return made;
}

void Rig::echo(int orders) {
  const Pinned pinned(1);
  for (Order order{}; read(orders, &order, sizeof order) == sizeof order && order.trips != 0;) {
    End& here = end(order.contender, 1);
    for (std::size_t trip = 0; trip < order.trips; ++trip) {
      here.link->receive(here.message, ++here.sequence);
      here.link->send(here.message);
    }
  }
  ends_.clear();
}

std::vector<std::int64_t> Rig::time_block(std::size_t index, std::size_t trips) {
  End& here = end(index, 0);
  std::vector<std::int64_t> samples_ns(trips + kWarmUpTrips);
  const Order order{index, samples_ns.size()};
  if (write(orders_, &order, sizeof order) != sizeof order) throw std::runtime_error("the echoing process has ended");
  std::int64_t before_ns = now_ns();
  for (std::int64_t& sample_ns : samples_ns) {
    std::memcpy(here.message.data(), &++here.sequence, sizeof here.sequence);
    here.link->send(here.message);
    std::memset(here.message.data(), 0, sizeof here.sequence);
    here.link->receive(here.message, here.sequence);
    if (sequence_of(here.message.data()) != here.sequence) {
      throw std::runtime_error(contenders_[index].name() + " delivered the wrong message");
    }
    const std::int64_t after_ns = now_ns();
    sample_ns = after_ns - std::exchange(before_ns, after_ns);
  }
  samples_ns.erase(samples_ns.begin(), samples_ns.begin() + kWarmUpTrips);
  return samples_ns;
}

void Rig::run(const Contender& contender, std::size_t trips) {
  const Pinned pinned(0);
  time_block(static_cast<std::size_t>(&contender - contenders_.data()), trips);
}

void Rig::measure_together(const std::vector<std::size_t>& members) {
  const Pinned pinned(0);
  const auto time_line = [this] { return summarize(time_block(0, 200)).p50_ns; };
  std::map<std::size_t, std::size_t> trips;
  for (const std::size_t member : members) {
    const double trip_ns = summarize(time_block(member, 20)).p50_ns;
    trips[member] = std::clamp<std::size_t>(static_cast<std::size_t>(kBlockNs / trip_ns), 10, 2000);
  }

  std::vector<Block> blocks;
  std::vector<std::int64_t> lines_ns;
  double line_ns = time_line();
  for (std::size_t round = 0; round < kRounds; ++round) {
    for (const std::size_t member : members) {
      Block& block = blocks.emplace_back(Block{member, line_ns, 0, time_block(member, trips[member])});
      block.line_after_ns = line_ns = time_line();
      lines_ns.push_back(std::llround(line_ns));
    }
  }

  const double usual_ns = summarize(lines_ns).p50_ns;
  const auto usual = [&](double ns) { return std::abs(ns - usual_ns) <= kSameSpeed * usual_ns; };
  for (const std::size_t member : members) {
    std::vector<std::int64_t> samples_ns;
    for (const Block& block : blocks) {
      if (block.contender != member || !usual(block.line_before_ns) || !usual(block.line_after_ns)) continue;
      samples_ns.insert(samples_ns.end(), block.samples_ns.begin(), block.samples_ns.end());
    }
    measured_[contenders_[member].name()] = {summarize(std::move(samples_ns)), usual_ns};
  }
}

const Measurement& Rig::measure(const Contender& contender) {
  if (!measured_.contains(contender.name())) {
    std::vector<std::size_t> members;
    for (std::size_t index = 0; index < contenders_.size(); ++index) {
      const Contender& other = contenders_[index];
      if (other.family == contender.family && other.bytes == contender.bytes) members.push_back(index);
    }
    measure_together(members);
  }
  return measured_.at(contender.name());
}

}  // namespace hako::bench
