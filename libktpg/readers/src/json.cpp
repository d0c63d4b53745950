#include "json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ktpg::readers {
namespace {
/// The characters of a Text's lines. No JSON token spans lines, so dropping blank and comment lines is safe.
class Characters {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  Characters() = default;
  explicit Characters(Text& text) : text_(&text) {}

  char operator*() const { return at_ < line_.size() ? line_[at_] : '\n'; }
  Characters& operator++() {
    ++at_;
    return *this;
  }
  /// Only compares with the end. The next line is fetched here, at the last moment, so that the Text's line number
  /// is still that of the token just read.
  bool operator==(const Characters& /*end*/) const {
    if (at_ <= line_.size()) return false;
    const auto next = text_->next_line(kMaxFileBytes);
    if (!next) return true;
    line_ = *next;
    at_ = 0;
    return false;
  }

 private:
  Text* text_ = nullptr;
  mutable std::string_view line_;
  mutable std::size_t at_ = 1;
};
}  // namespace

/// Takes nlohmann-json's SAX events.
class JsonDocument::Builder {
 public:
  explicit Builder(JsonDocument& document) : document_(document) {}

  bool null() { return add(Json::Kind::kNull); }
  bool boolean(bool value) { return add(Json::Kind::kBool, value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return add(Json::Kind::kNumber, static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return add(Json::Kind::kNumber, static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return add(Json::Kind::kNumber, value); }
  bool string(const std::string& value) {
    add(Json::Kind::kString, static_cast<double>(document_.strings_.size()), value.size());
    document_.strings_ += value;
    return true;
  }
  bool key(const std::string& value) { return string(value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::Kind::kObject); }
  bool start_array(std::size_t /*size*/) { return open(Json::Kind::kList); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) const {
    std::string_view cause = error.what();
    if (cause.find("unexpected end of input") != std::string_view::npos) {
      document_.text_.fail("the file ends before its JSON does; was it cut short?");
    }
    // The library's own position does not count the lines that were skipped.
    cause.remove_prefix(cause.find(" - ") != std::string_view::npos ? cause.find(" - ") + 3 : 0);
    cause = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 160));
    document_.text_.fail(fmt::format("not valid JSON: {}", cause));
  }

 private:
  bool add(Json::Kind kind, double number = 0, std::size_t size = 0) {
    if (document_.nodes_.size() == kMaxJsonValues) {
      document_.text_.fail(fmt::format("it has more than the limit of {} keys and values", kMaxJsonValues));
    }
    constexpr std::uint32_t kLastLine = (1U << 29U) - 1;
    const auto line = static_cast<std::uint32_t>(std::min<std::size_t>(document_.text_.line_number(), kLastLine));
    document_.nodes_.push_back(Node{number, static_cast<std::uint32_t>(size), line & kLastLine, kind});
    return true;
  }
  bool open(Json::Kind kind) {
    if (open_.size() == kMaxNesting)
      document_.text_.fail(fmt::format("it nests deeper than the limit of {}", kMaxNesting));
    open_.push_back(document_.nodes_.size());
    return add(kind);
  }
  bool close() {
    document_.nodes_[open_.back()].size = static_cast<std::uint32_t>(document_.nodes_.size() - open_.back() - 1);
    open_.pop_back();
    return true;
  }

  JsonDocument& document_;
  std::vector<std::size_t> open_;
};

JsonDocument::JsonDocument(Text& text) : text_(text) {
  Builder builder(*this);
  nlohmann::json::sax_parse(Characters(text), Characters(), &builder, nlohmann::json::input_format_t::json,
                            /*strict=*/true, /*ignore_comments=*/true);
}

Json::Iterator& Json::Iterator::operator++() {
  const JsonDocument::Node& node = document->nodes_[index];
  index += 1 + (node.kind >= Kind::kList ? node.size : 0);
  return *this;
}

Json::Kind Json::kind() const { return document_->nodes_[index_].kind; }
std::size_t Json::line() const { return document_->nodes_[index_].line; }
void Json::fail(std::string_view cause) const { document_->text_.fail_at(line(), cause); }
void Json::expected(std::string_view what) const { fail(fmt::format("expected {} in \"{}\"", what, label_)); }

bool Json::boolean() const {
  if (kind() != Kind::kBool) expected("true or false");
  return document_->nodes_[index_].number != 0;
}

double Json::number() const {
  if (kind() == Kind::kNumber) return document_->nodes_[index_].number;
  const auto value = kind() == Kind::kString ? to_number(trim(string())) : std::nullopt;
  if (!value) expected("a number");
  return *value;
}

std::string_view Json::string() const {
  const JsonDocument::Node& node = document_->nodes_[index_];
  if (node.kind != Kind::kString) expected("a string");
  return std::string_view(document_->strings_).substr(static_cast<std::size_t>(node.number), node.size);
}

std::string Json::name() const {
  const bool is_whole = kind() == Kind::kNumber && std::abs(number()) < 1e15 && number() == std::floor(number());
  std::string text = is_whole ? std::to_string(static_cast<std::int64_t>(number())) : std::string(string());
  document_->text_.check_name(line(), text);
  return text;
}

Json::Items Json::children(Kind wanted, std::string_view what) const {
  if (kind() != wanted) expected(what);
  return {{document_, index_ + 1, label_}, {document_, index_ + 1 + document_->nodes_[index_].size, label_}};
}

Json::Items Json::items() const { return children(Kind::kList, "a list"); }

std::optional<Json> Json::find(std::string_view key) const {
  std::optional<Json> found;
  const Items members = children(Kind::kObject, "an object");
  for (Iterator member = members.begin(); member != members.end(); ++ ++member) {
    const std::string_view member_key = (*member).string();
    if (member_key != key) continue;
    if (found) (*member).fail(fmt::format("the key \"{}\" stands twice", key));
    found.emplace(*document_, member.index + 1, member_key);
  }
  return found && found->kind() == Kind::kNull ? std::nullopt : found;
}

Json Json::operator[](std::string_view key) const {
  const auto found = find(key);
  if (!found) fail(fmt::format("the key \"{}\" is missing from this object in \"{}\"", key, label_));
  return *found;
}

Json::Items Json::items_of(std::string_view key) const {
  const auto list = find(key);
  return list ? list->items() : Items{};
}

void Json::allow_only(std::initializer_list<std::string_view> keys) const {
  const Items members = children(Kind::kObject, "an object");
  for (Iterator member = members.begin(); member != members.end(); ++ ++member) {
    if (std::ranges::find(keys, (*member).string()) != keys.end()) continue;
    (*member).fail(
        fmt::format("unknown key {}; the keys here are: {}", excerpt((*member).string()), fmt::join(keys, ", ")));
  }
}
}  // namespace ktpg::readers
