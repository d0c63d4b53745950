#pragma once
#include "agents/posix.hpp"
#include "agents/vda5050/track.hpp"

namespace hakofleet::vda5050 {
/// Keeps the track for the agent's successor. A robot knows only where it is, which does not say which visit it is
/// on where a route comes by twice.
class TrackFile {
 public:
  /// Creates the file and syncs its directory entry. Throws std::system_error.
  TrackFile(const std::filesystem::path& state_dir, ktpg::RobotId robot, std::uint64_t enrolment);

  /// Unset if there is none, or it is damaged, or of another enrolment. It may be outdated, as after a restore.
  [[nodiscard]] std::optional<TrackRecord> load() const;
  /// Writes only a record that has changed, and returns once it is on the disk. Throws std::system_error.
  void save(const TrackRecord& record);

 private:
  std::filesystem::path path_;
  std::uint64_t enrolment_;
  FileDescriptor file_;
  TrackRecord saved_;
};
}  // namespace hakofleet::vda5050
