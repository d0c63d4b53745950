#include "daemon/journal/journal.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "daemon/process/scratch_directory.hpp"
#include "support/files.hpp"

namespace hakofleet {
namespace {
namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

FleetRecord small_fleet() {
  const ktpg::SavedRobot robot{.name = "ab",
                               .spec = ktpg::RobotSpec{},
                               .held = true,
                               .facing = {1, 0},
                               .first = 300,
                               .route_revision = 2,
                               .route = {{1, 0}, {0, 7}},
                               .plans = {1},
                               .goals = {{2, 1, 0.5}}};
  return {.generation = 3,
          .state = ktpg::FleetState{.robots = {robot}, .blocked = {1}, .next_task = 4},
          .enrolments = {{.token = 9, .place = 1}},
          .receipts = {{"r", 2}},
          .cancelled = {3}};
}

class JournalTest : public testing::Test {
 protected:
  JournalTest() { Journal::create(dir_, layout_, false); }
  [[nodiscard]] Journal open(double history_s = 3600) const { return Journal(dir_, {history_s, false}); }
  void overwrite(std::size_t offset, std::string_view bytes) const {
    std::fstream(file_, std::ios::in | std::ios::out | std::ios::binary).seekp(static_cast<std::streamoff>(offset))
        << bytes;
  }
  void expect_refused_and_untouched(const std::string& cause) const {
    const std::string before = support::read_file(file_);
    EXPECT_THAT([&] { std::ignore = Journal::exists(dir_) && open().fleet(); },
                ThrowsMessage<DamagedJournal>(HasSubstr(cause)));
    EXPECT_TRUE(support::read_file(file_) == before);
  }

  ScratchDirectory scratch_;
  fs::path dir_ = scratch_.path();
  fs::path file_ = Journal::file_in(dir_);
  ktpg::Layout layout_ = ktpg::make_grid_layout(std::vector<ktpg::Cell>{{0, 0}, {1, 0}});
};

// Journals in the field hold these bytes. If this fails, raise Journal::kFormat and keep a reader for them.
TEST(Records, FormatOneStaysAsItIs) {
  const std::string bytes = encode(small_fleet());
  EXPECT_EQ(fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), "")),
            "0301026162"  // Generation, one robot.
            "0000000000000040000000000000f03f000000000000f03f000000000000e03fcdccccccccccec3f"  // Limits.
            "00666666666666d63f000001"                // Drive, radius, type, removed, held.
            "000000000000f03f0000000000000000ac0202"  // Facing, first waypoint, revision.
            "0201000007000101010201000000000000e03f"  // Route, fenced places, plans, goals.
            "01010401090100010172020103");            // Blocked, next task, enrolments, receipts, cancellations.
  EXPECT_EQ(encode(decode<FleetRecord>(bytes)), bytes);
}

TEST(Records, ATruncatedOrPaddedRecordIsRefused) {
  const std::string bytes = encode(small_fleet());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(std::ignore = decode<FleetRecord>(bytes.substr(0, size)), std::runtime_error) << size;
  }
  EXPECT_THROW(std::ignore = decode<FleetRecord>(bytes + '\0'), std::runtime_error);
}

TEST_F(JournalTest, KeepsTheFleetItsLayoutAndItsTime) {
  EXPECT_FALSE(open().fleet());
  open().store(small_fleet(), 42);
  const Journal journal = open();
  EXPECT_EQ(encode(*journal.fleet()), encode(small_fleet()));
  EXPECT_EQ(journal.clock().fleet_us, 42);
  EXPECT_TRUE(journal.is_for(*journal.layout()));
  EXPECT_TRUE(journal.is_for(layout_));
  EXPECT_FALSE(journal.is_for(ktpg::make_grid_layout(std::vector<ktpg::Cell>{{0, 0}, {0, 1}})));
}

TEST_F(JournalTest, RequestDigestsAreKeptAndAJournalWithoutThemOpens) {
  FleetRecord fleet = small_fleet();
  fleet.receipts[0].digest = 77;
  open().store(fleet, 0);
  EXPECT_EQ(open().fleet()->receipts[0].digest, 77);
  Database(file_, Database::Mode::kOpen).execute("DELETE FROM records WHERE name = 'request_digests'");
  const Receipt receipt = open().fleet()->receipts.at(0);
  EXPECT_EQ(receipt.task, 2);
  EXPECT_EQ(receipt.digest, std::nullopt);
}

TEST_F(JournalTest, HistoryIsBoundedAndComesBackByPeriod) {
  const auto record = [&](int from_s, int to_s) {
    Journal journal = open(100);
    for (int second = from_s; second < to_s; ++second) {
      journal.append_history(std::vector<HistoryEntry>(100, {1, {.arrived_s = 1.0 * second}}), second * 1'000'000LL);
    }
  };
  record(0, 200);
  const std::uintmax_t early_size = fs::file_size(file_);
  record(200, 1000);
  EXPECT_LE(fs::file_size(file_), early_size * 11 / 10);

  const Journal journal = open();
  const auto count = [&](double from_s, double to_s) {
    std::size_t entries = 0;
    Journal::HistoryPage page;
    do {
      page = journal.history(from_s, to_s, page.next);
      entries += page.entries.size();
    } while (page.next != 0);
    return entries;
  };
  EXPECT_EQ(count(910, 989), 8000);
  EXPECT_EQ(count(0, 890), 0);
}

TEST_F(JournalTest, OneChangedByteInARecordIsNoticed) {
  open().store(small_fleet(), 0);
  overwrite(support::read_file(file_).find(encode(small_fleet())) + 3, "x");
  expect_refused_and_untouched("fails its checksum");
}

TEST_F(JournalTest, AnOverwrittenHeaderIsNoticed) {
  overwrite(0, std::string(100, 'x'));
  expect_refused_and_untouched("not a database");
}

TEST_F(JournalTest, ATruncatedOrEmptiedOrDeletedFileIsNoticed) {
  open().store(small_fleet(), 0);
  fs::resize_file(file_, 5000);
  expect_refused_and_untouched("malformed");
  fs::resize_file(file_, 0);
  expect_refused_and_untouched("is empty");
  fs::remove(file_);
  expect_refused_and_untouched("is missing");
}

TEST_F(JournalTest, ALaterFormatIsRefusedByItsNumber) {
  Database(file_, Database::Mode::kOpen).execute("PRAGMA user_version = 2");
  expect_refused_and_untouched("its format is version 2");
}

TEST_F(JournalTest, ALostWriteAheadLogIsNoticed) {
  open().store(small_fleet(), 0);
  fs::copy_file(file_, dir_ / "older");
  open().store(small_fleet(), 1);
  fs::rename(dir_ / "older", file_);
  expect_refused_and_untouched("its newest 1 changes are missing");
}
}  // namespace
}  // namespace hakofleet
