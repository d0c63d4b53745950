#pragma once
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace hakofleet {
/// A histogram of fixed size, from a microsecond to an hour. Its quantiles are at most 5 % too high, and never low.
class Durations {
 public:
  void add(double seconds) {
    const double bucket = std::ceil(std::log2(std::max(1.0, seconds * 1e6)) * kBucketsPerDoubling);
    ++buckets_[static_cast<std::size_t>(std::min<double>(bucket, kBuckets - 1))];
    ++count_;
    longest_s_ = std::max(longest_s_, seconds);
  }
  void add_since(std::chrono::steady_clock::time_point start) {
    add(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] double longest_ms() const { return longest_s_ * 1e3; }
  [[nodiscard]] double quantile_ms(double share) const {
    double wanted = share * static_cast<double>(count_);
    for (std::size_t bucket = 0; bucket + 1 < kBuckets; ++bucket) {
      wanted -= static_cast<double>(buckets_[bucket]);
      if (wanted > 0) continue;
      return std::min(longest_ms(), std::exp2(static_cast<double>(bucket) / kBucketsPerDoubling) / 1e3);
    }
    return longest_ms();
  }

 private:
  static constexpr std::size_t kBucketsPerDoubling = 16;
  static constexpr std::size_t kBuckets = 32 * kBucketsPerDoubling;
  std::array<std::uint64_t, kBuckets> buckets_{};
  std::uint64_t count_ = 0;
  double longest_s_ = 0;
};
}  // namespace hakofleet
