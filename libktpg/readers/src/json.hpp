#pragma once
#include <deque>
#include <initializer_list>

#include "text.hpp"

namespace ktpg::readers {
class JsonDocument;

/// A value in a JsonDocument. It knows its line, so asking for what it is not gives a refusal that names that line.
class Json {
 public:
  enum class Kind : std::uint8_t { kNull, kBool, kNumber, kString, kList, kObject };
  /// Steps through the items of a list, or the keys and values of an object.
  struct Iterator {
    const JsonDocument* document;
    std::size_t index;
    std::string_view label;

    Json operator*() const { return {*document, index, label}; }
    Iterator& operator++();
    bool operator==(const Iterator& other) const { return index == other.index; }
  };
  struct Items {
    Iterator first;
    Iterator last;

    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
    [[nodiscard]] bool empty() const { return first == last; }
  };

  /// `label` is the key that leads to it, for messages.
  Json(const JsonDocument& document, std::size_t index, std::string_view label)
      : document_(&document), index_(index), label_(label) {}

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool boolean() const;
  /// Finite. It may stand in quotes.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string_view string() const;
  /// A string or a whole number that passes validate_name().
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Items items() const;

  /// A member of an object. One that is null counts as absent, and one that stands twice is refused.
  [[nodiscard]] std::optional<Json> find(std::string_view key) const;
  [[nodiscard]] Json operator[](std::string_view key) const;
  /// The items of a list that may be absent.
  [[nodiscard]] Items items_of(std::string_view key) const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  [[nodiscard]] std::size_t line() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] Items children(Kind wanted, std::string_view what) const;
  [[noreturn]] void expected(std::string_view what) const;

  const JsonDocument* document_;
  std::size_t index_;
  std::string_view label_;
};

/// A parsed JSON file, as a flat list of 16 bytes a value.
class JsonDocument {
 public:
  /// Reads the rest of `text`, skipping comments.
  explicit JsonDocument(Text& text);
  [[nodiscard]] Json root() const { return {*this, 0, "the file"}; }

 private:
  friend class Json;
  friend struct Json::Iterator;
  class Builder;

  struct Node {
    double number = 0;       ///< Also a boolean, and the offset of a string in `strings_`.
    std::uint32_t size = 0;  ///< Of a string; for a list or an object, how many nodes lie within it.
    std::uint32_t line : 29;
    Json::Kind kind : 3;
  };

  const Text& text_;
  std::deque<Node> nodes_;
  std::string strings_;
};
}  // namespace ktpg::readers
