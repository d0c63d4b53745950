#pragma once
#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "region/file.hpp"
#include "region/layout.hpp"

namespace hako::detail {

/// Who is alive, according to the kernel. An attachment locks the byte numbered by its Token, and an asset also the
/// byte numbered by its name. The locks are spread over several files, because the kernel searches a file's in turn.
class Liveness {
 public:
  explicit Liveness(std::filesystem::path run_dir) : run_dir_(std::move(run_dir)) {}

  void create_files();
  void remove_files() const noexcept;
  [[nodiscard]] bool files_deleted() const;

  /// These return the open file that holds the lock, or a closed one if somebody else has it.
  [[nodiscard]] File claim_token(Token token) const;
  [[nodiscard]] File claim_name(std::uint64_t name_hash) const;

  [[nodiscard]] bool alive(Token token) const;
  /// The positions in `tokens` of those that are alive. Far faster than asking for each in turn.
  [[nodiscard]] std::vector<std::size_t> alive_among(std::span<const Token> tokens) const;
  [[nodiscard]] bool anybody_alive() const;

 private:
  static constexpr std::size_t kFiles = 64;
  [[nodiscard]] std::filesystem::path path(std::size_t index) const;
  [[nodiscard]] File claim(std::uint64_t byte) const;
  [[nodiscard]] const File& probe(std::size_t index) const;

  std::filesystem::path run_dir_;
  mutable std::mutex opening_;
  mutable std::array<File, kFiles> probes_;
};

/// Makes the caller the directory's only master for as long as the result is open. Throws Errc::kMasterExists.
/// The lock is on the directory itself, so deleting the files in it does not admit a second master.
[[nodiscard]] File claim_run_dir(const std::filesystem::path& run_dir);
[[nodiscard]] bool master_alive(const std::filesystem::path& run_dir);

}  // namespace hako::detail
