#pragma once
#include <cstdio>
#include <exception>

namespace hako::c_api {

/// Keeps exceptions out of C callers, who can be told the cause only on standard error.
template <typename Body>
int or_report(int failure, Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hako: %s\n", error.what());
    return failure;
  }
}

}  // namespace hako::c_api
