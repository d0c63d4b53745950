#pragma once
#include "rig.hpp"

namespace hako::bench {

/// An iox-roudi of our own. Throws if it does not come up, as when the host already runs one.
class Roudi {
 public:
  explicit Roudi(const Scratch& scratch);
  Roudi(const Roudi&) = delete;
  Roudi& operator=(const Roudi&) = delete;
  ~Roudi();

 private:
  pid_t pid_;
};

/// iceoryx in each family of `hako_contenders`.
std::vector<Contender> iceoryx_contenders();

}  // namespace hako::bench
