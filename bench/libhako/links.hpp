#pragma once
#include <array>

#include "rig.hpp"

namespace hako::bench {

inline constexpr std::array<std::size_t, 4> kSizes{64, 1024, 65'536, 1'048'576};
inline constexpr std::size_t kBlockingBytes = 64;

/// One cache line that both sides write and poll.
Contender bare_line();

/// libhako and the floors that it is compared with, in three families:
///   roundtrip  polling; the whole message is copied in and out
///   loan       polling; no copy, and eight bytes touched
///   blocking   waiting for the message
std::vector<Contender> hako_contenders(const Scratch& scratch);

}  // namespace hako::bench
