#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ktpg/model/spaces.hpp"
#include "ktpg/readers/source.hpp"

namespace ktpg::readers {
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// Whether trimmed `text` begins a comment.
[[nodiscard]] bool is_comment(std::string_view text);
/// Unset unless all of `text` is one finite number.
[[nodiscard]] std::optional<double> to_number(std::string_view text);
/// The start of `text`, quoted and escaped for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// A source without its byte order mark, read through a small buffer so that memory does not grow with the file.
class Text {
 public:
  explicit Text(const Source& source, std::uint64_t max_bytes = kMaxFileBytes);

  /// The first 64 KiB or so. Only before any other reading.
  [[nodiscard]] std::string_view head() const { return unread(); }
  /// The next line that is neither blank nor a comment, trimmed. The byte after it is readable, and is white space.
  [[nodiscard]] std::optional<std::string_view> next_line(std::size_t max_bytes = kMaxLineBytes);
  /// Drops whole lines from the head.
  void skip(std::size_t bytes);
  /// All that has not been read yet.
  [[nodiscard]] std::string_view rest();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t line_number() const { return line_; }
  /// Whether the file ended within the current line.
  [[nodiscard]] bool line_is_unterminated() const { return unterminated_; }

  /// Throws InputError. Line 0 stands for the whole file.
  [[noreturn]] void fail_at(std::size_t line, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_, cause); }
  /// validate_name(), blaming `line`.
  void check_name(std::size_t line, std::string_view name) const;

 private:
  struct File {
    int descriptor = -1;
    File() = default;
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();
  };

  [[nodiscard]] std::string_view unread() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void open(const std::string& path);
  void check_size(std::uint64_t bytes) const;
  std::size_t read_some(char* into, std::size_t room);
  /// Keeps what is unread and adds to it. False at the end of the source.
  bool refill();

  std::string name_;
  std::optional<std::string_view> memory_;
  std::uint64_t max_bytes_;
  File file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::size_t line_ = 0;
  bool exhausted_ = false;
  bool unterminated_ = false;
};
}  // namespace ktpg::readers
