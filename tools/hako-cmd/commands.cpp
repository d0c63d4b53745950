#include "commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "hako/client.hpp"

namespace hako::cmd {
namespace {
using namespace std::chrono_literals;

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(Errc::kSystem, "cannot write the output: " + std::generic_category().message(errno));
  }
}

void require_master(const Inspector& inspector, const Options& options) {
  if (inspector.master().alive) return;
  throw Error(Errc::kNoMaster, fmt::format("the master of '{}' has died; start it again, and it will take over what "
                                           "is there",
                                           options.run_dir.string()));
}

Inspector inspect(const Options& options) {
  Inspector inspector(options.run_dir);
  require_master(inspector, options);
  return inspector;
}

ChannelInfo chosen_channel(const Inspector& inspector, const Options& options) {
  if (auto channel = inspector.channel(options.real_id)) return std::move(*channel);
  throw Error(Errc::kInvalidArgument,
              fmt::format("there is no channel {}; `hako-cmd real_cid ROBOT LOGICAL_ID` finds one", options.real_id));
}

Sample read_value(const Inspector& inspector, std::uint32_t real_id, std::vector<std::byte>& value) {
  if (const auto sample = inspector.read(real_id, value)) return *sample;
  throw Error(Errc::kDamaged,
              fmt::format("cannot copy channel {}: it is damaged, or written faster than it can be copied", real_id));
}

Snapshot take_snapshot(const Inspector& inspector) {
  return {inspector.master(), inspector.assets(), inspector.channels(), std::chrono::steady_clock::now()};
}

bool wants_more(const Options& options, std::uint64_t printed) { return options.count == 0 || printed < options.count; }

}  // namespace

void give(Command command, const Options& options) {
  Client client(options.run_dir);
  client.command(command);
  if (options.wait) {
    const Inspector inspector(options.run_dir);
    for (State state = client.state();
         state == State::kRunnable || state == State::kStopping || state == State::kResetting; state = client.state()) {
      require_master(inspector, options);
      std::this_thread::sleep_for(2ms);
    }
    if (client.state() >= State::kError) {
      throw Error(Errc::kRefused, fmt::format("{} ended in the state {}; `hako-cmd plog` says why", to_string(command),
                                              to_string(client.state())));
    }
  }
  print(render_command(command, client.state(), options.format));
}

void status(const Options& options) { print(render_status(inspect(options).master(), options.format)); }

void list_assets(const Options& options) { print(render_assets(inspect(options).assets(), options.format)); }

void real_cid(const Options& options) {
  const auto id = inspect(options).real_id(options.robot, options.logical_id);
  print(fmt::format("{}\n", id ? std::int64_t{*id} : -1));
}

void dump(const Options& options) {
  const Inspector inspector = inspect(options);
  const ChannelInfo channel = chosen_channel(inspector, options);
  std::vector<std::byte> value;
  const Sample sample = read_value(inspector, channel.id, value);
  if (options.format == Format::kJson) return print(render_value(channel.id, sample, value, options.format));
  value.resize(channel.size);
  print({reinterpret_cast<const char*>(value.data()), value.size()});
}

void restore(const Options& options) {
  const ChannelInfo info = chosen_channel(inspect(options), options);
  std::ifstream file(options.file, std::ios::binary);
  std::vector<char> value(info.size + 1);
  file.read(value.data(), static_cast<std::streamsize>(value.size()));
  if (!file.is_open() || file.bad()) {
    throw Error(Errc::kInvalidArgument,
                fmt::format("cannot read '{}': {}", options.file.string(), std::generic_category().message(errno)));
  }
  value.resize(static_cast<std::size_t>(file.gcount()));
  if (value.empty() || value.size() > info.size) {
    throw Error(Errc::kInvalidArgument, fmt::format("'{}' is {}: channel {} takes 1 to {} bytes", options.file.string(),
                                                    value.empty() ? "empty" : "too large", info.id, info.size));
  }
  auto channel = Client(options.run_dir).find_channel(info.id);
  if (!channel || !channel->write_prefix(std::as_bytes(std::span(value)))) {
    throw Error(Errc::kRefused,
                fmt::format("another process is in the middle of writing channel {}; try again", info.id));
  }
  if (options.format == Format::kJson) print(fmt::format("{{\"channel\":{},\"size\":{}}}\n", info.id, value.size()));
}

// This and the log are printed even after the master has died, which is when they are wanted most.
void print_meta(const Options& options) {
  const Inspector inspector(options.run_dir);
  print(render_tables(options.run_dir, take_snapshot(inspector), options.format));
  require_master(inspector, options);
}

void print_log(const Options& options) {
  const Inspector inspector(options.run_dir);
  for (std::uint64_t next = 0;; std::this_thread::sleep_for(50ms)) {
    const bool last_look = !options.follow || inspector.closed();
    for (const LogRecord& record : inspector.log(next)) {
      if (next != 0 && record.sequence != next) fmt::print(stderr, "{} records were lost\n", record.sequence - next);
      print(render_log(record, options.format));
      next = record.sequence + 1;
    }
    if (last_look) break;
  }
  if (!options.follow) require_master(inspector, options);
}

void top(const Options& options) {
  const Inspector inspector = inspect(options);
  const bool screen = options.format == Format::kText && options.count != 1 && isatty(STDOUT_FILENO) != 0;
  Snapshot before = take_snapshot(inspector);
  for (std::uint64_t printed = 0; wants_more(options, printed) && !inspector.closed(); ++printed) {
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval_s));
    Snapshot after = take_snapshot(inspector);
    print((screen ? "\x1b[H\x1b[2J" : "") + render_top(before, after, options.rows, options.format));
    before = std::move(after);
  }
}

void echo(const Options& options) {
  const Inspector inspector = inspect(options);
  std::vector<std::byte> value;
  std::uint64_t version = 0;
  for (std::uint64_t printed = 0; wants_more(options, printed); std::this_thread::sleep_for(1ms)) {
    const bool last_look = inspector.closed();
    if (chosen_channel(inspector, options).version != version) {
      const Sample sample = read_value(inspector, options.real_id, value);
      version = sample.version;
      print(render_value(options.real_id, sample, value, options.format));
      ++printed;
    }
    if (last_look) break;
  }
}

}  // namespace hako::cmd
