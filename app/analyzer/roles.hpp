#pragma once

#include <cstdint>
#include <string_view>

namespace warpscope {

/// What an integer parameter usually means, going by its name. It only ever decides a default.
enum class Role : std::uint8_t { size, width, height, depth, pitch, stride, offset, few };

Role role_of(std::string_view name);

/// The name is one that results and counters have, so the buffer should start as zeros.
bool sounds_like_output(std::string_view name);

}  // namespace warpscope
