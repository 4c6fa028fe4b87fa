#pragma once

#include <unistd.h>

#include <cstdint>

namespace warpscope {

inline std::uint64_t machine_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace warpscope
