#pragma once
#include <filesystem>
#include <fstream>
#include <sstream>

#include "daemon/process/scratch_directory.hpp"

namespace support {
using hakofleet::ScratchDirectory;

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline std::filesystem::path write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
  return path;
}
}  // namespace support
