#pragma once

#include <fmt/ranges.h>

#include <magic_enum/magic_enum.hpp>
#include <string_view>

#include "base/error.hpp"

namespace warpscope::lessons {

/// The enumerator that a user named. Throws InputError, listing the choices.
template <typename Enum>
Enum named(std::string_view what, std::string_view name) {
  if (const auto value = magic_enum::enum_cast<Enum>(name)) return *value;
  throw InputError("there is no {} '{}'; choose from {}", what, name, fmt::join(magic_enum::enum_names<Enum>(), ", "));
}

}  // namespace warpscope::lessons
