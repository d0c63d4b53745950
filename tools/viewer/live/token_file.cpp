#include "tools/viewer/live/token_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

namespace hakofleet::viewer {
namespace {
constexpr std::size_t kTokenBytes = 32;
constexpr std::size_t kTokenLength = 2 * kTokenBytes;

/// `name` is relative to `descriptor`, and empty for the descriptor itself. `path` is for the error message.
struct stat get_file_status(const FileDescriptor& descriptor, const char* name, const std::filesystem::path& path) {
  struct stat status {};
  if (::fstatat(descriptor.get(), name, &status, AT_EMPTY_PATH) != 0)
    throw_errno("cannot stat '" + path.string() + "'");
  return status;
}

bool is_owned_by_user_or_root(const struct stat& status) { return status.st_uid == ::geteuid() || status.st_uid == 0; }
bool is_world_writable(const struct stat& status) { return (status.st_mode & S_IWOTH) != 0; }
}  // namespace

std::string generate_token() {
  std::array<unsigned char, kTokenBytes> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot generate a token: getentropy");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool is_same_token(std::string_view expected, std::string_view candidate) {
  if (expected.size() != candidate.size()) return false;
  volatile int difference = 0;  // Volatile, so that the compiler cannot leave the loop at the first mismatch.
  for (std::size_t index = 0; index < expected.size(); ++index) {
    difference = difference | (expected[index] ^ candidate[index]);
  }
  return difference == 0;
}

TokenFile::TokenFile(std::filesystem::path path)
    : path_(std::move(path)),
      directory_(::open(path_.parent_path().c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {
  const std::filesystem::path directory = path_.parent_path();
  if (!directory_) throw_errno("cannot open '" + directory.string() + "' without following a symbolic link");
  const struct stat status = get_file_status(directory_, "", directory);
  if (is_world_writable(status)) {
    throw std::runtime_error(fmt::format("the directory '{}' is world-writable", directory.string()));
  }
  // Another user's directory is trusted in /run, where only root can create one, but not in /tmp.
  if (is_owned_by_user_or_root(status)) return;
  const struct stat parent_status = get_file_status(directory_, "..", directory.parent_path());
  if (is_world_writable(parent_status) || !is_owned_by_user_or_root(parent_status)) {
    throw std::runtime_error(fmt::format("the directory '{}' belongs to user {}, and other users can replace it",
                                         directory.string(), status.st_uid));
  }
}

std::optional<std::string> TokenFile::read_token(std::optional<gid_t> reader_group) const {
  // O_NONBLOCK, because opening a FIFO would block.
  const FileDescriptor file(
      ::openat(directory_.get(), path_.filename().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("cannot open '" + path_.string() + "' without following a symbolic link");
  const struct stat status = get_file_status(file, "", path_);
  const mode_t allowed_mode = status.st_gid == reader_group ? 0640 : 0600;
  if (!S_ISREG(status.st_mode) || (status.st_mode & ACCESSPERMS & ~allowed_mode) != 0) {
    throw std::runtime_error(
        fmt::format("'{}' is not a regular file of mode {:04o}; delete it", path_.string(), allowed_mode));
  }
  std::string token(kTokenLength + 2, '\0');
  const ssize_t byte_count = ::read(file.get(), token.data(), token.size());
  if (byte_count < 0) throw_errno("cannot read '" + path_.string() + "'");
  token.resize(static_cast<std::size_t>(byte_count));
  if (token.ends_with('\n')) token.pop_back();
  if (token.size() != kTokenLength || token.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("'{}' does not hold {} hexadecimal digits; delete it", path_.string(), kTokenLength));
  }
  return token;
}

std::string TokenFile::read_or_create_token(const std::string& new_token, std::optional<gid_t> reader_group) const {
  if (const auto token = read_token(reader_group)) return *token;
  create_file(new_token, reader_group);
  return read_token(reader_group).value_or(new_token);
}

void TokenFile::create_file(const std::string& token, std::optional<gid_t> reader_group) const {
  const std::string temporary_name = ".token-" + generate_token();
  const FileDescriptor file(
      ::openat(directory_.get(), temporary_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw_errno("cannot create '" + path_.string() + "'");
  const std::string line = token + '\n';
  // linkat() fails if the name exists, so the first of two concurrent writers wins, with a complete file.
  const bool is_created =
      (!reader_group || ::fchown(file.get(), static_cast<uid_t>(-1), *reader_group) == 0) &&
      ::fchmod(file.get(), reader_group ? 0640 : 0600) == 0 &&
      ::write(file.get(), line.data(), line.size()) == std::ssize(line) && ::fsync(file.get()) == 0 &&
      ::linkat(directory_.get(), temporary_name.c_str(), directory_.get(), path_.filename().c_str(), 0) == 0;
  const int error_code = errno;
  ::unlinkat(directory_.get(), temporary_name.c_str(), 0);
  if (!is_created && error_code != EEXIST) {
    throw std::system_error(error_code, std::generic_category(), "cannot create '" + path_.string() + "'");
  }
}
}  // namespace hakofleet::viewer
