#pragma once

#include <cstddef>
#include <cstdint>

/// The memory that CUPTI writes records in. It asks for a buffer in the middle of a program's launch, so buffers are
/// cleared when they come back, on CUPTI's own thread, and go round with their pages in place. Any thread may call.
namespace warpscope::recorder {

inline constexpr std::size_t buffer_bytes = 1 << 20;

/// All zeros. Null where there is no memory.
std::uint8_t* lend_buffer();
void return_buffer(std::uint8_t* buffer);

/// How often each has happened.
std::uint64_t buffers_lent();
std::uint64_t buffers_returned();

}  // namespace warpscope::recorder
