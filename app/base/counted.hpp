#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace warpscope {

/// "1 block", "1,024 blocks". The plural adds an s unless it is given.
inline std::string counted(std::uint64_t number, std::string_view singular, std::string_view plural = {}) {
  const bool is_irregular = number != 1 && !plural.empty();
  return fmt::format("{} {}{}", fmt::group_digits(number), is_irregular ? plural : singular,
                     number == 1 || is_irregular ? "" : "s");
}

}  // namespace warpscope
