#pragma once
#include "json.hpp"

namespace ktpg::readers {
enum class Format : std::uint8_t { kArrows, kLacam, kYamlSchedule, kJson, kJsonPlan, kLif, kMap, kScenario };

/// Judges by the head of the text, and skips any title above the data. Refuses, by name where it can,
/// whatever is none of these.
[[nodiscard]] Format recognise(Text& text);
/// Tells kJson apart: kJsonPlan or kLif.
[[nodiscard]] Format recognise_json(const Text& text, Json root);
/// Refuses a file of a format that we read, given where `wanted` ("a plan") belongs.
[[noreturn]] void refuse_misplaced(const Text& text, Format format, std::string_view wanted);
/// Refuses a file of a format that we do not read, such as "an openTCS plant model".
[[noreturn]] void refuse_unsupported(const Text& text, std::size_t line, std::string_view format);
}  // namespace ktpg::readers
