#pragma once
#include <filesystem>

namespace hakofleet {
/// An empty path is one that was not specified.
struct Directories {
  std::filesystem::path run_dir;
  std::filesystem::path state_dir;
};

/// Takes each directory from `options`, else from the [service] table of `config_file`, else from `defaults`.
/// The file may be unspecified, and is read only if `options` lacks a directory. The configured state directory is
/// skipped while the agents' files are in the default one and not in it.
/// Throws ktpg::InputError for a missing or invalid file, and std::system_error if reading it again may succeed.
[[nodiscard]] Directories resolve_directories(const Directories& options, const std::filesystem::path& config_file,
                                              const Directories& defaults);
}  // namespace hakofleet
