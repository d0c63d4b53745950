#include "agents/vda5050/track_file.hpp"

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include <fstream>

#include "daemon/process/scratch_directory.hpp"

namespace {
std::vector<std::filesystem::path> synced_paths;

int record_sync(long system_call, int descriptor) {
  synced_paths.push_back(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return static_cast<int>(::syscall(system_call, descriptor));
}
}  // namespace

// These replace the C library's in this test program. NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) { return record_sync(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return record_sync(SYS_fdatasync, descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace hakofleet::vda5050 {
namespace {
class TrackFileTest : public testing::Test {
 protected:
  [[nodiscard]] TrackFile open_file(ktpg::RobotId robot = 3, std::uint64_t enrolment = 77) const {
    return {directory_ / "agents", robot, enrolment};
  }

  ScratchDirectory scratch_;
  std::filesystem::path directory_ = std::filesystem::canonical(scratch_.path());
  std::filesystem::path path_ = directory_ / "agents/robots/3.track";
  TrackRecord record_{Track{12, {4, 5, 4}}, SentOrder{"order-7", 2, 10}};
};

TEST_F(TrackFileTest, OnlyASoundTrackOfTheSameEnrolmentIsLoaded) {
  open_file().save(record_);
  EXPECT_EQ(open_file().load(), record_);
  EXPECT_FALSE(open_file(3, 78).load());
  EXPECT_FALSE(open_file(4, 77).load());
  std::fstream(path_).seekp(200) << 'x';
  EXPECT_EQ(open_file().load(), TrackRecord{record_.track});
  std::fstream(path_).seekp(32) << 'x';
  EXPECT_FALSE(open_file().load());
}

TEST_F(TrackFileTest, FileOfTheFirstReleaseIsLoadedWithoutAnOrder) {
  std::ignore = open_file();
  // The checksum, the format and the enrolment; then the first waypoint, the count and the places.
  const std::array<std::uint32_t, 40> words{0x1a7cbab7, 0xab17ba13, 1, 0, 77, 0, 12, 3, 4, 5, 4};
  std::ofstream(path_, std::ios::binary).write(reinterpret_cast<const char*>(words.data()), sizeof words);
  EXPECT_EQ(open_file().load(), TrackRecord{record_.track});
}

TEST_F(TrackFileTest, NewDirectoryEntriesAndEachChangeAreSynced) {
  synced_paths.clear();
  TrackFile file = open_file();
  file.save(record_);
  file.save(record_);
  ++record_.order->update;
  file.save(record_);
  EXPECT_THAT(synced_paths, testing::ElementsAre(path_.parent_path(), directory_ / "agents", directory_, path_, path_));
}
}  // namespace
}  // namespace hakofleet::vda5050
