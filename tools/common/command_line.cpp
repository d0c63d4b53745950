#include "tools/common/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
void describe(CLI::App& app, const std::string& program, const std::string& example) {
  app.footer(example.empty() ? "" : "Example:\n  " + CLI::detail::find_and_replace(example, "\n", "\n  "));
  app.set_version_flag("--version", program + " " HAKOFLEET_VERSION, "Print the version and exit");
}

/// The words that name the innermost command parsed, as in "ktpg simulate".
std::string command_words(const CLI::App& app) {
  const auto inner = app.get_subcommands();
  return inner.empty() ? app.get_name() : app.get_name() + " " + command_words(*inner.front());
}

CLI::callback_t for_each_value(const std::string& names, Command::Setter set) {
  return [name = names.substr(names.rfind(',') + 1), set = std::move(set)](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) set(text);
    } catch (const ktpg::InputError& error) {
      throw ktpg::InputError(name + ": " + error.what());
    }
    return true;
  };
}

/// An empty value is most often a shell variable that was never set, and must not pass for an absent option.
Command::Setter store_in(std::string& value) {
  return [&value](std::string_view text) {
    if (text.empty()) throw ktpg::InputError("the value is empty");
    value = text;
  };
}
}  // namespace

Command Command::subcommand(const std::string& name, const std::string& description, const std::string& example) {
  CLI::App* inner = app_->require_subcommand(0, 1)->add_subcommand(name, description)->group("Commands");
  CLI::App* root = app_;
  while (root->get_parent() != nullptr) root = root->get_parent();
  inner->option_defaults()->group("Options");
  describe(*inner, root->get_name(), example);
  return {inner, chosen_};
}

Command& Command::positional(const std::string& name, const std::string& help, std::string& value) {
  app_->add_option(name, for_each_value(name, store_in(value)), help)->required()->option_text(" ");
  return *this;
}

Command& Command::optional_positional(const std::string& name, const std::string& help, std::string& value) {
  app_->add_option(name, for_each_value(name, store_in(value)), help)->option_text(" ");
  return *this;
}

Command& Command::option(const std::string& names, const std::string& value_name, const std::string& help, Setter set) {
  app_->add_option(names, for_each_value(names, std::move(set)), help)->take_last()->option_text(value_name);
  return *this;
}

Command& Command::option(const std::string& names, const std::string& value_name, const std::string& help,
                         std::string& value) {
  return option(names, value_name, help, store_in(value));
}

Command& Command::option(const std::string& names, const std::string& value_name, const std::string& help,
                         std::vector<std::string>& values) {
  const auto append = [&values](std::string_view text) { values.emplace_back(text); };
  app_->add_option(names, for_each_value(names, append), help)->take_all()->option_text(value_name);
  return *this;
}

Command& Command::flag(const std::string& names, const std::string& help, bool& value) {
  app_->add_flag_callback(
      names, [&value] { value = true; }, help);
  return *this;
}

Command& Command::group(const std::string& heading) {
  app_->option_defaults()->group(heading);
  return *this;
}

void Command::action(std::function<int()> act) {
  // CLI11 calls the innermost command back first.
  app_->final_callback([chosen = chosen_, act = std::move(act)] {
    if (!*chosen) *chosen = act;
  });
}

Program::Program(const std::string& name, const std::string& description, const std::string& example)
    : Command(nullptr, &action_), root_(std::make_unique<CLI::App>(description, name)) {
  app_ = root_.get();
  app_->get_formatter()->column_width(32);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
  describe(*app_, name, example);
}

Program::~Program() = default;

int Program::parse_and_act(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app_->exit(help);
  } catch (const CLI::ParseError& error) {
    throw ktpg::InputError(std::string(error.what()) + "; see '" + command_words(*app_) + " --help'");
  }
  if (action_) return action_();
  std::fputs(app_->help().c_str(), stderr);
  return kExitBadInput;
}

int Program::run(int argc, const char* const* argv) {
  const auto report = [&](const char* message, int code) {
    std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), message);
    return code;
  };
  try {
    const int code = parse_and_act(argc, argv);
    const bool written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    return written ? code : report("cannot write to standard output", kExitFailed);
  } catch (const ktpg::InputError& error) {
    return report(error.what(), kExitBadInput);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kExitFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kExitFailed);
  }
}
}  // namespace hakofleet
