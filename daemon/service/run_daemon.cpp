#include "daemon/service/run_daemon.hpp"

#include "agents/doorbell.hpp"
#include "agents/log_line.hpp"
#include "daemon/journal/database.hpp"
#include "daemon/process/supervised.hpp"
#include "ktpg/model/error.hpp"
#include "tools/common/command_line.hpp"

namespace hakofleet {
int run_daemon(const std::function<int()>& body) {
  install_hangup_handler();
  const auto fail = [](const std::exception& error, int code) {
    log_line(kErrorPriority, error.what());
    return code;
  };
  try {
    return body();
  } catch (const ktpg::InputError& error) {
    return fail(error, kExitBadInput);
  } catch (const DamagedJournal& error) {
    return fail(error, kExitBadInput);
  } catch (const GaveUp& error) {
    // A child that refused its input has said why.
    return error.ending.code == kExitBadInput ? kExitBadInput : fail(error, kExitFailed);
  } catch (const std::exception& error) {
    return fail(error, kExitFailed);
  }
}
}  // namespace hakofleet
