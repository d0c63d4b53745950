#pragma once
#include <stdexcept>

namespace ktpg {
/// A plan, layout, option or request that cannot be accepted. The message names the cause; nothing has changed.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
}  // namespace ktpg
