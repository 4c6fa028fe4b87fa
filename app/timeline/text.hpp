#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/names.hpp"

namespace warpscope::timeline {

/// Three significant digits and a unit: "1.35 ms", "32 MiB".
std::string format_time(double ns);
std::string format_bytes(std::uint64_t bytes);

/// A C++ function's bare name, without its result, scopes, template arguments and parameters.
std::string_view short_name(std::string_view name);

/// A JSON string literal, quotes included. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
std::string valid_utf8(std::string_view text);

template <typename Enum>
std::optional<Enum> from_dashed_name(std::string_view text) {
  for (const Enum value : magic_enum::enum_values<Enum>())
    if (dashed_name(value) == text) return value;
  return std::nullopt;
}

}  // namespace warpscope::timeline
