#pragma once
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace hakofleet {
/// $TMPDIR, or /tmp.
[[nodiscard]] inline std::filesystem::path place_for_files() {
  const char* const given = std::getenv("TMPDIR");
  return given != nullptr && *given != 0 ? given : "/tmp";
}

/// $XDG_RUNTIME_DIR, which is in memory, or else place_for_files(). To write a page of a region back to a disk, the
/// kernel visits every process that maps it, so there the cost grows with the square of the fleet.
[[nodiscard]] inline std::filesystem::path place_for_regions() {
  const char* const given = std::getenv("XDG_RUNTIME_DIR");
  // After su, it still names the first user's.
  return given != nullptr && ::access(given, W_OK) == 0 ? given : place_for_files();
}

/// A private directory, removed with all that is in it. It links nothing, so the libraries' tests use it too.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const std::filesystem::path& parent = place_for_files()) {
    std::string name = std::filesystem::absolute(parent) / "hakofleet-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot make the directory '" + name + "'");
    }
    path_ = name;
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};
}  // namespace hakofleet
