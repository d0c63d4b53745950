#pragma once
#include <gmock/gmock.h>

#include <cstdlib>

#include "judge.hpp"
#include "plans.hpp"
#include "refusal.hpp"

namespace ktpg::test {
inline constexpr Micros kSecond = 1'000'000;
inline const Options kPaperMode{.guard = false, .order = Freedom::kKeep};
inline const Options kKeepOrder{.order = Freedom::kKeep};
inline const Options kQuick{.effort = 0.01};

/// Runs `property` for each of `count` seeds, times KTPG_SEED_FACTOR if that is set, and stops at the first failure.
template <typename Property>
void for_seeds(std::uint64_t count, const Property& property) {
  if (const char* factor = std::getenv("KTPG_SEED_FACTOR")) count *= std::strtoull(factor, nullptr, 10);
  for (std::uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed, 0);
    property(random);
  }
}

inline void expect_safe_arrival(const Outcome& outcome) {
  EXPECT_THAT(outcome.summary.unfinished, testing::IsEmpty());
  EXPECT_EQ(find_overlap(outcome.trace), "");
  EXPECT_EQ(outcome.summary.conflicts, 0U);
}

}  // namespace ktpg::test
