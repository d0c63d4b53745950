#pragma once
#include <cstddef>
#include <cstdint>

namespace hakofleet {
/// XXH3 with 64 bits, which is the same on every machine and in every release.
[[nodiscard]] std::uint64_t checksum(const void* bytes, std::size_t count);
}  // namespace hakofleet
