#include "tools/viewer/live/authenticator.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "agents/checksum.hpp"
#include "daemon/control/protocol.hpp"
#include "tools/viewer/live/token_file.hpp"

namespace hakofleet::viewer {
namespace {
namespace fs = std::filesystem;

std::optional<gid_t> find_file_group(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(status.st_gid) : std::nullopt;
}

/// Creates the directory for user files, as the XDG Base Directory Specification places it, and returns its path.
fs::path create_user_directory() {
  const auto get_path_variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  fs::path state_home = get_path_variable("XDG_STATE_HOME");
  if (!state_home.is_absolute()) state_home = get_path_variable("HOME") / ".local/state";
  if (!state_home.is_absolute()) throw std::runtime_error("neither XDG_STATE_HOME nor HOME is an absolute path");
  fs::path directory = state_home / "hakofleet";
  const mode_t previous_mask = ::umask(S_IRWXG | S_IRWXO);
  std::error_code error;
  fs::create_directories(directory, error);
  ::umask(previous_mask);
  if (error) throw std::system_error(error, "cannot create '" + directory.string() + "'");
  return directory;
}
}  // namespace

Authenticator::Authenticator(const fs::path& run_directory)
    : group_file_(fs::absolute(run_directory / "viewer.token").lexically_normal()),
      token_(read_group_token().value_or(generate_token())) {
  // One user file for each run directory, so that the group of one fleet cannot read another fleet.
  const std::string& key = group_file_.native();
  try {
    const fs::path path = create_user_directory() / fmt::format("viewer-{:x}.token", checksum(key.data(), key.size()));
    token_ = TokenFile(path).read_or_create_token(token_, std::nullopt);
    fmt::print(stderr, "the token is stored in '{}'\n", path.string());
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: the token is not stored for this user, so a restart may change it: {}\n",
               error.what());
  }
  publish_token();
}

bool Authenticator::is_valid_token(std::string_view candidate) const {
  if (is_same_token(token_, candidate)) return true;
  const std::optional<std::string> group_token = read_group_token();
  return group_token && is_same_token(*group_token, candidate);
}

void Authenticator::publish_token() {
  const std::optional<gid_t> socket_group = find_file_group(control::socket_in(group_file_.parent_path()));
  if (!socket_group) return;
  try {
    std::ignore = TokenFile(group_file_).read_or_create_token(token_, socket_group);
    last_warning_.clear();
  } catch (const std::runtime_error& error) {
    if (last_warning_ == error.what()) return;
    last_warning_ = error.what();
    fmt::print(stderr, "warning: the token is not shared with the service's group: {}\n", last_warning_);
  }
}

std::optional<std::string> Authenticator::read_group_token() const {
  const fs::path run_directory = group_file_.parent_path();
  const std::optional<gid_t> socket_group = find_file_group(control::socket_in(run_directory));
  try {
    // While the master restarts there is no socket, and the directory's group stands in for it.
    return TokenFile(group_file_).read_token(socket_group ? socket_group : find_file_group(run_directory));
  } catch (const std::runtime_error&) {
    return std::nullopt;  // publish_token() reports the cause.
  }
}
}  // namespace hakofleet::viewer
