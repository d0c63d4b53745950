#include "tools/common/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace fs = std::filesystem;

namespace {
bool create_new(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return descriptor >= 0 && ::close(descriptor) == 0;
}

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}
}  // namespace

OutputFile::OutputFile(fs::path path, const std::vector<fs::path>& inputs) : path_(std::move(path)) {
  const auto refuse = [name = path_.string()](std::string_view cause) {
    throw ktpg::InputError(fmt::format("cannot write {}: {}", name, cause));
  };
  if (path_ == "-") refuse("standard output carries the summary; give a file's name");
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!fs::status_known(status)) refuse(error.message());
  if (fs::is_directory(status)) refuse("it is a directory");
  if (fs::exists(status) && ::access(path_.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  if (fs::is_other(status)) return;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path_, input == "-" ? "/dev/stdin" : input, error)) refuse("it is one of the inputs");
  }
  if (fs::equivalent(path_, "/dev/stdout", error)) refuse("standard output already goes there");
  if (fs::exists(status)) path_ = fs::canonical(path_);  // A link stays a link.
  draft_ = path_.parent_path() / fmt::format(".hakofleet-{:08x}.part", std::random_device{}());
  if (!create_new(draft_)) refuse(std::strerror(errno));
  fs::remove(draft_);
}

void OutputFile::write(const std::function<void(std::ostream&)>& writer) const {
  const auto write_to = [&](const fs::path& target) {
    std::ofstream out(target, std::ios::binary | std::ios::app);
    if (out) writer(out);
    out.close();
    if (!out) fail_to_write(path_);
  };
  if (draft_.empty()) return write_to(path_);
  if (!create_new(draft_)) fail_to_write(path_);
  std::error_code ignored;
  try {
    const fs::file_status old = fs::status(path_, ignored);
    if (fs::exists(old)) fs::permissions(draft_, old.permissions(), ignored);
    write_to(draft_);
    fs::rename(draft_, path_);
  } catch (...) {
    fs::remove(draft_, ignored);
    throw;
  }
}
}  // namespace hakofleet
