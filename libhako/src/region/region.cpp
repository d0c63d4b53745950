#include "region/region.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/interprocess/mapped_region.hpp>
#include <cerrno>

namespace hako::detail {
namespace {
namespace ipc = boost::interprocess;

enum SegmentId : std::size_t { kMasterSegment, kPduSegment, kExtensionSegment };
constexpr std::array<const char*, 3> kFileNames{"hako-master.shm", "hako-pdu.shm", "hako-extension.shm"};
constexpr const char* kUnpublishedName = "hako-master.new";
constexpr std::uint64_t kPduHeaderBytes = 4096;

/// Hands out consecutive tables of a segment.
struct Carver {
  std::byte* base;
  std::uint64_t used = 0;

  template <typename T>
  std::span<T> take(std::size_t count) {
    const std::uint64_t start = round_up(used, kLinePair);
    used = start + count * sizeof(T);
    return base == nullptr ? std::span<T>() : std::span(reinterpret_cast<T*>(base + start), count);
  }
};

void allocate(const File& file, const std::filesystem::path& path, std::uint64_t offset, std::uint64_t size) {
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(file.fd(), static_cast<off_t>(offset), static_cast<off_t>(size));
  if (error != 0) throw_file_error(fmt::format("allocate {} bytes for", size), path, error);
}

[[noreturn]] void throw_damaged(const std::filesystem::path& path, std::string_view cause) {
  throw Error(Errc::kDamaged, fmt::format("'{}' is damaged: {}; a running master replaces it within a second, and so "
                                          "does starting one",
                                          path.string(), cause));
}

Identity read_identity(const File& file, const std::filesystem::path& path) {
  Identity identity{};
  if (pread(file.fd(), &identity, sizeof identity, 0) != sizeof identity || identity.magic != kMagic) {
    throw_damaged(path, "it does not begin with a region header");
  }
  if (identity.layout_version != kLayoutVersion) {
    throw Error(Errc::kLayoutMismatch,
                fmt::format("cannot attach to '{}': its layout is version {} and this program reads version {}; run "
                            "the master and its clients from the same release",
                            path.string(), identity.layout_version, kLayoutVersion));
  }
  if (const std::string fault = Region::check_limits(identity); !fault.empty()) throw_damaged(path, fault);
  return identity;
}

}  // namespace

struct Region::Segment {
  File file;
  std::uint64_t size = 0;
  ipc::mapped_region mapping;

  /// Boost's MemoryMappable. Its own file_mapping would leak the descriptor to child programs.
  [[nodiscard]] ipc::mapping_handle_t get_mapping_handle() const { return {file.fd(), false}; }
  [[nodiscard]] std::byte* base() const { return static_cast<std::byte*>(mapping.get_address()); }
};

Region::Region(const std::filesystem::path& directory)
    : run_dir(std::filesystem::absolute(directory)),
      liveness(run_dir),
      segments_(std::make_unique<std::array<Segment, 3>>()) {}

Region::~Region() = default;

std::string Region::check_limits(const Identity& identity) {
  struct Range {
    const char* what;
    std::int64_t value, most;
  };
  constexpr std::int64_t kMostEntries = 1 << 22;
  constexpr Micros kLongestSpan = Micros{1} << 50;
  const Capacities& capacities = identity.capacities;
  for (const Range& range : {Range{"the capacity for assets", capacities.assets, kMaxAssets},
                             Range{"the capacity for channels", capacities.channels, kMostEntries},
                             Range{"the capacity for watches", capacities.watches, kMostEntries},
                             Range{"the capacity for receive events", capacities.receive_events, kMostEntries},
                             Range{"the capacity for log entries", capacities.log_entries, kMostEntries},
                             Range{"the capacity for PDUs in MiB", capacities.pdu_mebibytes, 1 << 20},
                             Range{"delta in microseconds", identity.delta_us, kLongestSpan},
                             Range{"max_delay in microseconds", identity.max_delay_us, kLongestSpan}}) {
    if (range.value < 1 || range.value > range.most) {
      return fmt::format("{} is {} and must be from 1 to {}", range.what, range.value, range.most);
    }
  }
  return {};
}

void Region::lay_out() {
  const Capacities& capacities = identity.capacities;
  auto& segments = *segments_;

  Carver first{segments[kMasterSegment].base()};
  master = first.take<MasterData>(1).data();
  owners = first.take<Word64>(capacities.assets);
  assets = first.take<AssetEntry>(capacities.assets);
  channels = first.take<ChannelEntry>(capacities.channels);
  channel_index = first.take<Word32>(std::bit_ceil(capacities.channels * 2));
  log = first.take<LogEntry>(capacities.log_entries);
  segments[kMasterSegment].size = first.used;

  Carver second{segments[kPduSegment].base(), kPduHeaderBytes};
  pdu = second.take<std::byte>(std::size_t{capacities.pdu_mebibytes} << 20);
  segments[kPduSegment].size = second.used;

  Carver third{segments[kExtensionSegment].base(), sizeof(Identity)};
  groups = third.take<ClockGroup>(round_up(capacities.assets, kGroupSize) / kGroupSize);
  mailboxes = third.take<Mailbox>(capacities.assets);
  watches = third.take<Subscription>(capacities.watches);
  events = third.take<Subscription>(capacities.receive_events);
  segments[kExtensionSegment].size = third.used;
}

void Region::map(Access access) {
  try {
    for (Segment& segment : *segments_) {
      segment.mapping =
          ipc::mapped_region(segment, access == Access::kReadOnly ? ipc::read_only : ipc::read_write, 0, segment.size);
    }
  } catch (const ipc::interprocess_exception& error) {
    throw_file_error("map the region in", run_dir, error.get_native_error());
  }
  // The PDU file is sparse, and reading ahead in it would fill the page cache with zeros.
  (*segments_)[kPduSegment].mapping.advise(ipc::mapped_region::advice_random);
  lay_out();
}

std::shared_ptr<Region> Region::create(const std::filesystem::path& run_dir, const Identity& identity) {
  auto region = std::make_shared<Region>(run_dir);
  region->identity = identity;
  region->lay_out();
  remove_files(run_dir);
  try {
    region->liveness.create_files();
    for (std::size_t id = 0; id < kFileNames.size(); ++id) {
      Segment& segment = (*region->segments_)[id];
      const auto path = run_dir / (id == kMasterSegment ? kUnpublishedName : kFileNames[id]);
      segment.file = File::create(path);
      allocate(segment.file, path, 0, id == kPduSegment ? kPduHeaderBytes : segment.size);
      if (ftruncate(segment.file.fd(), static_cast<off_t>(segment.size)) != 0) throw_file_error("size", path, errno);
    }
    region->map(Access::kReadWrite);
  } catch (const Error&) {
    remove_files(run_dir);
    throw;
  }
  for (const Segment& segment : *region->segments_) std::memcpy(segment.base(), &identity, sizeof identity);
  return region;
}

void Region::publish() {
  const auto path = run_dir / kFileNames[kMasterSegment];
  if (rename((run_dir / kUnpublishedName).c_str(), path.c_str()) != 0) throw_file_error("create", path, errno);
}

std::shared_ptr<Region> Region::open(const std::filesystem::path& run_dir, Access access) {
  auto region = std::make_shared<Region>(run_dir);
  for (std::size_t id = 0; id < kFileNames.size(); ++id) {
    Segment& segment = (*region->segments_)[id];
    const auto path = run_dir / kFileNames[id];
    segment.file = File::open(path, access == Access::kReadOnly ? O_RDONLY : O_RDWR);
    const Identity identity = read_identity(segment.file, path);
    if (id == kMasterSegment) {
      region->identity = identity;
      region->lay_out();
    }
    if (identity != region->identity) throw_damaged(path, "its header differs from the master segment's");
    if (segment.file.size() != segment.size) throw_damaged(path, "its size is not the one that its header gives");
  }
  region->map(access);
  return region;
}

void Region::remove_files(const std::filesystem::path& run_dir) noexcept {
  for (const char* name : kFileNames) unlink((run_dir / name).c_str());
  unlink((run_dir / kUnpublishedName).c_str());
  Liveness(run_dir).remove_files();
}

void Region::claim_token() {
  while (!token_lock_.is_open()) {
    token = master->last_token.fetch_add(1) + 1;
    if (token != 0) token_lock_ = liveness.claim_token(token);
  }
}

void Region::allocate_pdu_bytes(std::uint64_t offset, std::uint64_t size) const {
  allocate((*segments_)[kPduSegment].file, run_dir / kFileNames[kPduSegment], kPduHeaderBytes + offset, size);
}

bool Region::deleted() const noexcept {
  return std::ranges::any_of(*segments_, [](const Segment& segment) { return segment.file.deleted(); });
}

bool Region::repair_truncation() const {
  bool truncated = false;
  for (const Segment& segment : *segments_) {
    if (segment.file.size() >= segment.size) continue;
    truncated = true;
    if (ftruncate(segment.file.fd(), static_cast<off_t>(segment.size)) != 0) throw_file_error("size", run_dir, errno);
  }
  return truncated;
}

bool Region::headers_intact() const noexcept {
  return std::ranges::all_of(*segments_, [this](const Segment& segment) {
    Identity found{};
    return pread(segment.file.fd(), &found, sizeof found, 0) == sizeof found && found == identity;
  });
}

}  // namespace hako::detail
