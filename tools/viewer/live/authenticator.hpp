#pragma once
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

namespace hakofleet::viewer {
/// Decides which tokens may read the fleet in one run directory. A token is kept in two files:
///
/// - The user file, in the user's state directory. It needs no run directory, and outlives one that is wiped.
/// - The group file, in the run directory. Only its owner and the group of the control socket can read it.
///
/// A file that cannot be used is skipped, with a warning on standard error.
class Authenticator {
 public:
  /// Takes the token from the user file, else from the group file, else generates one.
  explicit Authenticator(const std::filesystem::path& run_directory);

  [[nodiscard]] const std::string& get_token() const { return token_; }
  /// True for get_token(), and for the token now in the group file, which another user's viewer may have written.
  [[nodiscard]] bool is_valid_token(std::string_view candidate) const;
  /// Creates the group file if the control socket exists and the file does not. To be called periodically.
  void publish_token();

 private:
  [[nodiscard]] std::optional<std::string> read_group_token() const;

  std::filesystem::path group_file_;
  std::string token_;
  std::string last_warning_;
};
}  // namespace hakofleet::viewer
