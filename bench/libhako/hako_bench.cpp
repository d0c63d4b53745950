#include <fmt/core.h>

#include <charconv>

#include "crowd.hpp"
#include "hako/types.hpp"
#include "links.hpp"

namespace {
using namespace hako::bench;

constexpr std::string_view kUsage = R"(Measures libhako on this host, next to bare shared memory.
Run it while the host is idle.
Usage: hako-bench [ASSETS [DIRECTORY]]

Positionals:
  ASSETS     how many asset processes to measure with; 0 leaves those out [100]
  DIRECTORY  where to put the temporary regions [/dev/shm]

Options:
  -h, --help  Print this and exit
  --version   Print the version and exit

Example:
  hako-bench 1000
)";

void print_round_trips(const Scratch& scratch) {
  Rig rig(hako_contenders(scratch));
  fmt::print("{:<28} {:>12} {:>12} {:>12}\n", "ROUND TRIP/BYTES", "MEDIAN us", "99 % us", "BARE LINE us");
  for (const Contender& contender : rig.contenders()) {
    const auto& [latency, line_ns] = rig.measure(contender);
    fmt::print("{:<28} {:>12.2f} {:>12.2f} {:>12.2f}\n", contender.name(), latency.p50_ns / 1e3, latency.p99_ns / 1e3,
               line_ns / 1e3);
  }
}

void print_crowds(const Scratch& scratch, std::uint32_t assets) {
  fmt::print("\n");
  for (const CrowdCase& crowd : crowd_cases(scratch, assets)) {
    std::string figures;
    for (const auto& [name, value] : crowd.measure())
      figures += fmt::format(" {}={:.{}f}", name, value, value < 100 ? 2 : 0);
    fmt::print("{:<28} {}:{}\n", crowd.name, crowd.description, figures);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view count = argc > 1 ? argv[1] : "100";
  if (count == "--version") {
    fmt::print("hako-bench {}\n", HAKOFLEET_VERSION);
    return 0;
  }
  std::uint32_t assets = 0;
  const auto parsed = std::from_chars(count.begin(), count.end(), assets);
  if (parsed.ec != std::errc() || parsed.ptr != count.end() || assets >= hako::kMaxAssets || argc > 3) {
    const bool asked = count == "-h" || count == "--help";
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : 2;
  }
  const Scratch scratch = argc > 2 ? Scratch(argv[2]) : Scratch();
  print_round_trips(scratch);
  if (assets > 0) print_crowds(scratch, assets);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
