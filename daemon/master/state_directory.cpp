#include "daemon/master/state_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "ktpg/model/error.hpp"

namespace hakofleet {
void require_layout(const ServiceSettings& settings) {
  if (settings.first_plan.layout || Journal::exists(settings.config.service.state_directory)) return;
  throw ktpg::InputError("a new fleet needs a layout; set 'file' in the configuration's [layout], or give --map");
}

void require_same_layout(const ServiceSettings& settings, const Journal& journal) {
  if (!settings.first_plan.layout || journal.is_for(*settings.first_plan.layout)) return;
  throw ktpg::InputError(
      fmt::format("the journal in '{}' is for another layout than '{}'; put the old one back, or "
                  "start afresh in a new state directory once the fleet stands still",
                  settings.config.service.state_directory.string(), settings.config.layout.file.string()));
}

StateDirectory::StateDirectory(const ServiceSettings& settings) {
  const std::filesystem::path& directory = settings.config.service.state_directory;
  const std::shared_ptr<const ktpg::Layout>& layout = settings.first_plan.layout;
  require_layout(settings);
  if (std::error_code error; !std::filesystem::create_directories(directory, error) && error) {
    throw std::system_error(error, fmt::format("cannot create the state directory '{}'", directory.string()));
  }
  // A file, as the run directory may be this one, and libhako locks that.
  lock_ = FileDescriptor(::open((directory / "master.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock_) throw_errno(fmt::format("cannot write in the state directory '{}'", directory.string()));
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(fmt::format(
        "another master is using '{}'; stop it, or give this one another state directory", directory.string()));
  }

  if (!Journal::exists(directory)) Journal::create(directory, *layout, settings.journal.durable);
  Journal journal(directory, settings.journal);
  require_same_layout(settings, journal);
  if (layout) journal.store_constraints(layout->data().constraints);
  clock_ = journal.clock();
}

ktpg::Micros StateDirectory::resume_time(Clock clock) const {
  if (!is_resumed() || clock == Clock::kVirtual) return clock_.fleet_us;
  return clock_.fleet_us + std::max<std::int64_t>(0, unix_micros() - clock_.unix_us);
}
}  // namespace hakofleet
