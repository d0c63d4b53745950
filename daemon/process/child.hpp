#pragma once
#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace hakofleet {
struct Launch {
  std::vector<std::string> arguments;  ///< The first is the file to run.
  std::vector<int> descriptors;        ///< Inherited under the same numbers.
  int output = -1;                     ///< Replaces standard output, if set.
  int errors = -1;                     ///< Likewise standard error.
};

/// How a process ended.
struct Ending {
  int code = 0;
  int signal = 0;
};
/// "exited with code 2", "was ended by signal 9 (Killed)"
[[nodiscard]] std::string describe(Ending ending);

/// A process that cannot outlive the thread that started it. It has a process group of its own, so Ctrl-C reaches
/// only its parent. Its id is used only until it has been reaped, and so never names another process.
class Child {
 public:
  /// Throws std::system_error if the program cannot be run.
  explicit Child(const Launch& launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  /// Unset if it is still running after `patience`.
  std::optional<Ending> wait(std::chrono::milliseconds patience = {});

 private:
  pid_t pid_ = 0;
  std::optional<Ending> ending_;
};
}  // namespace hakofleet
