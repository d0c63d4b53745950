#include "agents/turn_file.hpp"

#include <fstream>

#include "agents/posix.hpp"

namespace hakofleet {
namespace {
static_assert(std::is_trivially_copyable_v<ktpg::TurnConstraint>);

std::filesystem::path get_path(const std::filesystem::path& run_dir, ktpg::RobotId robot) {
  return run_dir / (std::to_string(robot) + ".turns");
}
}  // namespace

void write_turn_file(const std::filesystem::path& run_dir, ktpg::RobotId robot,
                     std::span<const ktpg::TurnConstraint> constraints) {
  const std::filesystem::path path = get_path(run_dir, robot);
  if (constraints.empty()) {
    std::filesystem::remove(path);
    return;
  }
  const std::string temporary_path = path.string() + ".new";
  std::ofstream file(temporary_path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(constraints.data()), static_cast<std::streamsize>(constraints.size_bytes()));
  file.close();
  if (!file) throw_errno("cannot write '" + temporary_path + "'");
  std::filesystem::rename(temporary_path, path);
}

std::vector<ktpg::TurnConstraint> read_turn_file(const std::filesystem::path& run_dir, ktpg::RobotId robot) {
  std::vector<ktpg::TurnConstraint> constraints;
  std::ifstream file(get_path(run_dir, robot), std::ios::binary);
  ktpg::TurnConstraint constraint;
  while (file.read(reinterpret_cast<char*>(&constraint), sizeof constraint)) constraints.push_back(constraint);
  return constraints;
}
}  // namespace hakofleet
