#pragma once
#include "ktpg/readers/source.hpp"
#include "ktpg/sim/trace.hpp"

namespace ktpg {
inline constexpr std::size_t kMaxTraceRows = 10'000'000;

/// What write_csv() wrote, also after a spreadsheet has saved it: columns are found by name, and rows may be in any
/// order. Each row's place is the one of `layout` at its position; without a layout, positions are numbered as they
/// first appear. A robot that the file leaves out has no rows. Throws InputError with the file, the line and the cause.
[[nodiscard]] Trace read_trace(const Source& source, const Layout* layout = nullptr);
/// As read_trace(), with the annotations. These are empty unless the file has the columns rest, state and end.
[[nodiscard]] AnnotatedTrace read_annotated_trace(const Source& source, const Layout* layout = nullptr);
}  // namespace ktpg
