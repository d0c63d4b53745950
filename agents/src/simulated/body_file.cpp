#include "simulated/body_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "agents/checksum.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
/// The rows follow it.
struct BodyFile::Head {
  static constexpr std::uint64_t kFormat = std::uint64_t{0x484b5301} << 32U | sizeof(Snapshot);
  std::uint64_t format;
  std::array<Snapshot, 2> snapshots;  ///< Written in turn.
};

namespace {
constexpr std::size_t kFirstBytes = 16384;

std::uint64_t checksum_of(const BodyFile::Snapshot& snapshot) {
  return checksum(&snapshot.serial, sizeof snapshot - sizeof snapshot.checksum);
}
}  // namespace

std::filesystem::path BodyFile::path_of(const std::filesystem::path& state_dir, ktpg::RobotId robot) {
  return state_dir / "robots" / fmt::format("{}.body", robot);
}

BodyFile::BodyFile(std::filesystem::path path) : path_(std::move(path)) {
  static_assert(sizeof(Head) < kFirstBytes);
  std::filesystem::create_directories(path_.parent_path());
  file_ = FileDescriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640));
  if (!file_) throw_errno("cannot open '" + path_.string() + "'");
  std::uint64_t format = 0;
  if (::pread(file_.get(), &format, sizeof format, 0) > 0 && format != 0 && format != Head::kFormat) {
    throw ktpg::InputError(
        fmt::format("'{}' is damaged or from another release; delete it, then remove the robot "
                    "and add it again",
                    path_.string()));
  }
  map(std::max<std::size_t>(kFirstBytes, std::filesystem::file_size(path_)));
  head_->format = Head::kFormat;
  for (const std::size_t index : {0U, 1U}) {
    const Snapshot& snapshot = head_->snapshots[index];
    const bool sound = snapshot.checksum == checksum_of(snapshot) && snapshot.row_count <= row_space().size();
    if (sound && (!latest_ || snapshot.serial > latest()->serial)) latest_ = index;
  }
}

BodyFile::~BodyFile() { ::munmap(head_, bytes_); }

void BodyFile::map(std::size_t bytes) {
  // Allocated first, so that a full disk is an error here and not a SIGBUS later.
  errno = ::posix_fallocate(file_.get(), 0, static_cast<off_t>(bytes));
  if (errno != 0) throw_errno("cannot extend '" + path_.string() + "'");
  void* const address = head_ == nullptr ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                                         : ::mremap(head_, bytes_, bytes, MREMAP_MAYMOVE);
  if (address == MAP_FAILED) throw_errno("cannot map '" + path_.string() + "'");
  head_ = static_cast<Head*>(address);
  bytes_ = bytes;
}

std::span<ktpg::TraceRow> BodyFile::row_space() const {
  return {reinterpret_cast<ktpg::TraceRow*>(head_ + 1), (bytes_ - sizeof(Head)) / sizeof(ktpg::TraceRow)};
}

const BodyFile::Snapshot* BodyFile::latest() const { return latest_ ? &head_->snapshots[*latest_] : nullptr; }

std::span<const ktpg::TraceRow> BodyFile::rows() const { return row_space().first(latest_ ? latest()->row_count : 0); }

void BodyFile::save(std::uint64_t enrolment, ktpg::Micros now, const ktpg::SimulatedRobot& robot,
                    std::span<const ktpg::TraceRow> rows) {
  const std::size_t kept = latest_ && latest()->enrolment == enrolment ? latest()->row_count : 0;
  while (kept + rows.size() > row_space().size()) map(2 * bytes_);
  std::ranges::copy(rows, row_space().subspan(kept).begin());

  const std::size_t index = latest_ == 0 ? 1 : 0;
  Snapshot& next = head_->snapshots[index];
  next.serial = latest_ ? latest()->serial + 1 : 1;
  next.enrolment = enrolment;
  next.row_count = kept + rows.size();
  next.saved_us = now;
  next.last_row = robot.last_row();
  next.state = robot.state();
  std::atomic_signal_fence(std::memory_order_seq_cst);  // The rows are in place before the checksum vouches for them.
  next.checksum = checksum_of(next);
  latest_ = index;
}
}  // namespace hakofleet
