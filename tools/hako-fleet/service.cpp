#include "tools/hako-fleet/service.hpp"

#include <fmt/core.h>

#include "daemon/config/values.hpp"
#include "daemon/control/json.hpp"
#include "hako/types.hpp"

namespace hakofleet {
ServiceCommand& ServiceCommand::add(Command& program, const std::string& name, const std::string& description,
                                    const std::string& example, Action action) {
  const auto self = std::make_shared<ServiceCommand>(program.subcommand(name, description, example));
  self->request["request"] = name;
  self->command_.option("--run-dir", "DIR", "The service's [$HAKO_RUN_DIR, or /run/hakofleet]", self->run_dir_);
  self->command_.flag("--json", "Print one JSON object instead of text", self->json_);
  self->command_.action([self, action = std::move(action)] {
    for (const auto& [key, text] : self->texts_) {
      if (!text.empty()) self->request[key] = text;
    }
    for (const auto& [key, given] : self->flags_) self->request[key] = given;
    return action(*self);
  });
  return *self;
}

ServiceCommand& ServiceCommand::positional(const std::string& name, const std::string& help, const std::string& key) {
  command_.positional(name, help, texts_[key]);
  return *this;
}

ServiceCommand& ServiceCommand::optional_positional(const std::string& name, const std::string& help,
                                                    const std::string& key) {
  command_.optional_positional(name, help, texts_[key]);
  return *this;
}

ServiceCommand& ServiceCommand::text(const std::string& option, const std::string& value_name, const std::string& help,
                                     const std::string& key) {
  command_.option(option, value_name, help, texts_[key]);
  return *this;
}

ServiceCommand& ServiceCommand::number(const std::string& option, const std::string& value_name,
                                       const std::string& help, const std::string& key) {
  command_.option(option, value_name, help, [this, key](std::string_view text) { request[key] = parse_number(text); });
  return *this;
}

ServiceCommand& ServiceCommand::flag(const std::string& option, const std::string& help, const std::string& key) {
  command_.flag(option, help, flags_[key]);
  return *this;
}

control::Client ServiceCommand::client(control::ClientOptions options) const {
  options.run_dir = run_dir_.empty() ? hako::default_run_dir() : std::filesystem::path(run_dir_);
  return control::Client(std::move(options));
}

void ServiceCommand::print(const nlohmann::json& reply, const std::function<std::string()>& describe) const {
  fmt::print("{}", json_ ? control::to_line(reply) : describe());
}
}  // namespace hakofleet
