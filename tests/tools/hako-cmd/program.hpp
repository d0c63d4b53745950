#pragma once
#include "libhako/support.hpp"
#include "support/process.hpp"

namespace hako::test {
using hakofleet::test::Result;
using hakofleet::test::Words;

/// A program from the build, on the region in `run_dir`.
class Program : private ScratchDirectory, public hakofleet::test::Process {
 public:
  Program(const std::filesystem::path& run_dir, const Words& words)
      : Process(path() / "log", {"HAKO_RUN_DIR=" + run_dir.string()}, words[0], {words.begin() + 1, words.end()}) {}

  [[nodiscard]] bool prints(std::string_view words) const {
    return eventually([&] { return out().find(words) != std::string::npos; });
  }
};

template <typename Matcher>
auto Prints(Matcher out) {
  return testing::FieldsAre(0, out, "");
}
}  // namespace hako::test
