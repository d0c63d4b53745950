#pragma once
#include <memory>
#include <nlohmann/json.hpp>

#include "daemon/control/client.hpp"
#include "tools/common/command_line.hpp"

namespace hakofleet {
/// A subcommand that talks to a running service. It has --run-dir and --json.
class ServiceCommand {
 public:
  using Action = std::function<int(ServiceCommand&)>;

  /// The result lives as long as `program` does. `name` is also the request's, unless that is changed.
  static ServiceCommand& add(Command& program, const std::string& name, const std::string& description,
                             const std::string& example, Action action);

  // Each of these puts an argument into `request` under `key`.
  ServiceCommand& positional(const std::string& name, const std::string& help, const std::string& key);
  ServiceCommand& optional_positional(const std::string& name, const std::string& help, const std::string& key);
  ServiceCommand& text(const std::string& option, const std::string& value_name, const std::string& help,
                       const std::string& key);
  ServiceCommand& number(const std::string& option, const std::string& value_name, const std::string& help,
                         const std::string& key);
  ServiceCommand& flag(const std::string& option, const std::string& help, const std::string& key);

  [[nodiscard]] control::Client client(control::ClientOptions options = {}) const;
  /// Prints `reply` under --json, and otherwise the lines that `describe` gives.
  void print(const nlohmann::json& reply, const std::function<std::string()>& describe) const;

  nlohmann::json request;

  explicit ServiceCommand(const Command& command) : command_(command) {}

 private:
  Command command_;
  std::string run_dir_;
  bool json_ = false;
  std::map<std::string, std::string> texts_;
  std::map<std::string, bool> flags_;
};
}  // namespace hakofleet
