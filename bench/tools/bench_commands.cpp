// bench_commands: the whole-process time of every command, in ms, for 30, 1,000 and 10,000 robots.
#include <fmt/format.h>

#include <algorithm>
#include <utility>  // Asio 1.74 needs it, and does not include it.

#include <boost/asio/ip/tcp.hpp>

#include "daemon/harness.hpp"
#include "hako/client.hpp"
#include "hako/master.hpp"
#include "ktpg/readers/write.hpp"
#include "libktpg/plans.hpp"

namespace hakofleet::test {
namespace {
using Table = std::vector<std::pair<std::string, std::string>>;

class Site : public Workspace {
 public:
  Site(const ktpg::Plan& plan, Table& table) : plan_(plan), table_(table) {
    const auto& cells = plan.layout->data().positions;
    const auto width = static_cast<std::size_t>(std::ranges::max(cells, {}, &ktpg::Point::x).x) + 1;
    std::vector<std::string> rows(static_cast<std::size_t>(cells.back().y) + 1, std::string(width, '@'));
    for (const ktpg::Point cell : cells) rows[static_cast<std::size_t>(cell.y)][static_cast<std::size_t>(cell.x)] = '.';
    write("map", fmt::format("type octile\nheight {}\nwidth {}\nmap\n{}\n", rows.size(), width, fmt::join(rows, "\n")));
    std::ofstream scenario(path("scen"));
    scenario << "version 1\n";
    for (const ktpg::RobotPlan& robot : plan.robots) {
      const ktpg::Point start = cells[robot.visits.front().place];
      const ktpg::Point goal = cells[robot.visits.back().place];
      scenario << fmt::format("0\tmap\t{}\t{}\t{}\t{}\t{}\t{}\t0\n", width, rows.size(), start.x, start.y, goal.x,
                              goal.y);
    }
    std::ofstream file(path("plan"));
    ktpg::write_agent_paths(plan, file);
  }

  void time_files() {
    const Words plan{path("plan"), "--map", path("map")};
    time("ktpg check", "ktpg", Words{"check"} + plan);
    time("ktpg simulate --order keep --trace", "ktpg",
         Words{"simulate", "--order", "keep", "--trace", path("trace")} + plan);
    time("ktpg simulate", "ktpg", Words{"simulate"} + plan);
    time("ktpg report", "ktpg", Words{"report", path("trace"), "-o", path("page"), "--plan"} + plan);
    time("ktpg compare", "ktpg", {"compare", path("plan")});
    time("ktpg route", "ktpg", {"route", path("map"), path("scen"), "-o", path("routed")});
    time("hako-fleet run --order keep", "hako-fleet", Words{"run", "--order", "keep"} + plan);
  }

  /// Against a fleet of agents that has driven the plan, and so has a history.
  void time_finished_fleet() {
    const auto fleet = start(
        "hako-fleet", Words{"run", path("plan"), "--map", path("map"), "--order", "keep", "--stay"} + directories());
    while (fleet->is_running() && summary()["finished"] == false) std::this_thread::sleep_for(500ms);
    time("hako-fleet wait", "hako-fleet", {"wait"});
    time("hako-fleet export", "hako-fleet", {"export", path("history")});
    time_viewer();
    for (const Words& words : std::vector<Words>{{"status"},
                                                 {"ls"},
                                                 {"plog"},
                                                 {"pmeta"},
                                                 {"jmeta"},
                                                 {"real_cid", "0", "0"},
                                                 {"dump", "0"},
                                                 {"echo", "0", "-n", "1"},
                                                 {"top", "-n", "1", "--interval", "0.001"}}) {
      time("hako-cmd " + words[0], "hako-cmd", words);
    }
    const std::uint32_t channel = hako::Client(run_dir).create_channel({.robot = "bench", .size = 64}).id();
    time("hako-cmd restore", "hako-cmd", {"restore", std::to_string(channel), write("value", "abcd")});
    for (const std::string verb : {"stop", "start"}) time("hako-cmd " + verb, "hako-cmd", {verb, "--wait"});
    fleet->signal(SIGTERM);
    fleet->wait();
    fs::remove_all(state_dir);
  }

  /// Against a fleet that has the whole plan ahead of it, but no agents to drive it.
  void time_busy_fleet() {
    const std::string config = write("config", fmt::format("[service]\nmax_robots = {}\n", plan_.robots.size()));
    const auto master = start("hako-master", directories() + Words{"--map", path("map"), "--config", config});
    static_cast<void>(summary());
    const std::string origin = plan_.layout->place_name(plan_.robots[1].visits.front().place);
    const std::string goal = plan_.layout->place_name(plan_.robots[1].visits.back().place);
    time("hako-fleet submit", "hako-fleet", {"submit", path("plan")});
    std::this_thread::sleep_for(1s);  // For the planner to make the robots' channels.
    for (const Words& words : std::vector<Words>{{"status"},
                                                 {"why", "0"},
                                                 {"goto", "1", goal},
                                                 {"hold", "0"},
                                                 {"resume", "0"},
                                                 {"block", goal},
                                                 {"unblock", goal},
                                                 {"cancel", "0"},
                                                 {"remove", "1"},
                                                 {"add", "1", origin}}) {
      time("hako-fleet " + words[0], "hako-fleet", words);
    }
  }

  /// A fleet refuses a reset, so this is a bare master with a channel for each robot.
  void time_reset() {
    const auto robots = static_cast<std::uint32_t>(plan_.robots.size());
    const hako::Master master({.run_dir = runtime_dir / "bare", .capacities = {.channels = robots}});
    hako::Client client(runtime_dir / "bare");
    for (const ktpg::RobotPlan& robot : plan_.robots) client.create_channel({.robot = robot.name, .size = 64});
    time("hako-cmd reset", "hako-cmd", {"reset", "--wait", "--run-dir", runtime_dir / "bare"});
  }

 private:
  void time_viewer() {
    std::unique_ptr<Process> viewer;
    std::string port;
    const auto get = [&](const std::string& page) {
      boost::asio::ip::tcp::iostream http("127.0.0.1", port);
      http << "GET " << page << " HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n" << std::flush;
      const std::string reply(std::istreambuf_iterator<char>(http), {});
      if (!reply.starts_with("HTTP/1.1 200")) throw std::runtime_error(page + ": " + reply);
    };
    time("hako-fleet view, to the first frame", [&] {
      viewer = start("hako-fleet", {"view", "--port", "0", "--no-token"});
      if (!eventually([&] { return viewer->out().ends_with('\n'); })) throw std::runtime_error(viewer->err());
      port = std::to_string(std::stoi(viewer->out().substr(viewer->out().rfind(':') + 1)));
      for (const std::string page : {"/", "/floor", "/frame"}) get(page);
    });
    std::this_thread::sleep_for(200ms);  // A frame is served again for 100 ms.
    for (const std::string page : {"/frame", "/metrics"}) time("hako-fleet view, " + page, [&] { get(page); });
  }

  void time(const std::string& name, const std::string& program, const Words& arguments) {
    time(name, [&] {
      const auto process = start(program, arguments);
      if (process->wait(10min) != 0) throw std::runtime_error(name + ": " + process->err());
    });
  }

  void time(const std::string& name, const std::function<void()>& work) {
    if (row_ == table_.size()) table_.emplace_back(name, "");
    const auto began = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - began;
    fmt::print(stderr, "{} robots: {} took {:.0f} ms\n", plan_.robots.size(), name, spent.count());
    table_[row_++].second += fmt::format(" {:.0f} |", spent.count());
  }

  const ktpg::Plan& plan_;
  Table& table_;
  std::size_t row_ = 0;
};

void print_times() {
  const ktpg::Plan large = ktpg::bench::warehouse_plan(1000);
  Table table;
  for (const ktpg::Plan& plan : {ktpg::bench::warehouse_plan(30), large, ktpg::bench::tiled(large, 10)}) {
    Site site(plan, table);
    site.time_files();
    site.time_finished_fleet();
    site.time_busy_fleet();
    site.time_reset();
  }
  fmt::print("| Command | 30 robots | 1,000 | 10,000 |\n| --- | --- | --- | --- |\n");
  for (const auto& [name, cells] : table) fmt::print("| `{}` |{}\n", name, cells);
}
}  // namespace
}  // namespace hakofleet::test

int main() {
  try {
    hakofleet::test::print_times();
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_commands: {}\n", error.what());
    return 1;
  }
}
