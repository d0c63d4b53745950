#include <gtest/gtest.h>

#include "agents/simulated.hpp"
#include "daemon/harness.hpp"

namespace hakofleet::test {
namespace {
/// The alignment on b takes 15 s, and the drive from a takes 4 s.
constexpr std::string_view kCornerLayout = R"({"layouts": [{"nodes": [
    {"nodeId": "a", "nodePosition": {"x": 0, "y": 0}, "vehicleTypeNodeProperties": [{"vehicleTypeId": "t"}]},
    {"nodeId": "b", "nodePosition": {"x": 4, "y": 0},
     "vehicleTypeNodeProperties": [{"vehicleTypeId": "t", "theta": 1.5}]}],
    "edges": [{"edgeId": "ab", "startNodeId": "a", "endNodeId": "b",
               "vehicleTypeEdgeProperties": [{"vehicleTypeId": "t", "maxRotationSpeed": 0.1}]}]}]})";

TEST(RunWithTurnConstraints, SimulatedAgentsObeyThem) {
  Workspace workspace;
  const std::string layout = workspace.write("corner.json", kCornerLayout);
  const std::string plan =
      workspace.write("plan.json", R"({"format": "hakofleet-plan", "robots": [{"name": "r", "path": ["a", "b"]}]})");
  // Without a profile, only the robot itself can account for the 15 s of the alignment.
  const Result result = workspace.run("hako-fleet", {"run", plan, "--map", layout, "--method", "adg", "--json"});
  ASSERT_EQ(result.code, 0) << result.err;
  EXPECT_NEAR(json::parse(result.out).at("cost_s"), 19, 1e-4);
}

TEST(ServiceWithTurnConstraints, RunningSimulatedAgentObeysThoseOfARestartedMaster) {
  Workspace workspace;
  json unconstrained = json::parse(kCornerLayout);
  unconstrained["layouts"][0]["nodes"][1]["vehicleTypeNodeProperties"][0].erase("theta");
  workspace.write("corner.json", unconstrained.dump());
  const std::string config = workspace.write("fleet.toml",
                                             "[layout]\nfile = 'corner.json'\n[service]\nclock = 'virtual'\n"
                                             "[planner]\nmethod = 'adg'\n[[robots]]\nname = 'r'\nstart = 'a'\n");
  const Words master_arguments = workspace.directories() + Words{"--config", config};
  auto master = workspace.start("hako-master", master_arguments);
  const auto agent = workspace.start("hako-agent", workspace.directories() + Words{"r"});
  ASSERT_TRUE(workspace.hears_from(1)) << master->err();
  master->signal(SIGTERM);
  ASSERT_EQ(master->wait(), 0);

  workspace.write("corner.json", kCornerLayout);
  master = workspace.start("hako-master", master_arguments);
  ASSERT_TRUE(workspace.hears_from(1)) << master->err();
  workspace.call({{"request", "goto"}, {"robot", "r"}, {"place", "b"}});
  ASSERT_TRUE(eventually([&] { return workspace.summary()["finished"] == true; }, 5ms));
  const std::vector<ktpg::TraceRow> rows = read_simulated_trace(workspace.state_dir, 0);
  ASSERT_FALSE(rows.empty());
  EXPECT_GE(rows.back().arrive_s, 19) << workspace.summary();
}
}  // namespace
}  // namespace hakofleet::test
