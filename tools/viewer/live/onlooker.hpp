#pragma once
#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>

#include "daemon/control/client.hpp"
#include "hako/inspector.hpp"
#include "tools/viewer/live/follower.hpp"

namespace hakofleet::viewer {
/// Turns a running fleet into the JSON that web/live.js draws. It looks only when asked, and changes nothing: states
/// come from the control socket and motion from the region. Each call throws if the fleet cannot be reached, and the
/// next one finds it again.
class Onlooker {
 public:
  explicit Onlooker(const std::filesystem::path& run_dir);

  [[nodiscard]] const std::string& floor();
  /// All robots. However many pages ask, the fleet is asked ten times a second at most.
  [[nodiscard]] const std::string& frame();
  /// One robot's whole route, and its planned and actual passages. Unset if there is no such robot.
  [[nodiscard]] std::optional<std::string> robot(std::size_t id);
  /// The planner's reply to "summary".
  [[nodiscard]] nlohmann::json summary() const;

 private:
  struct Robot {
    std::string name;
    std::uint64_t enrolment = 0;
    ktpg::Limits limits;
    Follower follower;
  };

  void refresh();
  void attach(std::uint32_t generation);
  template <class Pdu>
  bool read(const Robot& robot, Pdu& pdu);
  nlohmann::json describe(Robot& robot, const nlohmann::json& status, double now_s, bool is_stopped);

  std::filesystem::path run_dir_;
  control::Client client_;
  std::optional<hako::Inspector> region_;
  std::uint32_t generation_ = 0;
  std::vector<Robot> robots_;
  std::vector<std::byte> bytes_;
  std::string floor_;
  std::string floor_id_;
  std::string frame_;
  std::exception_ptr failure_;  ///< Of the last refresh.
  std::chrono::steady_clock::time_point fresh_until_;
};
}  // namespace hakofleet::viewer
