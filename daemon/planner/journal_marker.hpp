#pragma once
#include <filesystem>
#include <string>

#include "daemon/journal/journal.hpp"

namespace hakofleet {
/// A file in the run directory that names the journal state on which the latest commands rest.
///
/// A journal cannot show by itself that it is the newest one: a backup or a snapshot is as consistent as the original.
/// The marker is outside the state directory, and is void after a reboot, so no restore brings back a matching one.
class JournalMarker {
 public:
  enum class Match : std::uint8_t {
    kCurrent,   ///< The journal has not been replaced since it was last written.
    kUnknown,   ///< There is no marker from this boot.
    kReplaced,  ///< Commands were sent that rest on another journal state.
  };

  explicit JournalMarker(const std::filesystem::path& run_dir);

  [[nodiscard]] Match compare(const Journal& journal) const;
  /// Call it after each Journal::store(), before a command is sent.
  void record(const Journal& journal);
  /// Makes compare() return kReplaced until the next record().
  void invalidate();
  void remove();

 private:
  void write(std::string_view fingerprint);

  std::filesystem::path path_;
  std::string boot_id_;
};
}  // namespace hakofleet
