// The part of Planner that watches the region: which agents run, and whether the region is stopped.
#include <spdlog/spdlog.h>

#include <unordered_map>
#include <unordered_set>

#include "daemon/planner/planner.hpp"

namespace hakofleet {
std::vector<const hako::AssetInfo*> Planner::agents_among(const std::vector<hako::AssetInfo>& assets) const {
  std::unordered_map<std::string_view, const hako::AssetInfo*> by_name(assets.size());
  for (const hako::AssetInfo& asset : assets) {
    if (asset.alive && !asset.withdrawn) by_name.emplace(asset.name, &asset);
  }
  std::vector<const hako::AssetInfo*> agents;
  agents.reserve(links_.size());
  for (const Link& link : links_) agents.push_back(by_name[link.asset]);
  return agents;
}

bool Planner::awaits_agents() const { return !fleet_.is_verified() && !fleet_.coordinator().find_unverified_robot(); }

void Planner::try_end_verification() {
  if (!awaits_agents()) return;
  // A private run starts agents only for the journal's robots.
  if (!settings_.is_job) {
    if (health_check_count_ < kAttachCheckCount) return;
    std::unordered_set<std::string_view> known_assets;
    for (const Link& link : links_) {
      // A robot that the journal lists as removed may have been added again since.
      if (link.was_enrolled) known_assets.insert(link.asset);
    }
    const std::string prefix = agent_asset("");
    unknown_robots_.clear();
    for (const hako::AssetInfo& asset : inspector_.assets()) {
      if (asset.alive && asset.name.starts_with(prefix) && !known_assets.contains(asset.name)) {
        unknown_robots_.push_back(asset.name.substr(prefix.size()));
      }
    }
    if (!unknown_robots_.empty()) return;
  }
  fleet_.end_verification();
}

bool Planner::is_stopped() const {
  const hako::State state = asset_.state();
  return asset_.ever_started() && state != hako::State::kRunning && state != hako::State::kRunnable;
}

void Planner::log_stop_alarm() {
  if (is_stopped() == was_stopped_) return;
  was_stopped_ = !was_stopped_;
  if (was_stopped_) {
    spdlog::warn(
        "alarm 'stopped' raised: the region is stopped, and no command or report is exchanged until 'hako-cmd start'");
  } else {
    spdlog::info("alarm 'stopped' cleared");
  }
}

void Planner::patrol() {
  std::unique_lock lock(mutex_);
  const bool each_second = ++health_check_count_ % kPatrolsPerSecond == 0;
  if (each_second) fleet_.try_to_resume(now());
  if (each_second && awaits_agents()) request_step();  // The agents that are running may have changed.
  history_.flush_if_due(now());
  if (!each_second && next_due() != ktpg::kNever && incarnation_ == fleet_.incarnation()) {
    quiet_patrols_ = 0;
    return;
  }
  const std::uint64_t turn_before = turn_;
  lock.unlock();
  const std::vector<hako::AssetInfo> assets = inspector_.assets();  // A system call for each agent.
  lock.lock();
  if (asset_.state() != hako::State::kRunning) return;

  bool quiet = std::exchange(patrolled_turn_, turn_) == turn_ && fleet_.storage_error().empty();
  quiet = quiet && !awaits_agents();
  const std::vector<const hako::AssetInfo*> agents = agents_among(assets);
  for (ktpg::RobotId robot = 0; robot < links_.size(); ++robot) {
    Link& link = links_[robot];
    const hako::AssetInfo* const agent = agents[robot];
    if (link.enrolment == 0) continue;
    // A report since the list was taken is the better evidence.
    if (link.reported_turn <= turn_before && (link.reports_seen != 0 || health_check_count_ >= kAttachCheckCount)) {
      link.attached = agent != nullptr;
    }
    if (incarnation_ == fleet_.incarnation()) update_silence(robot, now());
    quiet = quiet && agent != nullptr && agent->due_us == ktpg::kNever && !agent->holds_time &&
            agent->time_us >= link.commanded_us && !link.channels->reports.dirty();
  }
  quiet_patrols_ = quiet && next_due() == ktpg::kNever ? std::min(quiet_patrols_ + 1, 3) : 0;
  if (step_wanted_ || incarnation_ != fleet_.incarnation()) request_step();
}
}  // namespace hakofleet
