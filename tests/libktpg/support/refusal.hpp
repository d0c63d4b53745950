#pragma once
#include <string>

#include "ktpg/model/error.hpp"

namespace ktpg::test {
/// The message of the InputError that `action` throws.
template <typename Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}
}  // namespace ktpg::test
