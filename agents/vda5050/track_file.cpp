#include "agents/vda5050/track_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "agents/pdu.hpp"

namespace hakofleet::vda5050 {
namespace {
namespace fs = std::filesystem;

struct TrackBlock {
  Seal seal;
  ktpg::WaypointNumber first = 0;
  std::uint32_t count = 0;
  std::array<ktpg::PlaceId, ktpg::Command::kCapacity> places{};
};

struct OrderBlock {
  Seal seal;
  std::uint64_t track_checksum = 0;  ///< Ties it to the TrackBlock that it was written with.
  ktpg::WaypointNumber first = 0;
  std::uint32_t update = 0;
  std::array<char, 64> id{};  ///< Ends with a zero. Empty if there is no order.
};

/// A file of an earlier release ends after `track`.
struct Contents {
  TrackBlock track;
  OrderBlock order;
};
}  // namespace

TrackFile::TrackFile(const fs::path& state_dir, ktpg::RobotId robot, std::uint64_t enrolment)
    : path_(fs::absolute(state_dir) / "robots" / fmt::format("{}.track", robot)), enrolment_(enrolment) {
  std::vector<fs::path> directories{path_.parent_path(), path_.parent_path().parent_path()};
  while (!fs::exists(directories.back())) directories.push_back(directories.back().parent_path());
  fs::create_directories(path_.parent_path());
  file_ = FileDescriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0660));
  if (!file_) throw_errno(fmt::format("cannot open '{}'", path_.string()));
  for (const fs::path& directory : directories) sync_directory(directory);
}

std::optional<TrackRecord> TrackFile::load() const {
  Contents contents;
  const auto& [track, order] = contents;
  const ssize_t size = ::pread(file_.get(), &contents, sizeof contents, 0);
  if (size < ssize_t{sizeof track} || track.seal.checksum != checksum_of(track) || track.seal.enrolment != enrolment_ ||
      track.count == 0 || track.count > track.places.size()) {
    return std::nullopt;
  }
  TrackRecord record;
  record.track = {track.first, {track.places.begin(), track.places.begin() + track.count}};
  const bool is_intact = order.seal.checksum == checksum_of(order) && order.track_checksum == track.seal.checksum;
  if (is_intact && order.id.front() != 0 && order.id.back() == 0) {
    record.order = SentOrder{order.id.data(), order.update, order.first};
  }
  return record;
}

void TrackFile::save(const TrackRecord& record) {
  if (record == saved_) return;
  Contents contents;
  auto& [track, order] = contents;
  track.seal.enrolment = enrolment_;
  track.first = record.track.first;
  for (const ktpg::PlaceId place : record.track.places) track.places.at(track.count++) = place;
  track.seal.checksum = order.track_checksum = checksum_of(track);
  if (record.order) {
    record.order->id.copy(order.id.data(), order.id.size() - 1);
    order.update = record.order->update;
    order.first = record.order->first;
  }
  order.seal.checksum = checksum_of(order);
  if (::pwrite(file_.get(), &contents, sizeof contents, 0) != sizeof contents || ::fdatasync(file_.get()) != 0) {
    throw_errno(fmt::format("cannot write '{}'", path_.string()));
  }
  saved_ = record;
}
}  // namespace hakofleet::vda5050
