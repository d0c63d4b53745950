#include "region/liveness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

namespace hako::detail {

std::filesystem::path Liveness::path(std::size_t index) const {
  return run_dir_ / fmt::format("hako-{:x}.lock", index);
}

void Liveness::create_files() {
  for (std::size_t index = 0; index < kFiles; ++index) probes_[index] = File::create(path(index));
}

void Liveness::remove_files() const noexcept {
  for (std::size_t index = 0; index < kFiles; ++index) unlink(path(index).c_str());
}

bool Liveness::files_deleted() const {
  for (std::size_t index = 0; index < kFiles; ++index) {
    if (probe(index).deleted()) return true;
  }
  return false;
}

File Liveness::claim(std::uint64_t byte) const {
  File file = File::open(path(byte % kFiles), O_RDWR);
  if (!file.try_lock(static_cast<std::int64_t>(byte), F_WRLCK)) return {};
  return file;
}

File Liveness::claim_token(Token token) const { return claim(token); }

File Liveness::claim_name(std::uint64_t name_hash) const { return claim(name_hash >> 3 | std::uint64_t{1} << 61); }

const File& Liveness::probe(std::size_t index) const {
  const std::lock_guard lock(opening_);
  if (!probes_[index].is_open()) probes_[index] = File::try_open(path(index), O_RDONLY);
  return probes_[index];
}

bool Liveness::alive(Token token) const { return token != 0 && probe(token % kFiles).is_locked(token, 1); }

std::vector<std::size_t> Liveness::alive_among(std::span<const Token> tokens) const {
  // One file at a time, so that its list of locks stays in the processor's cache.
  std::array<std::vector<std::size_t>, kFiles> by_file;
  for (std::size_t index = 0; index < tokens.size(); ++index) by_file[tokens[index] % kFiles].push_back(index);
  std::vector<std::size_t> living;
  for (const auto& indices : by_file) {
    std::ranges::copy_if(indices, std::back_inserter(living), [&](std::size_t index) { return alive(tokens[index]); });
  }
  return living;
}

bool Liveness::anybody_alive() const {
  for (std::size_t index = 0; index < kFiles; ++index) {
    if (probe(index).is_locked(0, 0)) return true;
  }
  return false;
}

File claim_run_dir(const std::filesystem::path& run_dir) {
  File directory = File::open(run_dir, O_RDONLY | O_DIRECTORY);
  // flock excludes other masters. It cannot be tested without taking it, so clients test the shared byte lock.
  if (flock(directory.fd(), LOCK_EX | LOCK_NB) != 0 || !directory.try_lock(0, F_RDLCK)) {
    if (errno != EWOULDBLOCK) throw_file_error("lock", run_dir, errno);
    throw Error(Errc::kMasterExists,
                fmt::format("another master is running in '{}'; stop it, or give this one another run directory",
                            run_dir.string()));
  }
  return directory;
}

bool master_alive(const std::filesystem::path& run_dir) {
  const File directory = File::try_open(run_dir, O_RDONLY | O_DIRECTORY);
  return directory.is_open() && directory.is_locked(0, 1);
}

}  // namespace hako::detail
