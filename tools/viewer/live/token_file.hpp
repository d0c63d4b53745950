#pragma once
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "agents/posix.hpp"

namespace hakofleet::viewer {
/// 256 bits from the kernel's random source, in hexadecimal.
[[nodiscard]] std::string generate_token();
/// The running time depends only on the lengths.
[[nodiscard]] bool is_same_token(std::string_view expected, std::string_view candidate);

/// A file that holds one token and a newline. Symbolic links in its place are never followed.
class TokenFile {
 public:
  /// Opens the directory of `path`. Throws std::runtime_error if that fails, or if an unrelated user could have created
  /// the directory or can write to it.
  explicit TokenFile(std::filesystem::path path);

  /// Unset if the file does not exist. Throws std::runtime_error if it holds no token, or if anyone but its owner and
  /// `reader_group` has access to it.
  [[nodiscard]] std::optional<std::string> read_token(std::optional<gid_t> reader_group) const;
  /// Returns read_token(), after atomically creating the file with `new_token` if it does not exist.
  [[nodiscard]] std::string read_or_create_token(const std::string& new_token, std::optional<gid_t> reader_group) const;

 private:
  void create_file(const std::string& token, std::optional<gid_t> reader_group) const;

  std::filesystem::path path_;
  FileDescriptor directory_;
};
}  // namespace hakofleet::viewer
