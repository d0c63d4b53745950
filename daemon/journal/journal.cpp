#include "daemon/journal/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "agents/checksum.hpp"

namespace hakofleet {
namespace fs = std::filesystem;
namespace {
constexpr std::int64_t kApplicationId = 0x484b464c;  // "HKFL"
constexpr std::size_t kPageEntries = 4096;

// SQLite takes a damaged or missing write-ahead log for one that was cut short by a crash, and silently goes back
// to an older state. This file names the newest store, so that we notice. It is written after that store is on the
// disk and is never synced itself, so it can only lag.
fs::path witness_in(const fs::path& state_dir) { return state_dir / "journal.serial"; }

std::uint64_t witnessed_serial(const fs::path& state_dir) {
  std::uint64_t serial = 0;
  std::ifstream(witness_in(state_dir)) >> serial;
  return serial;
}

std::int64_t stored_checksum(std::string_view bytes) {
  return static_cast<std::int64_t>(checksum(bytes.data(), bytes.size()));
}

void write(const Database& database, std::string_view name, std::string_view bytes) {
  database.prepare("INSERT OR REPLACE INTO records VALUES (CAST(? AS TEXT), ?, ?)")
      .bind(name, stored_checksum(bytes), bytes)
      .step();
}
}  // namespace

std::int64_t unix_micros() {
  return duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

fs::path Journal::file_in(const fs::path& state_dir) { return state_dir / "journal.db"; }

bool Journal::exists(const fs::path& state_dir) {
  const fs::path file = file_in(state_dir);
  if (fs::exists(file)) {
    // SQLite would take an empty file for a new database, and delete the log beside it.
    if (fs::file_size(file) == 0) throw DamagedJournal(file, "the file is empty");
    return true;
  }
  if (fs::exists(witness_in(state_dir)) || fs::exists(file.string() + "-wal")) {
    throw DamagedJournal(file, "the file is missing, though its companions are there");
  }
  return false;
}

void Journal::create(const fs::path& state_dir, const ktpg::Layout& layout, bool durable) {
  const fs::path draft = state_dir / "journal.new";
  fs::remove(draft);
  {
    Database database(draft, Database::Mode::kCreate);
    database.execute(fmt::format(R"(
      PRAGMA page_size = 16384;
      PRAGMA journal_mode = MEMORY;
      PRAGMA synchronous = {};
      BEGIN;
      PRAGMA application_id = {};
      PRAGMA user_version = {};
      CREATE TABLE records (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);
      CREATE TABLE history (id INTEGER PRIMARY KEY, newest_s REAL NOT NULL, oldest_s REAL NOT NULL,
                            checksum INTEGER NOT NULL, data BLOB NOT NULL);
    )",
                                 durable ? "FULL" : "OFF", kApplicationId, kFormat)
                         .c_str());
    write(database, "layout", encode(layout.data()));
    write(database, "constraints", encode(layout.data().constraints));
    write(database, "clock", encode(ClockRecord{.unix_us = unix_micros()}));
    database.execute("COMMIT");
  }
  fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read);
  fs::rename(draft, file_in(state_dir));
  if (durable) sync_directory(state_dir);
}

void Journal::copy_files(const fs::path& state_dir, const fs::path& destination_dir) {
  // The commit counter first, as it may lag and must not lead.
  for (const fs::path& file : {witness_in(state_dir), file_in(state_dir), fs::path(file_in(state_dir) += "-wal")}) {
    std::error_code error;
    fs::copy_file(file, destination_dir / file.filename(), error);
    if (error && error != std::errc::no_such_file_or_directory) {
      throw StorageError(
          fmt::format("cannot copy '{}' to '{}': {}", file.string(), destination_dir.string(), error.message()));
    }
  }
}

Journal::Journal(const fs::path& state_dir, JournalOptions options)
    : options_(options), state_dir_(state_dir), database_(file_in(state_dir), Database::Mode::kOpen) {
  // The lock is held until we close. It also spares SQLite its shared-memory file, which a full disk would refuse.
  database_.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA secure_delete = OFF; BEGIN EXCLUSIVE; COMMIT");
  if (database_.integer("PRAGMA application_id") != kApplicationId) {
    throw DamagedJournal(database_.file(), "it is a database of some other program");
  }
  if (const std::int64_t format = database_.integer("PRAGMA user_version"); format != kFormat) {
    throw DamagedJournal(database_.file(),
                         fmt::format("its format is version {} and this release reads version {}", format, kFormat));
  }
  clock_ = parse<ClockRecord>("clock", read("clock"));
  if (const std::uint64_t witnessed = witnessed_serial(state_dir); witnessed > clock_.serial) {
    throw DamagedJournal(database_.file(), fmt::format("its newest {} changes are missing", witnessed - clock_.serial));
  }
  if (!read("layout") || read("fleet").has_value() != (clock_.serial > 0)) {
    throw DamagedJournal(database_.file(), "a record is missing");
  }

  database_.checkpoint_on_close();
  database_.execute(options_.durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
  database_.execute("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 400; PRAGMA journal_size_limit = 16777216");
  witness_ = FileDescriptor(::open(witness_in(state_dir).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0640));
}

std::optional<std::string> Journal::read(std::string_view name) const {
  auto query = database_.prepare("SELECT checksum, data FROM records WHERE name = CAST(? AS TEXT)");
  if (!query.bind(name).step()) return std::nullopt;
  if (query.integer(0) != stored_checksum(query.bytes(1))) {
    throw DamagedJournal(database_.file(), fmt::format("its {} record fails its checksum", name));
  }
  return std::string(query.bytes(1));
}

template <class Record>
Record Journal::parse(std::string_view name, const std::optional<std::string>& bytes) const {
  if (!bytes) throw DamagedJournal(database_.file(), fmt::format("its {} record is missing", name));
  try {
    return decode<Record>(*bytes);
  } catch (const std::runtime_error& error) {
    throw DamagedJournal(database_.file(), error.what());
  }
}

std::shared_ptr<const ktpg::Layout> Journal::layout() const {
  auto data = parse<ktpg::LayoutData>("layout", read("layout"));
  // The record is optional: a journal of an earlier release lacks it.
  if (const auto bytes = read("constraints")) data.constraints = parse<ktpg::LayoutConstraints>("constraints", bytes);
  return std::make_shared<const ktpg::Layout>(std::move(data));
}

void Journal::store_constraints(const ktpg::LayoutConstraints& constraints) {
  // Not through commit(): the clock record's calendar time must stay that of the last fleet time.
  const std::string bytes = encode(constraints);
  if (read("constraints").value_or(encode(ktpg::LayoutConstraints{})) != bytes) write(database_, "constraints", bytes);
}

bool Journal::is_for(const ktpg::Layout& layout) const { return read("layout") == encode(layout.data()); }

std::optional<FleetRecord> Journal::fleet() const {
  const std::optional<std::string> bytes = read("fleet");
  if (!bytes) return std::nullopt;
  auto record = parse<FleetRecord>("fleet", bytes);
  const std::optional<std::string> digest_bytes = read("request_digests");
  if (!digest_bytes) return record;
  for (const auto& [request_id, digest] : parse<std::vector<RequestDigest>>("request_digests", digest_bytes)) {
    const auto receipt = std::ranges::find(record.receipts, request_id, &Receipt::request_id);
    if (receipt != record.receipts.end()) receipt->digest = digest;
  }
  return record;
}

std::string Journal::get_fingerprint() const {
  // No copy or restore of a file can set its status change time, and a snapshot brings back an older counter.
  struct stat counter_file {};
  struct stat database_file {};
  if (::fstat(witness_.get(), &counter_file) != 0 || ::stat(database_.file().c_str(), &database_file) != 0) {
    throw StorageError(fmt::format("cannot inspect the journal's files in '{}'", state_dir_.string()));
  }
  // A kill can leave the database one store ahead of the counter. One that is further ahead is another database.
  const std::uint64_t counter = witnessed_serial(state_dir_);
  return fmt::format("{}:{}:{}:{}.{}", clock_.serial == counter + 1 ? counter : clock_.serial, database_file.st_ino,
                     counter_file.st_ino, counter_file.st_ctim.tv_sec, counter_file.st_ctim.tv_nsec);
}

template <class Changes>
void Journal::commit(ClockRecord clock, bool durable, Changes changes) {
  clock.unix_us = unix_micros();
  try {
    if (options_.durable) database_.execute(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    database_.execute("BEGIN");
    changes();
    write(database_, "clock", encode(clock));
    database_.execute("COMMIT");
  } catch (...) {
    database_.roll_back();
    throw;
  }
  clock_ = clock;
}

void Journal::store(const FleetRecord& fleet, ktpg::Micros now) {
  std::vector<RequestDigest> digests;
  for (const Receipt& receipt : fleet.receipts) {
    if (receipt.digest) digests.push_back({receipt.request_id, *receipt.digest});
  }
  commit({.fleet_us = std::max(now, clock_.fleet_us), .serial = clock_.serial + 1}, true, [&] {
    write(database_, "fleet", encode(fleet));
    write(database_, "request_digests", encode(digests));
  });
  const std::string serial = fmt::format("{:020}\n", clock_.serial);
  std::ignore = ::pwrite(witness_.get(), serial.data(), serial.size(), 0);  // A witness that lags does no harm.
}

void Journal::append_history(const std::vector<HistoryEntry>& entries, ktpg::Micros now) {
  if (entries.empty()) return;
  const auto [oldest, newest] =
      std::ranges::minmax(entries, {}, [](const HistoryEntry& entry) { return entry.arrival.arrived_s; });
  const std::string bytes = encode(entries);
  commit({.fleet_us = std::max(now, clock_.fleet_us), .serial = clock_.serial}, false, [&, from = oldest, to = newest] {
    database_.prepare("INSERT INTO history VALUES (NULL, ?, ?, ?, ?)")
        .bind(to.arrival.arrived_s, from.arrival.arrived_s, stored_checksum(bytes), std::string_view(bytes))
        .step();
    // Only the oldest few are looked at, so the cost does not grow with the history.
    database_.prepare("DELETE FROM history WHERE id < (SELECT min(id) + 16 FROM history) AND newest_s < ?")
        .bind(ktpg::to_seconds(now) - options_.history_s)
        .step();
  });
}

Journal::HistoryPage Journal::history(double from_s, double to_s, std::int64_t page) const {
  // A page is bounded in rows as well, as the fleet waits while it is read.
  auto query = database_.prepare(
      "SELECT id, checksum, CASE WHEN newest_s >= ? AND oldest_s <= ? THEN data END "
      "FROM history WHERE id >= ? ORDER BY id LIMIT 512");
  query.bind(from_s, to_s, page);
  HistoryPage found;
  while (found.entries.size() < kPageEntries && query.step()) {
    found.next = query.integer(0) + 1;
    const std::string_view bytes = query.bytes(2);
    if (bytes.empty()) continue;
    if (query.integer(1) != stored_checksum(bytes)) {
      throw DamagedJournal(database_.file(), "a part of its history fails its checksum");
    }
    for (const HistoryEntry& entry : parse<std::vector<HistoryEntry>>("history", std::string(bytes))) {
      if (entry.arrival.arrived_s >= from_s && entry.arrival.arrived_s <= to_s) found.entries.push_back(entry);
    }
  }
  return found;
}
}  // namespace hakofleet
