#include "daemon/config/section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/names.hpp"

namespace hakofleet {
namespace {
[[noreturn]] void expected(std::string_view what, const toml::node& found) {
  std::ostringstream type;
  type << found.type();
  throw ktpg::InputError(fmt::format("expected {}, and found a value of type {}", what, type.str()));
}

double number_of(const toml::node& node) {
  if (!node.is_number()) expected("a number", node);
  const double number =
      node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
  if (!std::isfinite(number)) throw ktpg::InputError("the number must be finite");
  return number;
}

const std::string& string_of(const toml::node& node) {
  if (!node.is_string()) expected("a string in quotes", node);
  return node.as_string()->get();
}
}  // namespace

void Section::visit(const toml::table& table, const std::string& file, std::string path, const Reader& reader) {
  Section section(table, file, std::move(path));
  reader(section);
  section.refuse_unknown_keys();
}

void Section::read(std::string_view key, bool& value) {
  convert(key, [&](const toml::node& node) {
    if (!node.is_boolean()) expected("true or false", node);
    value = node.as_boolean()->get();
  });
}

void Section::read(std::string_view key, double& value) {
  convert(key, [&](const toml::node& node) { value = number_of(node); });
}

void Section::read(std::string_view key, std::string& value) {
  parse(key, [&](std::string_view text) { value = text; });
}

void Section::read(std::string_view key, std::filesystem::path& value) {
  parse(key, [&](std::string_view text) {
    if (text.empty() || text.find('\0') != std::string_view::npos) throw ktpg::InputError("expected a path");
    value = std::filesystem::absolute(file_).parent_path() / text;
  });
}

void Section::read(std::string_view key, ktpg::Point& value) {
  convert(key, [&](const toml::node& node) {
    const toml::array* pair = node.as_array();
    if (pair == nullptr || pair->size() != 2) throw ktpg::InputError("expected two numbers, as in [0, 2.5]");
    value = {number_of((*pair)[0]), number_of((*pair)[1])};
  });
}

void Section::read_count(std::string_view key, std::uint64_t most, const std::function<void(std::uint64_t)>& store) {
  convert(key, [&](const toml::node& node) {
    if (!node.is_integer()) expected("a whole number", node);
    store(parse_count(std::to_string(node.as_integer()->get()), most));
  });
}

void Section::read_name(std::string_view key, std::string& value) {
  convert(key, [&](const toml::node& node) {
    value = node.is_integer() ? std::to_string(node.as_integer()->get()) : string_of(node);
    ktpg::validate_name(value);
  });
}

void Section::parse(std::string_view key, const std::function<void(std::string_view)>& parser) {
  convert(key, [&](const toml::node& node) { parser(string_of(node)); });
}

void Section::parse_each(std::string_view key, const std::function<void(std::string_view)>& parser) {
  convert(key, [&](const toml::node& node) {
    if (!node.is_array()) expected("a list of strings", node);
    for (const toml::node& item : *node.as_array()) parser(string_of(item));
  });
}

void Section::table(std::string_view key, const Reader& reader) {
  const toml::node* node = take(key);
  if (node == nullptr) return;
  if (!node->is_table()) fail(key, fmt::format("expected a table, as in [{}]", path_to(key)));
  visit(*node->as_table(), file_, path_to(key), reader);
}

void Section::each_table(std::string_view key, const Reader& reader) {
  const toml::node* node = take(key);
  if (node == nullptr) return;
  const toml::array* tables = node->as_array();
  if (tables == nullptr || !(tables->empty() || tables->is_array_of_tables())) {
    fail(key, fmt::format("expected a list of tables, each headed [[{}]]", path_to(key)));
  }
  for (const toml::node& item : *tables) visit(*item.as_table(), file_, path_to(key), reader);
}

void Section::each_named_table(std::string_view key, const std::function<void(const std::string&, Section&)>& reader) {
  table(key, [&](Section& parent) {
    for (const auto& entry : parent.table_) {
      const std::string name(entry.first.str());
      parent.check([&] { ktpg::validate_name(name); });
      parent.table(name, [&](Section& child) { reader(name, child); });
    }
  });
}

void Section::check(const std::function<void()>& check) const {
  try {
    check();
  } catch (const ktpg::InputError& error) {
    throw ktpg::InputError(fmt::format("{}: {}", where(), error.what()));
  }
}

void Section::require(std::string_view key) const {
  if (!has(key)) fail(key, "this key is required");
}

std::string Section::where(std::string_view key) const {
  const toml::node* node = table_.get(key);
  return fmt::format("{}:{}", file_, (node != nullptr ? node->source() : table_.source()).begin.line);
}

void Section::fail(std::string_view key, std::string_view cause) const {
  throw ktpg::InputError(fmt::format("{}: {}: {}", where(key), path_to(key), cause));
}

const toml::node* Section::take(std::string_view key) {
  known_.emplace_back(key);
  return table_.get(key);
}

void Section::convert(std::string_view key, const std::function<void(const toml::node&)>& converter) {
  const toml::node* node = take(key);
  if (node == nullptr) return;
  try {
    converter(*node);
    if (check_) check_();
  } catch (const ktpg::InputError& error) {
    fail(key, error.what());
  }
}

void Section::check_range(std::string_view key, double value, double least, double most) const {
  if (value < least || value > most) fail(key, fmt::format("it is {}; it must be from {} to {}", value, least, most));
}

void Section::refuse_unknown_keys() const {
  for (const auto& entry : table_) {
    const std::string_view key = entry.first.str();
    if (std::ranges::find(known_, key) != known_.end()) continue;
    throw ktpg::InputError(fmt::format("{}: unknown key {:?}; the keys {} are: {}", where(key), key,
                                       path_.empty() ? "at the top" : fmt::format("of [{}]", path_),
                                       fmt::join(known_, ", ")));
  }
}

std::string Section::path_to(std::string_view key) const {
  return path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
}
}  // namespace hakofleet
