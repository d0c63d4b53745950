#include "text.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/names.hpp"

namespace ktpg::readers {
bool is_comment(std::string_view text) { return text.starts_with('#') || text.starts_with("//"); }

std::optional<double> to_number(std::string_view text) {
  double value = HUGE_VAL;
  const bool is_whole_text = std::from_chars(text.begin(), text.end(), value).ptr == text.end();
  return is_whole_text && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 32;
  return fmt::format("{:?}{}", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

Text::File::~File() {
  if (descriptor >= 0) ::close(descriptor);
}

Text::Text(const Source& source, std::uint64_t max_bytes)
    : name_(source.name == "-" ? "standard input" : source.name),
      memory_(source.text),
      max_bytes_(max_bytes),
      buffer_(std::size_t{1} << 16U) {
  if (memory_) {
    check_size(memory_->size());
  } else {
    open(source.name);
  }
  refill();
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (unread().starts_with(kByteOrderMark)) begin_ = kByteOrderMark.size();
}

void Text::open(const std::string& path) {
  file_.descriptor =
      path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  if (file_.descriptor < 0 || ::fstat(file_.descriptor, &status) != 0) {
    fail_at(0, fmt::format("cannot open it: {}", std::strerror(errno)));
  }
  check_size(static_cast<std::uint64_t>(status.st_size));
}

void Text::check_size(std::uint64_t bytes) const {
  if (bytes > max_bytes_) fail_at(0, fmt::format("it is larger than the limit of {} MB", max_bytes_ / 1'000'000));
}

std::size_t Text::read_some(char* into, std::size_t room) {
  if (memory_) {
    const std::size_t count = memory_->copy(into, room);
    memory_->remove_prefix(count);
    return count;
  }
  for (;;) {
    const ssize_t count = ::read(file_.descriptor, into, room);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) fail_at(0, fmt::format("cannot read it: {}", std::strerror(errno)));
  }
}

bool Text::refill() {
  if (exhausted_) return false;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (2 * end_ > buffer_.size()) buffer_.resize(std::min<std::size_t>(2 * buffer_.size(), max_bytes_ + 16));
  const std::size_t kept = end_;
  while (!exhausted_ && end_ + 1 < buffer_.size()) {
    const std::size_t count = read_some(buffer_.data() + end_, buffer_.size() - 1 - end_);
    exhausted_ = count == 0;
    end_ += count;
    check_size(bytes_read_ += count);
  }
  buffer_[end_] = '\n';  // Lets a parser run to the end of any line without a bounds check.
  return end_ > kept;
}

std::optional<std::string_view> Text::next_line(std::size_t max_bytes) {
  for (;;) {
    std::size_t length = unread().find('\n');
    if (std::min(length, unread().size()) > max_bytes) {
      fail_at(line_ + 1, fmt::format("the line is longer than the limit of {} MB", max_bytes / 1'000'000));
    }
    if (length == std::string_view::npos) {
      if (refill()) continue;
      if (unread().empty()) return std::nullopt;
      unterminated_ = true;
      length = unread().size();
    }
    const std::string_view line = trim(unread().substr(0, length));
    begin_ = std::min(begin_ + length + 1, end_);
    ++line_;
    if (!line.empty() && !is_comment(line)) return line;
  }
}

void Text::skip(std::size_t bytes) {
  line_ += static_cast<std::size_t>(std::ranges::count(unread().substr(0, bytes), '\n'));
  begin_ += bytes;
}

std::string_view Text::rest() {
  while (refill()) {
  }
  return unread();
}

void Text::fail_at(std::size_t line, std::string_view cause) const {
  throw InputError(line == 0 ? fmt::format("{}: {}", name_, cause) : fmt::format("{}:{}: {}", name_, line, cause));
}

void Text::check_name(std::size_t line, std::string_view name) const {
  try {
    validate_name(name);
  } catch (const InputError& error) {
    fail_at(line, error.what());
  }
}
}  // namespace ktpg::readers
