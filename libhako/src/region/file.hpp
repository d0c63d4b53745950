#pragma once
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

namespace hako::detail {

/// An open file. Its locks belong to the open file, not to the process, and end when it closes or the process dies.
class File {
 public:
  File() = default;
  File(File&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// Not open, with errno set, on failure.
  static File try_open(const std::filesystem::path& path, int flags) noexcept;
  static File open(const std::filesystem::path& path, int flags);
  /// Replaces whatever is at `path` with an empty file of mode 0660.
  static File create(const std::filesystem::path& path);

  [[nodiscard]] int fd() const noexcept { return fd_; }
  [[nodiscard]] bool is_open() const noexcept { return fd_ >= 0; }
  [[nodiscard]] bool deleted() const noexcept;
  [[nodiscard]] std::uint64_t size() const noexcept;

  /// Locks one byte. False if another open file has it.
  [[nodiscard]] bool try_lock(std::int64_t offset, short type) const;
  /// Whether another open file has a lock in the range. A length of 0 reaches to the end.
  [[nodiscard]] bool is_locked(std::int64_t offset, std::int64_t length) const noexcept;

 private:
  int fd_ = -1;
};

/// Throws the Error that explains `error_number` to a user who tried to `action` the path.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path, int error_number);

}  // namespace hako::detail
