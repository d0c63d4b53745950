#include "daemon/planner/journal_marker.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <fstream>

namespace hakofleet {
JournalMarker::JournalMarker(const std::filesystem::path& run_dir) : path_(run_dir / "journal.marker") {
  // A sandbox may hide this file. The packaged unit does, and its run directory is emptied by a reboot anyway.
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id_;
  boot_id_.insert(0, "boot:");
}

JournalMarker::Match JournalMarker::compare(const Journal& journal) const {
  std::string boot_id;
  std::string fingerprint;
  std::ifstream(path_) >> boot_id >> fingerprint;
  if (boot_id != boot_id_) return Match::kUnknown;
  return fingerprint == journal.get_fingerprint() ? Match::kCurrent : Match::kReplaced;
}

void JournalMarker::record(const Journal& journal) { write(journal.get_fingerprint()); }
void JournalMarker::invalidate() { write("invalid"); }
void JournalMarker::remove() { ::unlink(path_.c_str()); }

void JournalMarker::write(std::string_view fingerprint) {
  // One write of a fixed size, so that a kill leaves the old content or the new.
  const std::string line = fmt::format("{} {:<128}\n", boot_id_, fingerprint);
  const FileDescriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640));
  const ssize_t written = ::write(file.get(), line.data(), line.size());
  if (written != std::ssize(line)) remove();  // Without a marker the next planner verifies the fleet.
}
}  // namespace hakofleet
