#include "region/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "hako/types.hpp"

namespace hako::detail {
namespace {

/// The group of the path, or of the nearest directory above it that can be seen.
std::string group_of(std::filesystem::path path) {
  struct stat status {};
  while (stat(path.c_str(), &status) != 0 && path.has_relative_path()) path = path.parent_path();
  group entry{};
  group* found = nullptr;
  std::array<char, 4096> strings{};
  getgrgid_r(status.st_gid, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->gr_name : std::to_string(status.st_gid);
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(fd_, other.fd_);
  return *this;
}

File::~File() {
  if (is_open()) close(fd_);
}

File File::try_open(const std::filesystem::path& path, int flags) noexcept {
  File file;
  file.fd_ = ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0660);
  return file;
}

File File::open(const std::filesystem::path& path, int flags) {
  File file = try_open(path, flags);
  if (!file.is_open()) throw_file_error("open", path, errno);
  return file;
}

File File::create(const std::filesystem::path& path) {
  unlink(path.c_str());
  File file = try_open(path, O_RDWR | O_CREAT | O_EXCL);
  if (!file.is_open() || fchmod(file.fd_, 0660) != 0) throw_file_error("create", path, errno);
  return file;
}

bool File::deleted() const noexcept {
  struct stat status {};
  return fstat(fd_, &status) != 0 || status.st_nlink == 0;
}

std::uint64_t File::size() const noexcept {
  struct stat status {};
  return fstat(fd_, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

bool File::try_lock(std::int64_t offset, short type) const {
  struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  if (fcntl(fd_, F_OFD_SETLK, &lock) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw Error(Errc::kSystem, fmt::format("cannot lock a file in the run directory: {}; put it on a local file system",
                                         std::generic_category().message(errno)));
}

bool File::is_locked(std::int64_t offset, std::int64_t length) const noexcept {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = length};
  // In doubt it counts as locked: taking a live process for dead is the dangerous mistake.
  return fcntl(fd_, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

void throw_file_error(std::string_view action, const std::filesystem::path& path, int error_number) {
  const std::string failure =
      fmt::format("cannot {} '{}': {}", action, path.string(), std::generic_category().message(error_number));
  switch (error_number) {
    case EACCES:
    case EPERM:
    case EROFS:
      throw Error(Errc::kPermission,
                  fmt::format("{}; run as a user with access (it belongs to the group '{}'), or set HAKO_RUN_DIR to a "
                              "directory of your own",
                              failure, group_of(path)));
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      throw Error(Errc::kNoSpace, failure + "; free some space there, lower the capacities, or use another directory");
    case ENOENT:
      throw Error(Errc::kNoMaster, failure + "; start hako-master, or set HAKO_RUN_DIR to its run directory");
    default:
      throw Error(Errc::kSystem, failure);
  }
}

}  // namespace hako::detail
