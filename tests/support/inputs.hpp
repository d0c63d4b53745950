#pragma once
#include <fmt/core.h>

#include <string>

// The text of made-up input files.
namespace support {
inline std::string open_floor(int width, int height) {
  std::string map = fmt::format("type octile\nheight {}\nwidth {}\nmap\n", height, width);
  for (int row = 0; row < height; ++row) map += std::string(static_cast<std::size_t>(width), '.') + '\n';
  return map;
}

/// `blocks` crossings side by side, each of `lanes` robots going east and as many going south. Every robot crosses
/// every lane of the other kind, so they wait for each other all the time. It fits open_floor(blocks * n, n), where
/// n is crossing_size(lanes).
constexpr int crossing_size(int lanes) { return 2 * lanes + 3; }
inline std::string crossing_plan(int blocks, int lanes) {
  const int size = crossing_size(lanes);
  std::string plan;
  int robot = 0;
  for (int block = 0; block < blocks; ++block) {
    for (int lane = 2; lane <= 2 * lanes; lane += 2) {
      // One kind is on the crossings at odd steps, and the other at even ones.
      plan += fmt::format("Agent {}: ", robot++);
      for (int column = 1; column < size; ++column) plan += fmt::format("({},{})->", lane, block * size + column);
      plan += fmt::format("\nAgent {}: ", robot++);
      for (int row = 0; row < size; ++row) plan += fmt::format("({},{})->", row, block * size + lane);
      plan += '\n';
    }
  }
  return plan;
}

/// Keeps runs on the wall clock short.
inline constexpr std::string_view kQuickRobots =
    "[robot_defaults]\nmax_speed_mps = 20\naccel_mps2 = 100\nbrake_mps2 = 100\nquarter_turn_s = 0.01\n"
    "half_turn_s = 0.02\n";
}  // namespace support
