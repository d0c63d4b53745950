#pragma once
#include <toml++/toml.h>

#include <concepts>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/values.hpp"

namespace hakofleet {
/// One TOML table being read. A key that is absent leaves its value alone; a key that nobody asks for is refused.
/// Every refusal is a ktpg::InputError with the file and the line. Private to this folder: it includes toml++.
class Section {
 public:
  using Reader = std::function<void(Section&)>;
  /// Lets `reader` read `table`, then refuses the keys that are left.
  static void visit(const toml::table& table, const std::string& file, std::string path, const Reader& reader);

  void read(std::string_view key, bool& value);
  void read(std::string_view key, double& value);
  void read(std::string_view key, std::string& value);
  /// A relative path starts from the configuration file's folder.
  void read(std::string_view key, std::filesystem::path& value);
  /// [x, y]
  void read(std::string_view key, ktpg::Point& value);
  template <std::unsigned_integral Count>
  void read(std::string_view key, Count& value) {
    read_count(key, std::numeric_limits<Count>::max(), [&](std::uint64_t count) { value = static_cast<Count>(count); });
  }
  template <typename Enum>
  void read(std::string_view key, Enum& value, Words words) {
    parse(key, [&](std::string_view word) { value = parse_word<Enum>(word, words); });
  }
  template <typename Value>
  void read(std::string_view key, std::optional<Value>& value) {
    Value absent{};
    read(key, has(key) ? value.emplace() : absent);
  }
  template <typename Number>
  void read(std::string_view key, Number& value, std::type_identity_t<Number> least,
            std::type_identity_t<Number> most) {
    read(key, value);
    if (has(key)) check_range(key, static_cast<double>(value), static_cast<double>(least), static_cast<double>(most));
  }
  /// A string or a whole number, not empty.
  void read_name(std::string_view key, std::string& value);
  /// Hands a string, or each of a list of them, to `parser`, which may throw ktpg::InputError.
  void parse(std::string_view key, const std::function<void(std::string_view)>& parser);
  void parse_each(std::string_view key, const std::function<void(std::string_view)>& parser);

  /// [key]
  void table(std::string_view key, const Reader& reader);
  /// Each [[key]], in file order.
  void each_table(std::string_view key, const Reader& reader);
  /// Each [key.NAME].
  void each_named_table(std::string_view key, const std::function<void(const std::string& name, Section&)>& reader);

  /// `check` runs after each value read from now on, and the InputError that it throws is blamed on that value.
  void check_each(std::function<void()> check) { check_ = std::move(check); }
  /// Blames the InputError that `check` throws on the table as a whole.
  void check(const std::function<void()>& check) const;
  void require(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return table_.contains(key); }
  /// "FILE:LINE" of `key`, or of the table if it has none such.
  [[nodiscard]] std::string where(std::string_view key = {}) const;
  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;

 private:
  Section(const toml::table& table, const std::string& file, std::string path)
      : table_(table), file_(file), path_(std::move(path)) {}

  const toml::node* take(std::string_view key);
  void convert(std::string_view key, const std::function<void(const toml::node&)>& converter);
  void read_count(std::string_view key, std::uint64_t most, const std::function<void(std::uint64_t)>& store);
  void check_range(std::string_view key, double value, double least, double most) const;
  void refuse_unknown_keys() const;
  [[nodiscard]] std::string path_to(std::string_view key) const;

  const toml::table& table_;
  const std::string& file_;
  std::string path_;
  std::vector<std::string> known_;
  std::function<void()> check_;
};
}  // namespace hakofleet
