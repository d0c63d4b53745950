#pragma once
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "ktpg/model/units.hpp"

namespace hakofleet {
/// One line on standard error, if that is a terminal, with the time spent. It appears only once the work has taken
/// a moment, keeps ticking through calls that cannot report, and is wiped at the end.
class ProgressLine {
 public:
  explicit ProgressLine(std::string text);
  ~ProgressLine();

  /// Whether it is worth working out a new text: there is a terminal, and the last text has been drawn.
  [[nodiscard]] bool wants_update();
  void show(std::string text);
  /// A bar of the robots that have arrived, and the fleet's time.
  void show_run(std::size_t arrived, std::size_t robots, ktpg::Micros fleet_time);

 private:
  void draw_until_done();

  std::mutex mutex_;
  std::condition_variable ended_;
  std::string text_;
  bool drawn_ = true;
  bool done_ = false;
  std::thread painter_;
};
}  // namespace hakofleet
