#pragma once
#include <functional>
#include <queue>
#include <unordered_set>

#include "ktpg/model/layout.hpp"

namespace ktpg {
struct EdgeMove {
  RobotId robot;
  PlaceId from;
  PlaceId to;
};

/// Robots at rest on distinct vertices, without footprints.
struct Configuration {
  const Layout& layout;
  std::vector<RobotId> occupants;     ///< For each vertex, a robot or kNone.
  std::vector<VehicleMask> vehicles;  ///< For each robot.
};

/// The open and closed lists of a best-first search over configurations. A state is stored as the moves from its
/// parent, so its size is independent of the number of robots. The caller generates successors and tests for a goal.
class ConfigurationSearch {
 public:
  /// Robots for which `get_label` returns the same value are interchangeable. `max_work` counts the moves that are
  /// stored or replayed, and the vertices that find_pushes() visits.
  ConfigurationSearch(const Configuration& start, std::function<RobotId(RobotId)> get_label, std::size_t max_work);

  /// False if every state has been expanded, or `max_work` is spent.
  [[nodiscard]] bool has_next_state() const { return !open_.empty() && work_ < max_work_; }
  /// Makes the best state that has not been expanded the current one. Requires has_next_state().
  void load_next_state();
  [[nodiscard]] RobotId get_occupant(PlaceId vertex) const { return occupants_[vertex]; }
  [[nodiscard]] PlaceId get_vertex(RobotId robot) const { return vertices_[robot]; }
  /// From the start to the current state.
  [[nodiscard]] const std::vector<EdgeMove>& get_moves() const { return moves_; }

  /// Adds the successor of the current state that `moves` lead to. Its priority is its move count plus `heuristic`.
  void add_state(std::vector<EdgeMove> moves, double heuristic);

  /// For each of the few free vertices nearest to `vertex`, the moves by which the robots in between move up and so
  /// vacate `vertex`. Each move satisfies `is_allowed`.
  [[nodiscard]] std::vector<std::vector<EdgeMove>> find_pushes(PlaceId vertex,
                                                               const std::function<bool(const EdgeMove&)>& is_allowed);

 private:
  struct State {
    std::uint32_t parent = kNone;
    std::vector<EdgeMove> moves;
    std::uint64_t hash = 0;  ///< Zobrist hash, relative to the start.
  };
  using OpenEntry = std::pair<double, std::uint32_t>;

  void apply_move(const EdgeMove& move);

  const Layout& layout_;
  std::function<RobotId(RobotId)> get_label_;
  std::size_t max_work_;
  std::size_t work_ = 0;
  std::vector<State> states_;
  std::priority_queue<OpenEntry, std::vector<OpenEntry>, std::greater<>> open_;
  std::unordered_set<std::uint64_t> closed_hashes_;

  std::uint32_t current_index_ = 0;
  std::vector<EdgeMove> moves_;
  std::vector<RobotId> occupants_;
  std::vector<PlaceId> vertices_;
};
}  // namespace ktpg
