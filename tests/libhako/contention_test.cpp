// HAKO_CONTENDED_READS sets how many reads each test makes.
#include <sched.h>

#include <array>
#include <atomic>

#include "libhako/support.hpp"

namespace hako::test {
namespace {

constexpr std::array<std::size_t, 5> kSizes{16, 64, 200, 1024, 16'384};

struct Tally {
  std::atomic<std::uint64_t> reads, fresh, torn, backwards;
  std::atomic<bool> enough;
};

/// Left to itself the scheduler may put both sides on one core, where they would hardly ever meet.
void keep_to_core(int which) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  which %= CPU_COUNT(&cores);
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && which-- != 0) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

class Contention : public RegionTest {
 protected:
  static Channel open(Client& client, std::size_t size) {
    return client.create_channel({.robot = std::to_string(size), .size = size, .loans = 1});
  }

  /// Both sides dwell on one channel at a time, so that they really meet there.
  [[nodiscard]] std::size_t current_size() const { return kSizes[tally->reads / 4096 % kSizes.size()]; }

  int write_flat_out(Client client) const {
    keep_to_core(1);
    for (std::uint64_t number = 1; !tally->enough;) {
      const std::size_t size = current_size();
      Channel channel = open(client, size);
      Pattern pattern(size);
      for (; current_size() == size && !tally->enough; ++number) {
        const auto value = pattern.make(number);
        if (!channel.write(value)) return 1;
      }
    }
    return 0;
  }

  void read_flat_out(Client client) const {
    keep_to_core(0);
    const std::uint64_t wanted = effort("HAKO_CONTENDED_READS", 400'000);
    std::map<std::size_t, std::uint64_t> latest;
    while (tally->reads < wanted || tally->fresh < 10) {
      const std::size_t size = current_size();
      Channel channel = open(client, size);
      Pattern pattern(size);
      std::uint64_t& last = latest[size];
      std::uint64_t fresh = 0;
      for (int read = 0; read < 512; ++read) {
        const auto loan = read % 8 == 0 ? channel.borrow() : std::nullopt;
        const auto number = loan ? pattern.check(loan->bytes()) : pattern.read(channel);
        if (!number) ++tally->torn;
        if (number && *number < last) ++tally->backwards;
        if (number && *number > last) ++fresh;
        last = number.value_or(last);
      }
      tally->fresh += fresh;
      tally->reads += 512;
    }
    tally->enough = true;
  }

  void TearDown() override {
    std::cout << tally->reads << " reads, of which " << tally->fresh << " found a new value\n";
    EXPECT_EQ(tally->torn, 0);
    EXPECT_EQ(tally->backwards, 0);
  }

  std::shared_ptr<Tally> tally = make_shared_with_children<Tally>();
};

TEST_F(Contention, NoReadIsTornOrBackwardsBetweenProcesses) {
  const Child master(serve(master_options()));
  Child writer([&] { return write_flat_out(Client(dir, kPatience)); });
  std::thread([&] { read_flat_out(Client(dir, kPatience)); }).join();
  EXPECT_EQ(writer.wait(), 0);
}

// The threads share one mapping, because ThreadSanitizer knows memory only by its address.
TEST_F(Contention, NoReadIsTornOrBackwardsBetweenThreads) {
  const Master master(master_options());
  const Client client(dir);
  const std::jthread writer([&] { EXPECT_EQ(write_flat_out(client), 0); });
  const std::jthread first_reader([&] { read_flat_out(client); });
  const std::jthread second_reader([&] { read_flat_out(client); });
}

}  // namespace
}  // namespace hako::test
