// Hands any bytes to the configuration reader. The only way out besides success is InputError.
#include "daemon/config/config.hpp"
#include "ktpg/model/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    (void)hakofleet::read_config({"fuzz", std::string_view(reinterpret_cast<const char*>(data), size)});
  } catch (const ktpg::InputError&) {
    return 0;
  }
  return 0;
}
