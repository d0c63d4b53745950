#pragma once
#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace ktpg {
/// Items grouped by a small integer key, in one allocation.
template <typename Item>
class Buckets {
 public:
  Buckets() = default;
  /// `produce(add)` calls add(key, item) for every item. It runs twice, and must give the same items each time.
  template <typename Produce>
  Buckets(std::size_t keys, const Produce& produce) : ends_(keys + 1) {
    produce([&](std::size_t key, const Item&) { ++ends_[key + 1]; });
    std::uint32_t total = 0;
    for (std::uint32_t& end : ends_) {
      const std::uint32_t count = std::exchange(end, total);
      total += count;
    }
    items_.resize(total);
    produce([&](std::size_t key, const Item& item) { items_[ends_[key + 1]++] = item; });
  }

  [[nodiscard]] std::size_t keys() const { return ends_.empty() ? 0 : ends_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] std::span<const Item> operator[](std::size_t key) const {
    return {items_.data() + ends_[key], items_.data() + ends_[key + 1]};
  }
  template <typename Less>
  void sort_each(const Less& less) {
    for (std::size_t key = 0; key < keys(); ++key) {
      if (ends_[key + 1] - ends_[key] > 1)
        std::sort(items_.begin() + ends_[key], items_.begin() + ends_[key + 1], less);
    }
  }

 private:
  std::vector<std::uint32_t> ends_;
  std::vector<Item> items_;
};
}  // namespace ktpg
