#pragma once
#include <cerrno>
#include <string>
#include <system_error>

#include "ktpg/model/error.hpp"

namespace hakofleet {
/// Whether `error_number` says that a file is missing, forbidden or of the wrong kind, which a retry does not change.
[[nodiscard]] constexpr bool is_permanent_file_error(int error_number) {
  return error_number == ENOENT || error_number == ENOTDIR || error_number == EACCES || error_number == ENOEXEC;
}

/// Throws ktpg::InputError for a permanent error, after which the agent is not restarted, and else std::system_error.
[[noreturn]] inline void throw_file_error(int error_number, const std::string& action) {
  const std::system_error error(error_number, std::generic_category(), action);
  if (is_permanent_file_error(error_number)) throw ktpg::InputError(error.what());
  throw std::system_error(error);
}
}  // namespace hakofleet
