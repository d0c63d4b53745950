#include "hako/config.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "hako/inspector.hpp"

namespace hako {
namespace {
using nlohmann::json;

bool is_exact_integer(double number) { return std::trunc(number) == number && std::abs(number) <= 0x1p53; }

/// A JSON value that knows where it came from.
class Node {
 public:
  Node(const json& value, std::string place) : value_(value), place_(std::move(place)) {}

  [[nodiscard]] bool has(const char* key) const { return value_.contains(key) && !value_[key].is_null(); }

  [[nodiscard]] Node operator[](const char* key) const {
    if (!has(key)) fail(fmt::format("has no \"{}\"", key));
    return {value_[key], fmt::format("{}/{}", place_, key)};
  }

  [[nodiscard]] std::vector<Node> items() const {
    if (!value_.is_array()) fail("must be a list");
    std::vector<Node> items;
    for (const json& item : value_) items.emplace_back(item, fmt::format("{}/{}", place_, items.size()));
    return items;
  }

  [[nodiscard]] std::string text() const {
    if (!value_.is_string()) fail("must be a string");
    return value_.get<std::string>();
  }

  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const {
    // JSON has one number type, so 8.0 and 6e8 are whole numbers too.
    const bool is_whole =
        value_.is_number_integer() || (value_.is_number_float() && is_exact_integer(value_.get<double>()));
    if (!is_whole || value_.get<std::int64_t>() < least || value_.get<std::int64_t>() > most) {
      fail(fmt::format("must be a whole number from {} to {}", least, most));
    }
    return value_.get<std::int64_t>();
  }

  [[noreturn]] void fail(std::string_view fault) const {
    throw Error(Errc::kInvalidArgument, fmt::format("{} {}", place_, fault));
  }

 private:
  const json& value_;
  std::string place_;
};

class Document {
 public:
  explicit Document(const std::filesystem::path& path) : name_(path.string()) {
    std::ifstream file(path);
    if (!file) {
      throw Error(Errc::kInvalidArgument,
                  fmt::format("cannot read '{}': {}", name_, std::generic_category().message(errno)));
    }
    try {
      value_ = json::parse(file);
    } catch (const std::exception& error) {
      throw Error(Errc::kInvalidArgument, fmt::format("cannot read '{}' as JSON: {}", name_, error.what()));
    }
  }
  [[nodiscard]] Node root() const { return {value_, name_ + "#"}; }

 private:
  std::string name_;
  json value_;
};

ChannelSpec read_entry(const Node& entry, const char* name_key) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  return {.logical_id = static_cast<std::int32_t>(entry["channel_id"].integer(0, kMost)),
          .size = static_cast<std::size_t>(entry["pdu_size"].integer(1, kMost)),
          .label = entry[name_key].text()};
}

using ChannelsByTypesId = std::map<std::string, std::vector<ChannelSpec>>;

ChannelsByTypesId read_type_files(const Node& paths, const std::filesystem::path& directory) {
  ChannelsByTypesId types;
  for (const Node& item : paths.items()) {
    auto& channels = types[item["id"].text()];
    const Document file(directory / item["path"].text());
    for (const Node& entry : file.root().items()) channels.push_back(read_entry(entry, "name"));
  }
  return types;
}

std::vector<ChannelSpec> compact_channels(const Node& robot, const ChannelsByTypesId& types) {
  const Node id = robot["pdutypes_id"];
  const auto found = types.find(id.text());
  if (found == types.end()) id.fail(fmt::format("is \"{}\", which is not an id under \"paths\"", id.text()));
  return found->second;
}

std::vector<ChannelSpec> legacy_channels(const Node& robot) {
  if (robot.has("pdutypes_id")) robot.fail("has a \"pdutypes_id\", but the file has no \"paths\"");
  std::vector<ChannelSpec> channels;
  for (const char* list : {"shm_pdu_writers", "rpc_pdu_writers", "shm_pdu_readers", "rpc_pdu_readers"}) {
    if (!robot.has(list)) continue;
    for (const Node& entry : robot[list].items()) channels.push_back(read_entry(entry, "org_name"));
  }
  return channels;
}

bool is_set(const char* variable) { return variable != nullptr && *variable != '\0'; }

}  // namespace

std::vector<ChannelSpec> read_pdu_definitions(const std::filesystem::path& path) {
  const Document file(path);
  const Node root = file.root();
  const bool compact = root.has("paths");
  const ChannelsByTypesId types = compact ? read_type_files(root["paths"], path.parent_path()) : ChannelsByTypesId();

  std::vector<ChannelSpec> channels;
  std::set<std::pair<std::string, std::int32_t>> seen;
  for (const Node& robot : root["robots"].items()) {
    const std::string name = robot["name"].text();
    for (ChannelSpec& channel : compact ? compact_channels(robot, types) : legacy_channels(robot)) {
      channel.robot = name;
      if (seen.emplace(name, channel.logical_id).second) channels.push_back(std::move(channel));
    }
  }
  return channels;
}

RuntimeConfig read_runtime_config(const std::filesystem::path& system_file, const std::filesystem::path& default_dir) {
  RuntimeConfig config{.run_dir = default_dir};
  const char* chosen_file = std::getenv("HAKO_CONFIG_PATH");
  const std::filesystem::path path = is_set(chosen_file) ? chosen_file : system_file;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return config;
  const Document file(path);
  const Node root = file.root();
  // Installing Hakoniwa beside a running fleet must not redirect that fleet's clients.
  const bool keeps_run_dir =
      is_set(std::getenv("HAKO_RUN_DIR")) || (!is_set(chosen_file) && has_live_master(default_dir));
  if (root.has("core_mmap_path") && !keeps_run_dir) config.run_dir = root["core_mmap_path"].text();
  if (root.has("asset_timeout_usec")) {
    config.asset_timeout = std::chrono::microseconds(root["asset_timeout_usec"].integer(1, kNever));
  }
  return config;
}

}  // namespace hako
