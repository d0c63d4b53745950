#pragma once
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "agents/posix.hpp"
#include "daemon/journal/database.hpp"
#include "daemon/journal/records.hpp"

namespace hakofleet {
/// The calendar time, as a ClockRecord has it.
[[nodiscard]] std::int64_t unix_micros();

struct JournalOptions {
  double history_s = 3600;  ///< Older arrivals are dropped.
  bool durable = true;      ///< False survives the death of any process, but not of the machine.
};

/// The fleet's memory: its layout, its work and order, and a bounded history of arrivals. One process has it open
/// at a time. Every failure is a StorageError, and leaves what was stored before.
class Journal {
 public:
  static constexpr int kFormat = 1;

  struct HistoryPage {
    std::vector<HistoryEntry> entries;
    std::int64_t next = 0;  ///< Zero after the last page.
  };

  [[nodiscard]] static std::filesystem::path file_in(const std::filesystem::path& state_dir);
  /// Throws DamagedJournal if there are only the remains of one.
  [[nodiscard]] static bool exists(const std::filesystem::path& state_dir);
  /// Appears whole or not at all. The journal is tied to `layout` for good, as all its place ids refer to it.
  static void create(const std::filesystem::path& state_dir, const ktpg::Layout& layout, bool durable = true);
  /// Copies the journal's files, which may be in use. A copy that raced with a write can fail as a DamagedJournal.
  static void copy_files(const std::filesystem::path& state_dir, const std::filesystem::path& destination_dir);

  /// Checks everything that a restart relies on, before it writes anything.
  explicit Journal(const std::filesystem::path& state_dir, JournalOptions options = {});

  [[nodiscard]] std::shared_ptr<const ktpg::Layout> layout() const;
  /// Whether it was created for exactly this layout, apart from its constraints.
  [[nodiscard]] bool is_for(const ktpg::Layout& layout) const;
  /// Replaces the constraints of layout(). Writes nothing if they are equal.
  void store_constraints(const ktpg::LayoutConstraints& constraints);
  /// Unset before the first store().
  [[nodiscard]] std::optional<FleetRecord> fleet() const;
  [[nodiscard]] const ClockRecord& clock() const { return clock_; }
  /// One word that changes with each store(), and whenever the files are copied or restored.
  [[nodiscard]] std::string get_fingerprint() const;

  /// On the disk when it returns.
  void store(const FleetRecord& fleet, ktpg::Micros now);
  /// Does not wait for the disk: a power cut may take the newest history, and nothing else.
  void append_history(const std::vector<HistoryEntry>& entries, ktpg::Micros now);
  /// The arrivals in [from_s, to_s], a few thousand at a time. An arrival may appear twice.
  [[nodiscard]] HistoryPage history(double from_s, double to_s, std::int64_t page = 0) const;

 private:
  [[nodiscard]] std::optional<std::string> read(std::string_view name) const;
  template <class Record>
  [[nodiscard]] Record parse(std::string_view name, const std::optional<std::string>& bytes) const;
  template <class Changes>
  void commit(ClockRecord clock, bool durable, Changes changes);

  JournalOptions options_;
  std::filesystem::path state_dir_;
  Database database_;
  ClockRecord clock_;
  FileDescriptor witness_;
};
}  // namespace hakofleet
