#pragma once
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite that the journal uses, with errors as exceptions.
namespace hakofleet {
/// The journal cannot be read or written. What was stored before is untouched.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Trying again will not help.
class DamagedJournal : public StorageError {
 public:
  DamagedJournal(const std::filesystem::path& file, std::string_view description);
  std::string cause;  ///< `description`, without the file's name and the remedy.
};

class Database {
 public:
  class Statement {
   public:
    /// Binds the parameters in order. Text is bound as a blob, and must outlive the last step().
    Statement& bind(const auto&... values) {
      int index = 0;
      (bind_one(++index, values), ...);
      return *this;
    }
    /// Whether there is another row.
    bool step();
    [[nodiscard]] std::int64_t integer(int column) const;
    /// Valid until the next step().
    [[nodiscard]] std::string_view bytes(int column) const;

   private:
    friend class Database;
    Statement(const Database& database, const char* sql);
    void bind_one(int index, std::int64_t value);
    void bind_one(int index, double value);
    void bind_one(int index, std::string_view value);

    const Database& database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  };

  enum class Mode : std::uint8_t { kOpen, kCreate };
  /// Closing leaves the files as they are until checkpoint_on_close() is called.
  Database(std::filesystem::path file, Mode mode);

  void execute(const char* sql);
  [[nodiscard]] Statement prepare(const char* sql) const { return {*this, sql}; }
  /// The first column of the first row; zero if there is none.
  [[nodiscard]] std::int64_t integer(const char* sql) const;
  /// Ends the open transaction, if there is one, without its changes.
  void roll_back() noexcept;
  void checkpoint_on_close();
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  void check(int result) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};
}  // namespace hakofleet
