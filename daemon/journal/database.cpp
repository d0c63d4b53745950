#include "daemon/journal/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>

namespace hakofleet {
namespace {
/// Long enough for a planner that was killed a moment ago to have let go.
constexpr int kLockWaitMs = 3000;
}  // namespace

DamagedJournal::DamagedJournal(const std::filesystem::path& file, std::string_view description)
    : StorageError(fmt::format("the journal '{}' cannot be used: {}. It was left as it is; restore the state directory "
                               "from a backup, or move it away and add the robots again",
                               file.string(), description)),
      cause(description) {}

Database::Database(std::filesystem::path file, Mode mode) : file_(std::move(file)), handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(std::filesystem::absolute(file_).c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  check(result);
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
  check(sqlite3_busy_timeout(opened, kLockWaitMs));
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  const char* const cause = sqlite3_errmsg(handle_.get());
  // Our statements are fixed, so a plain SQLITE_ERROR means that a table or a column is gone.
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR) throw DamagedJournal(file_, cause);
  if (result == SQLITE_BUSY) {
    throw StorageError(fmt::format("the journal '{}' is in use by another program", file_.string()));
  }
  const int system_error =
      result == SQLITE_IOERR || result == SQLITE_CANTOPEN ? sqlite3_system_errno(handle_.get()) : 0;
  throw StorageError(fmt::format("the journal '{}' cannot be written: {}{}{}", file_.string(), cause,
                                 system_error != 0 ? ": " : "", system_error != 0 ? std::strerror(system_error) : ""));
}

void Database::execute(const char* sql) { check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr)); }

std::int64_t Database::integer(const char* sql) const {
  Statement query = prepare(sql);
  return query.step() ? query.integer(0) : 0;
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::checkpoint_on_close() {
  check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr));
}

Database::Statement::Statement(const Database& database, const char* sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database_.check(sqlite3_prepare_v2(database_.handle_.get(), sql, -1, &prepared, nullptr));
  handle_.reset(prepared);
}

void Database::Statement::bind_one(int index, std::int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), index, value));
}
void Database::Statement::bind_one(int index, double value) {
  database_.check(sqlite3_bind_double(handle_.get(), index, value));
}
void Database::Statement::bind_one(int index, std::string_view value) {
  database_.check(sqlite3_bind_blob64(handle_.get(), index, value.data(), value.size(), SQLITE_STATIC));
}

bool Database::Statement::step() {
  const int result = sqlite3_step(handle_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

std::int64_t Database::Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string_view Database::Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}
}  // namespace hakofleet
