#pragma once

#include <array>
#include <cstdint>

namespace warpscope::channel {

/// Where a program is: offsets of instructions in its executable, innermost first, then zeros. Frames in libraries are
/// left out.
using Stack = std::array<std::uint64_t, 12>;

Stack current_stack();

struct MemoryFault {
  std::uint64_t address = 0;
  bool is_write = false;
  Stack stack{};
};

/// Calls `mend` in the signal handler for each bad access by host code. If it returns true the access is tried again;
/// else the fault goes to whoever had it before. A library may call this any number of times, with one function.
void on_memory_fault(bool (*mend)(const MemoryFault&));

}  // namespace warpscope::channel
