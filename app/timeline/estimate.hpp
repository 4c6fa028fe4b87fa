#pragma once

#include "analysis/profile.hpp"
#include "timeline/timing.hpp"

namespace warpscope::timeline {

/// A rough duration for a launch that was only counted: the time that its busiest unit needs, of instruction issue,
/// the L1 and shared memory pipe, device memory and the bus. `footprint_bytes` is the size of its buffers, of which
/// `mapped_bytes` lie in the host's memory. Memory latency is left out, so it is usually low; whatever shows it must
/// call it an estimate.
std::int64_t estimate_kernel_ns(const Counts& counts, std::uint64_t blocks, std::uint64_t warps,
                                std::uint64_t footprint_bytes, const TimingProfile& profile,
                                std::uint64_t mapped_bytes = 0);

}  // namespace warpscope::timeline
