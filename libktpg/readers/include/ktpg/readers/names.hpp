#pragma once
#include <string_view>

namespace ktpg {
/// Throws InputError for the name of a robot, a place or a type that is empty, longer than 200 bytes, or holds a
/// control character, which a terminal or a log would act on.
void validate_name(std::string_view name);
}  // namespace ktpg
