#pragma once
#include <gmock/gmock.h>

#include <map>

#include "daemon/harness.hpp"

namespace hakofleet::test {
using testing::HasSubstr;

/// A master and agents, started one by one as systemd would: robots a on 0,0 and b on 0,2 of an open floor.
class ServiceTest : public testing::Test, public Workspace {
 protected:
  void configure(std::string_view service = "clock = 'virtual'", std::string_view more = "") const {
    write("floor.map", open_floor(8, 4));
    write("fleet.toml", fmt::format("[layout]\nfile = 'floor.map'\n[service]\n{}\n{}\n"
                                    "[[robots]]\nname = 'a'\nstart = '0,0'\n[[robots]]\nname = 'b'\nstart = '0,2'\n",
                                    service, more));
  }
  [[nodiscard]] Words master_arguments() const { return directories() + Words{"--config", path("fleet.toml")}; }
  void start_master(const Words& environment = {}) { master_ = start("hako-master", master_arguments(), environment); }
  void start_agent(const std::string& robot) {
    agents_[robot] = start("hako-agent", {"--run-dir", run_dir, "--state-dir", agent_state_dir_, robot});
  }

  void start_service(const Words& environment = {}) {
    if (!fs::exists(path("fleet.toml"))) configure();
    start_master(environment);
    for (const char* robot : {"a", "b"}) start_agent(robot);
    ASSERT_TRUE(hears_from(2)) << master_->err();
  }
  void stop_master() {
    master_->signal(SIGTERM);
    EXPECT_EQ(master_->wait(), 0) << master_->err();
  }

  /// Runs hako-fleet, which must succeed, and returns what it printed.
  std::string fleet(const Words& arguments) {
    const Result result = run("hako-fleet", arguments);
    EXPECT_EQ(result.code, 0) << arguments[0] << ": " << result.err;
    return result.out;
  }
  void expect_failure(const Words& arguments, int code, const std::string& cause) {
    const Result result = run("hako-fleet", arguments);
    EXPECT_EQ(result.code, code) << arguments[0];
    EXPECT_THAT(result.err, HasSubstr(cause));
  }

  fs::path agent_state_dir_ = state_dir;
  std::unique_ptr<Process> master_;
  std::map<std::string, std::unique_ptr<Process>> agents_;
};
}  // namespace hakofleet::test
