#pragma once
// The table of channels, and the map from robot name and logical id to real id.
#include "channel/buffers.hpp"

namespace hako::detail {

[[nodiscard]] std::optional<std::uint32_t> find_channel_id(const Region& region, std::string_view robot,
                                                           std::int32_t logical_id);
/// Returns the real id of the new or existing channel.
std::uint32_t create_channel(Region& region, const ChannelSpec& spec);
/// Nothing if there is no such channel, or if its entry points outside the PDU segment.
[[nodiscard]] std::optional<Buffers> channel_buffers(const Region& region, std::uint32_t id);
/// Such as "channel 3 ('Drone', 1)", for messages.
[[nodiscard]] std::string describe_channel(const Region& region, std::uint32_t id);

/// Never 0, which stands for no name.
inline std::uint64_t hash_name(std::string_view name) noexcept { return std::max<std::uint64_t>(hash_bytes(name), 1); }
/// Throws unless `name` fits the tables. `what` says what kind of name it is.
void check_name(std::string_view what, std::string_view name);

}  // namespace hako::detail
