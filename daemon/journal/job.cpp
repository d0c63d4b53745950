#include "daemon/journal/job.hpp"

#include <fmt/core.h>

#include <fstream>

#include "daemon/journal/journal.hpp"
#include "ktpg/model/error.hpp"
#include "ktpg/readers/source.hpp"

namespace hakofleet {
namespace {
std::filesystem::path job_in(const std::filesystem::path& state_dir) { return state_dir / "job"; }
/// Exists only if the layout has constraints. They may change between two runs of one job.
std::filesystem::path get_constraints_path(const std::filesystem::path& state_dir) {
  return state_dir / "job.constraints";
}

constexpr std::string_view kHeading = "hakofleet job " HAKOFLEET_VERSION "\n";

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw_errno("cannot write '" + path.string() + "'");
}

std::string read_payload(const std::filesystem::path& path) {
  const std::string bytes = ktpg::read_text({path.string()});
  if (!bytes.starts_with(kHeading))
    throw ktpg::InputError(fmt::format("'{}' is not a job of this release", path.string()));
  return bytes.substr(kHeading.size());
}
}  // namespace

void write_job(const std::filesystem::path& state_dir, const Job& job) {
  const std::filesystem::path path = job_in(state_dir);
  const std::string bytes = std::string(kHeading) + encode(job);
  if (!Journal::exists(state_dir)) {
    write_file(path, bytes);
  } else if (!std::filesystem::exists(path) || ktpg::read_text({path.string()}) != bytes) {
    throw ktpg::InputError(
        fmt::format("'{}' holds the state of a service, or of a run with another plan, other "
                    "options or another release; repeat that run, or choose another directory",
                    state_dir.string()));
  }
  const ktpg::LayoutConstraints& constraints = job.plan.layout->data().constraints;
  if (constraints == ktpg::LayoutConstraints{}) {
    std::filesystem::remove(get_constraints_path(state_dir));
  } else {
    write_file(get_constraints_path(state_dir), std::string(kHeading) + encode(constraints));
  }
}

Job read_job(const std::filesystem::path& state_dir) {
  Job job = decode<Job>(read_payload(job_in(state_dir)));
  if (std::filesystem::exists(get_constraints_path(state_dir))) {
    ktpg::LayoutData layout = job.plan.layout->data();
    layout.constraints = decode<ktpg::LayoutConstraints>(read_payload(get_constraints_path(state_dir)));
    job.plan.layout = std::make_shared<const ktpg::Layout>(std::move(layout));
  }
  return job;
}
}  // namespace hakofleet
