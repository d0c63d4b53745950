#include "daemon/process/supervised.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "support/eventually.hpp"

namespace hakofleet::test {
namespace {
using namespace support;
using std::chrono::milliseconds;

/// Supervises a shell command on a manual clock.
class SupervisedTest : public testing::Test {
 protected:
  void start_command(const std::string& command, bool is_exit_handled = false) {
    const Launch launch{.arguments = {"/bin/sh", "-c", command}};
    supervised_.emplace("the child", launch, [this, is_exit_handled](Ending) {
      ++exit_count_;
      return is_exit_handled;
    });
    now_ = supervised_->started();
  }

  /// Waits for the child to exit, and returns how far the clock has to advance until it is restarted.
  milliseconds measure_restart_delay() {
    const int previous_exit_count = exit_count_;
    EXPECT_TRUE(eventually([&] {
      supervised_->tend(now_);
      return exit_count_ > previous_exit_count;
    }));
    const Supervised::Clock::time_point exit_time = now_;
    while (!supervised_->is_running()) {
      now_ += 1ms;
      supervised_->tend(now_);
    }
    return duration_cast<milliseconds>(now_ - exit_time);
  }

  std::optional<Supervised> supervised_;
  Supervised::Clock::time_point now_;
  int exit_count_ = 0;
};

TEST_F(SupervisedTest, ChildThatIsKilledAtEachStartGetsABackoffUntilItRunsForTenSeconds) {
  start_command("kill -KILL $$");
  for (int restart = 0; restart < 16; ++restart) EXPECT_EQ(measure_restart_delay(), 0ms);
  for (const int expected_ms : {50, 100, 200, 400, 800, 1600, 3200, 5000, 5000}) {
    EXPECT_EQ(measure_restart_delay().count(), expected_ms);
  }
  now_ += 10s;
  EXPECT_EQ(measure_restart_delay(), 0ms);
}

TEST_F(SupervisedTest, FifthConsecutiveFailureThrows) {
  start_command("exit 75");
  for (const int expected_ms : {50, 100, 200, 400}) EXPECT_EQ(measure_restart_delay().count(), expected_ms);
  EXPECT_THROW(measure_restart_delay(), GaveUp);
}

TEST_F(SupervisedTest, HandledExitIsNoFailureButCannotCauseABusyLoop) {
  start_command("exit 75", true);
  for (int restart = 0; restart < 16; ++restart) EXPECT_EQ(measure_restart_delay(), 0ms);
  EXPECT_EQ(measure_restart_delay(), 50ms);
}
}  // namespace
}  // namespace hakofleet::test
