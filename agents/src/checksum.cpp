#include "agents/checksum.hpp"

#define XXH_INLINE_ALL  // One shared library fewer for each of a thousand agents to load.
#include <xxhash.h>

namespace hakofleet {
std::uint64_t checksum(const void* bytes, std::size_t count) { return XXH3_64bits(bytes, count); }
}  // namespace hakofleet
