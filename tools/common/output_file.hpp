#pragma once
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <vector>

namespace hakofleet {
/// A file that is checked before the work and written after it. Until then nothing on disk changes.
class OutputFile {
 public:
  /// Throws ktpg::InputError if `path` cannot be written, or is one of `inputs`, where "-" is standard input.
  OutputFile(std::filesystem::path path, const std::vector<std::filesystem::path>& inputs);

  /// A regular file is replaced whole or not at all. Throws std::system_error.
  void write(const std::function<void(std::ostream&)>& writer) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< Renamed over `path_` when complete. Empty for a device or a pipe.
};
}  // namespace hakofleet
