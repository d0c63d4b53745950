#include "daemon/master/check.hpp"

#include "daemon/master/state_directory.hpp"
#include "daemon/process/scratch_directory.hpp"
#include "ktpg/fleet/coordinator.hpp"

namespace hakofleet {
namespace {
/// A running planner may restart its write-ahead log during a copy, which then looks damaged.
constexpr int kCopyAttempts = 3;

void check_journal(const ServiceSettings& settings) {
  const std::filesystem::path& state_dir = settings.config.service.state_directory;
  const ScratchDirectory scratch;
  Journal::copy_files(state_dir, scratch.path());
  try {
    const Journal journal(scratch.path(), {.durable = false});
    require_same_layout(settings, journal);
    ServiceSettings resolved = settings;
    if (!resolved.first_plan.layout) resolved.set_layout(journal.layout());
    const ktpg::Plan& plan = resolved.first_plan;
    const std::optional<FleetRecord> record = journal.fleet();
    ktpg::Coordinator coordinator = record
                                        ? ktpg::Coordinator(plan.layout, record->state, settings.config.planner, 1, 0)
                                        : ktpg::Coordinator(plan, settings.config.planner);
    if (record) resolved.apply_configured_specs(record->state, coordinator);
  } catch (const DamagedJournal& error) {
    throw DamagedJournal(Journal::file_in(state_dir), error.cause);
  }
}
}  // namespace

void check_start(const ServiceSettings& settings) {
  require_layout(settings);
  if (!Journal::exists(settings.config.service.state_directory)) {
    std::ignore = ktpg::Coordinator(settings.first_plan, settings.config.planner);
    return;
  }
  for (int attempt = 1;; ++attempt) {
    try {
      return check_journal(settings);
    } catch (const DamagedJournal&) {
      if (attempt == kCopyAttempts) throw;
    }
  }
}
}  // namespace hakofleet
