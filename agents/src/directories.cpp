#include "directories.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "agents/log_line.hpp"
#include "file_error.hpp"
#include "ktpg/model/error.hpp"

// toml++ is compiled into this file, so that a driver links no further library. Its namespace is renamed, because
// the driver may link another version of it.
#define TOML_ENABLE_FORMATTERS 0
#define toml hakofleet_agents_toml
#include <toml++/toml.h>

namespace hakofleet {
namespace {
namespace fs = std::filesystem;

toml::table parse_config(const fs::path& file) {
  std::ifstream stream(file);
  if (!stream) throw_file_error(errno, fmt::format("cannot open the configuration '{}'", file.string()));
  // A driver reads it a second time.
  if (!fs::is_regular_file(file)) {
    throw ktpg::InputError(fmt::format("the configuration '{}' is not a regular file", file.string()));
  }
  try {
    return toml::parse(stream);
  } catch (const toml::parse_error& error) {
    throw ktpg::InputError(
        fmt::format("{}:{}: not valid TOML: {}", file.string(), error.source().begin.line, error.description()));
  }
}

Directories read_directories(const fs::path& file) {
  const toml::table config = parse_config(file);
  const auto throw_invalid = [&](const toml::node& node, std::string_view cause) {
    throw ktpg::InputError(fmt::format("{}:{}: {}", file.string(), node.source().begin.line, cause));
  };
  const toml::node* const service = config.get("service");
  if (service == nullptr) return {};
  if (!service->is_table()) throw_invalid(*service, "service: expected a table, as in [service]");
  const auto read_path = [&](std::string_view key) -> fs::path {
    const toml::node* const node = service->as_table()->get(key);
    if (node == nullptr) return {};
    const std::string text = node->value_or(std::string());
    if (text.empty() || text.find('\0') != std::string::npos) {
      throw_invalid(*node, fmt::format("service.{}: expected a path in quotes", key));
    }
    return fs::absolute(file).parent_path() / text;
  };
  return {read_path("run_directory"), read_path("state_directory")};
}

/// The project's drivers keep their files in "robots".
bool has_robot_files(const fs::path& state_dir) { return ::access((state_dir / "robots").c_str(), W_OK) == 0; }

/// Other drivers choose their own file names. Any file is theirs in a directory that no master has locked.
bool has_other_driver_files(const fs::path& state_dir) {
  std::error_code error;
  return ::access(state_dir.c_str(), W_OK) == 0 && !fs::is_empty(state_dir, error) &&
         !fs::exists(state_dir / "master.lock", error);
}

/// Agents of release 0.1.0 ignored the configured directory, and their files must still be found.
fs::path choose_state_directory(const fs::path& configured_dir, const fs::path& default_dir) {
  if (configured_dir.empty() || configured_dir == default_dir) return default_dir;
  if (has_robot_files(configured_dir) || !(has_robot_files(default_dir) || has_other_driver_files(default_dir))) {
    return configured_dir;
  }
  log_line(kWarningPriority,
           fmt::format("using the agents' files in '{}' although service.state_directory is '{}'; move them there "
                       "while the agents are stopped, or give --state-dir",
                       default_dir.string(), configured_dir.string()));
  return default_dir;
}
}  // namespace

Directories resolve_directories(const Directories& options, const fs::path& config_file, const Directories& defaults) {
  Directories configured;
  if (!config_file.empty() && (options.run_dir.empty() || options.state_dir.empty())) {
    configured = read_directories(config_file);
    ::malloc_trim(0);  // The parsed file of a large fleet takes several times the memory of the agent.
  }
  Directories resolved = options;
  if (resolved.run_dir.empty()) resolved.run_dir = configured.run_dir.empty() ? defaults.run_dir : configured.run_dir;
  if (resolved.state_dir.empty()) resolved.state_dir = choose_state_directory(configured.state_dir, defaults.state_dir);
  return resolved;
}
}  // namespace hakofleet
