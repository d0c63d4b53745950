#pragma once
// Measurements with one process for each of many assets.
#include <map>
#include <string>

#include "host.hpp"

namespace hako::bench {

struct CrowdCase {
  std::string name;
  std::string description;
  /// Returns figures by name, each with its unit as a suffix.
  std::function<std::map<std::string, double>()> measure;
};

std::vector<CrowdCase> crowd_cases(const Scratch& scratch, std::uint32_t assets);

}  // namespace hako::bench
