#include "route/configuration_search.hpp"

#include <algorithm>

#include "ktpg/model/random.hpp"

namespace ktpg {
namespace {
constexpr std::size_t kMaxPushTargets = 3;
/// Bounds the breadth-first search for free vertices.
constexpr std::size_t kMaxPushVertices = 256;
}  // namespace

ConfigurationSearch::ConfigurationSearch(const Configuration& start, std::function<RobotId(RobotId)> get_label,
                                         std::size_t max_work)
    : layout_(start.layout),
      get_label_(std::move(get_label)),
      max_work_(max_work),
      states_(1),
      occupants_(start.occupants),
      vertices_(start.vehicles.size()) {
  for (PlaceId vertex = 0; vertex < occupants_.size(); ++vertex) {
    if (occupants_[vertex] != kNone) vertices_[occupants_[vertex]] = vertex;
  }
  open_.emplace(0, 0);
}

void ConfigurationSearch::apply_move(const EdgeMove& move) {
  std::swap(occupants_[move.from], occupants_[move.to]);
  vertices_[move.robot] = move.to;
}

void ConfigurationSearch::load_next_state() {
  current_index_ = open_.top().second;
  closed_hashes_.insert(states_[current_index_].hash);
  while (!open_.empty() && closed_hashes_.contains(states_[open_.top().second].hash)) open_.pop();

  for (auto move = moves_.rbegin(); move != moves_.rend(); ++move) apply_move({move->robot, move->to, move->from});
  moves_.clear();
  for (std::uint32_t index = current_index_; index != kNone; index = states_[index].parent)
    moves_.insert(moves_.end(), states_[index].moves.rbegin(), states_[index].moves.rend());
  std::ranges::reverse(moves_);
  for (const EdgeMove& move : moves_) apply_move(move);
  work_ += moves_.size();
}

void ConfigurationSearch::add_state(std::vector<EdgeMove> moves, double heuristic) {
  work_ += moves.size();
  std::uint64_t hash = states_[current_index_].hash;
  for (const auto& [robot, from, to] : moves)
    hash ^= Random(get_label_(robot), from)() ^ Random(get_label_(robot), to)();
  if (closed_hashes_.contains(hash)) return;
  open_.emplace(static_cast<double>(moves_.size() + moves.size()) + heuristic, states_.size());
  states_.push_back({current_index_, std::move(moves), hash});
}

std::vector<std::vector<EdgeMove>> ConfigurationSearch::find_pushes(
    PlaceId vertex, const std::function<bool(const EdgeMove&)>& is_allowed) {
  struct Entry {
    PlaceId vertex;
    std::size_t parent;
  };
  std::vector<std::vector<EdgeMove>> pushes;
  std::vector<Entry> queue{{vertex, 0}};
  for (std::size_t index = 0; index < queue.size() && pushes.size() < kMaxPushTargets; ++index) {
    const PlaceId from = queue[index].vertex;
    if (occupants_[from] == kNone) {
      std::vector<EdgeMove>& moves = pushes.emplace_back();
      for (Entry entry = queue[index]; entry.vertex != vertex; entry = queue[entry.parent])
        moves.push_back({occupants_[queue[entry.parent].vertex], queue[entry.parent].vertex, entry.vertex});
      continue;
    }
    for (const Lane& lane : layout_.lanes_from(from)) {
      const bool is_new = std::ranges::find(queue, lane.to, &Entry::vertex) == queue.end();
      if (is_new && queue.size() < kMaxPushVertices && is_allowed({occupants_[from], from, lane.to}))
        queue.push_back({lane.to, index});
    }
  }
  work_ += queue.size();
  return pushes;
}
}  // namespace ktpg
