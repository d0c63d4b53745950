#pragma once
#include <memory>
#include <span>

#include "region/layout.hpp"
#include "region/liveness.hpp"

namespace hako::detail {

/// One process's mapping of the three segments. The spans' bounds come from its own copy of the Identity, so whatever
/// is written over the region later cannot move them.
class Region {
 public:
  enum class Access { kReadOnly, kReadWrite };

  /// Makes a new, empty region in place of any other. Clients cannot find it until `publish`.
  static std::shared_ptr<Region> create(const std::filesystem::path& run_dir, const Identity& identity);
  static std::shared_ptr<Region> open(const std::filesystem::path& run_dir, Access access);
  static void remove_files(const std::filesystem::path& run_dir) noexcept;
  /// Empty if the identity's numbers are in range, else what is wrong with them.
  static std::string check_limits(const Identity& identity);

  explicit Region(const std::filesystem::path& directory);
  ~Region();

  void publish();
  /// Gives this mapping a Token, which lives as long as the mapping does.
  void claim_token();
  /// Backs a part of the PDU segment with storage, so that a full disk is an Error and not a SIGBUS.
  void allocate_pdu_bytes(std::uint64_t offset, std::uint64_t size) const;

  [[nodiscard]] bool deleted() const noexcept;
  /// Grows truncated files back, so that the mappings can be touched, and says whether there were any.
  [[nodiscard]] bool repair_truncation() const;
  [[nodiscard]] bool headers_intact() const noexcept;

  [[nodiscard]] Clock clock() const noexcept { return static_cast<Clock>(identity.clock); }
  [[nodiscard]] bool is_virtual() const noexcept { return clock() == Clock::kVirtual; }
  [[nodiscard]] State state() const noexcept { return state_of(master->state.load()); }
  [[nodiscard]] std::uint32_t slot_count() const noexcept {
    return std::min(master->slot_count.load(), identity.capacities.assets);
  }
  [[nodiscard]] std::uint32_t channel_count() const noexcept {
    return std::min(master->channel_count.load(), identity.capacities.channels);
  }

  std::filesystem::path run_dir;
  Identity identity{};
  Liveness liveness;
  Token token = 0;
  std::string name = "external";  ///< Of the asset that this mapping belongs to.
  std::uint64_t name_hash = 0;    ///< 0 unless it belongs to an asset.

  MasterData* master = nullptr;
  std::span<Word64> owners;  ///< By slot: a Token above 32 bits of the name's hash. Apart, so that it is quick to scan.
  std::span<AssetEntry> assets;
  std::span<ChannelEntry> channels;
  std::span<Word32> channel_index;  ///< Open addressing by key: one more than a real id, or 0.
  std::span<LogEntry> log;
  std::span<std::byte> pdu;
  std::span<ClockGroup> groups;
  std::span<Mailbox> mailboxes;
  std::span<Subscription> watches;
  std::span<Subscription> events;

 private:
  struct Segment;
  /// Points the spans into the mappings, if there are any yet, and works out each segment's size.
  void lay_out();
  void map(Access access);

  std::unique_ptr<std::array<Segment, 3>> segments_;
  File token_lock_;
};

}  // namespace hako::detail
