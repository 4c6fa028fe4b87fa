#pragma once

#include "ptx/print_pack.hpp"

namespace warpscope::ptx {

/// Copies a call's arguments and its strings, which may have changed or gone by the time that the output is made.
/// Returns the pack. It lies in this function's frame, which lasts until the thread's next call.
extern "C" __device__ __noinline__ std::uint64_t pack_print(const char* format, const std::uint32_t* arguments) {
  volatile std::uint64_t pack[print_pack_bytes / 8];
  auto* const words = reinterpret_cast<volatile std::uint32_t*>(pack);
  auto* const bytes = reinterpret_cast<volatile char*>(pack);
  std::uint32_t word = 0;
  std::uint32_t end = print_argument_bytes;
  bool is_inside = false;
  bool is_wide = false;
#pragma unroll 1
  for (char c = 0; (c = *format++) != 0 && word + 2 < print_argument_bytes / 4;) {
    if (c == '%' || !is_inside) {
      is_inside = c == '%' && !is_inside;
      is_wide = false;
      continue;
    }
    const char lower = static_cast<char>(c | 32);
    const bool is_size = c == 'l' || c == 'z' || c == 'j' || c == 't';
    is_wide |= is_size || c == 's' || c == 'p' || lower == 'a' || (lower >= 'e' && lower <= 'g');
    if (is_size || c == 'h' || (c < 'A' && c != '*')) continue;
    is_inside = c == '*';
    word += is_wide ? word % 2 : 0;
#pragma unroll 1
    for (const std::uint32_t last = word + is_wide; word <= last; ++word) words[word] = arguments[word];
    if (c != 's') continue;

    volatile std::uint64_t& argument = pack[word / 2 - 1];
    const char* text = reinterpret_cast<const char*>(argument);
#pragma unroll 1
    for (std::uint32_t at = end; text != nullptr && at < print_pack_bytes; ++at) {
      const char letter = *text++;
      bytes[at] = letter;
      if (letter != 0) continue;
      argument = packed_string + end;
      end = at + 1;
      break;
    }
  }
  std::uint64_t address = 0;
  asm volatile("mov.b64 %0, %1;" : "=l"(address) : "l"(pack));
  return address;
}

}  // namespace warpscope::ptx
