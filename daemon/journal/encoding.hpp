#pragma once
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// The stored form of values, the same on every machine: integers as base-128 varints, floating point as
// little-endian IEEE 754, and lists, strings and optionals behind their length. A struct is its fields in the order
// in which its `fields(archive, value)` overload names them.
namespace hakofleet::encoding {
template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

template <std::floating_point T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  [[nodiscard]] std::string take() {
    bytes_.resize(used_);
    return std::move(bytes_);
  }

 private:
  /// Room for `count` more bytes.
  char* room(std::size_t count) {
    if (used_ + count > bytes_.size()) bytes_.resize(2 * (used_ + count));
    return bytes_.data() + used_;
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      auto rest = static_cast<std::uint64_t>(value);
      char* const out = room(10);
      std::size_t count = 0;
      for (; rest >= 0x80; rest >>= 7U) out[count++] = static_cast<char>(rest | 0x80U);
      out[count] = static_cast<char>(rest);
      used_ += count + 1;
    } else if constexpr (std::is_floating_point_v<T>) {
      const auto bits = std::bit_cast<BitsOf<T>>(value);
      char* const out = room(sizeof(T));
      for (unsigned byte = 0; byte < sizeof(T); ++byte) out[byte] = static_cast<char>(bits >> (8 * byte));
      used_ += sizeof(T);
    } else {
      fields(*this, value);
    }
  }
  void put(const std::string& text) {
    put(text.size());
    used_ += text.copy(room(text.size()), text.size());
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& item : list) put(item);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  std::string bytes_;
  std::size_t used_ = 0;
};

class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws Malformed rather than read past the end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Malformed("a record ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t byte() { return static_cast<unsigned char>(take(1)[0]); }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7fU) << shift;
      if (next < 0x80) return value;
    }
    throw Malformed("a record holds a number that is too long");
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const std::uint64_t wide = varint();
      value = static_cast<T>(wide);
      if (static_cast<std::uint64_t>(value) != wide) throw Malformed("a record holds a number that is out of range");
    } else if constexpr (std::is_floating_point_v<T>) {
      std::uint64_t bits = 0;
      for (unsigned index = 0; index < sizeof(T); ++index) bits |= byte() << (8 * index);
      value = std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
    } else {
      fields(*this, value);
    }
  }
  void get(std::string& text) { text = take(varint()); }
  template <class T>
  void get(std::vector<T>& list) {
    const std::uint64_t count = varint();
    if (count > rest_.size()) throw Malformed("a record ends too early");
    list.resize(count);
    for (T& item : list) get(item);
  }
  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (varint() != 0) get(value.emplace());
  }

  std::string_view rest_;
};
}  // namespace hakofleet::encoding
