#pragma once
#include <fcntl.h>

#include "agents/posix.hpp"
#include "daemon/process/child.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"

namespace hakofleet::test {
namespace fs = std::filesystem;
using namespace support;
using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Result {
  int code = 0;
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const Result& result) {
    return stream << "exit " << result.code << ", out: " << result.out << ", err: " << result.err;
  }
};

/// One of our programs, with its output in files. It is killed when this goes.
class Process {
 public:
  Process(const fs::path& logs, const Words& environment, const std::string& program, const Words& arguments)
      : out_(logs.string() + ".out"),
        err_(logs.string() + ".err"),
        child_({.arguments = Words{"/usr/bin/env"} + environment + Words{HAKOFLEET_BIN_DIR "/" + program} + arguments,
                .output = create(out_).get(),
                .errors = create(err_).get()}) {}

  void signal(int number) const { child_.signal(number); }
  [[nodiscard]] bool is_running() { return !child_.wait(); }
  /// The exit code, or minus the signal.
  int wait(std::chrono::seconds patience = kPatience) {
    const std::optional<Ending> ending = child_.wait(patience);
    if (!ending) throw std::runtime_error("a program did not end; it wrote: " + err());
    return ending->code - ending->signal;
  }
  Result finish() { return {wait(), out(), err()}; }
  [[nodiscard]] std::string out() const { return read_file(out_); }
  [[nodiscard]] std::string err() const { return read_file(err_); }

 private:
  static FileDescriptor create(const fs::path& path) {
    return FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  }

  fs::path out_;
  fs::path err_;
  Child child_;
};
}  // namespace hakofleet::test
