#pragma once
#include <cstdint>
#include <limits>

namespace ktpg {
/// SplitMix64: eight bytes of state, so a robot's stream can be stored with its pose.
class Random {
 public:
  using result_type = std::uint64_t;
  Random() = default;
  Random(std::uint64_t seed, std::uint64_t stream) : state_(seed) {
    state_ = (*this)() ^ stream;
    state_ = (*this)();
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }
  /// In [0, 1).
  double unit() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }
  /// In [0, count).
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>((*this)() % count); }

 private:
  std::uint64_t state_ = 0;
};
}  // namespace ktpg
