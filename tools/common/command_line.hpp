#pragma once
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace hakofleet {
inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
/// From the planner: too many channels belong to removed robots, and the master is to replace the region.
inline constexpr int kExitRegionExhausted = 75;

/// A handle on a program or one of its subcommands: a thin cover over CLI11, which is slow to compile.
/// Whatever is bound by reference must live until Program::run() returns.
class Command {
 public:
  /// Takes an argument's text, and throws ktpg::InputError to refuse it.
  using Setter = std::function<void(std::string_view)>;

  /// `example` is one or more command lines, shown at the end of --help.
  Command subcommand(const std::string& name, const std::string& description, const std::string& example);

  Command& positional(const std::string& name, const std::string& help, std::string& value);
  Command& optional_positional(const std::string& name, const std::string& help, std::string& value);
  /// `names` is as in "-o,--output", and `value_name` as in "FILE". Given twice, the last one counts.
  Command& option(const std::string& names, const std::string& value_name, const std::string& help, Setter set);
  Command& option(const std::string& names, const std::string& value_name, const std::string& help, std::string& value);
  /// May be given any number of times.
  Command& option(const std::string& names, const std::string& value_name, const std::string& help,
                  std::vector<std::string>& values);
  Command& flag(const std::string& names, const std::string& help, bool& value);
  /// The heading in --help of the options added from now on. An empty one hides them.
  Command& group(const std::string& heading);

  /// What to do, once all arguments are parsed, if this is the innermost command named. Returns the exit code.
  void action(std::function<int()> act);

 protected:
  Command(CLI::App* app, std::function<int()>* chosen) : app_(app), chosen_(chosen) {}

  CLI::App* app_;
  std::function<int()>* chosen_;
};

/// The outermost command. It and its subcommands have --help and --version.
class Program : public Command {
 public:
  Program(const std::string& name, const std::string& description, const std::string& example);
  ~Program();

  /// Parses, runs the chosen action and returns the exit code. Errors go to standard error: bad arguments and
  /// ktpg::InputError give kExitBadInput; any other exception, or a failed write to standard output, kExitFailed.
  int run(int argc, const char* const* argv);

 private:
  int parse_and_act(int argc, const char* const* argv);

  std::unique_ptr<CLI::App> root_;
  std::function<int()> action_;
};
}  // namespace hakofleet
