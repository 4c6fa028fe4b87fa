#include "timeline/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace warpscope::timeline {
namespace {

constexpr std::uint64_t sector_bytes = 32;

/// Mapped buffers are taken to get their share of the loads and stores, and no byte to cross twice the same way.
double bus_ns(const Counts& counts, std::uint64_t footprint_bytes, std::uint64_t mapped_bytes,
              const TimingProfile& profile) {
  if (mapped_bytes == 0) return 0;
  const auto crossing = [&](std::uint64_t sectors, const CopyCurve& speed) {
    const double touched =
        std::min(1.0, static_cast<double>(sectors * sector_bytes) / static_cast<double>(footprint_bytes));
    return sectors == 0 ? 0 : speed.ns(std::llround(touched * static_cast<double>(mapped_bytes)));
  };
  const double in_ns = crossing(counts.global_load_sectors, profile.pinned_in);
  const double out_ns = crossing(counts.global_store_sectors, profile.pinned_out);
  return std::abs(in_ns - out_ns) + std::min(in_ns, out_ns) / profile.duplex_share;
}

}  // namespace

std::int64_t estimate_kernel_ns(const Counts& counts, std::uint64_t blocks, std::uint64_t warps,
                                std::uint64_t footprint_bytes, const TimingProfile& profile,
                                std::uint64_t mapped_bytes) {
  // As in the CPU engine's clock(), so that a kernel that spins for a time takes that time.
  constexpr double cycles_between_instructions = 8;
  constexpr double schedulers = 4;
  constexpr double sectors_a_cycle = 4;
  // Blocks are not split, so the launch lasts as long as on this many SMs that are all as busy as the busiest.
  const double all_blocks = std::max(static_cast<double>(blocks), 1.0);
  const double sms = all_blocks / std::ceil(all_blocks / std::max(profile.device.sm_count, 1U));
  const std::uint64_t sectors = counts.global_load_sectors + counts.global_store_sectors;
  const double warps_of_an_sm = std::max(static_cast<double>(warps) / sms, 1.0);
  const double issue_cycles =
      static_cast<double>(counts.instructions) / std::min(schedulers, warps_of_an_sm / cycles_between_instructions);
  const double pipe_cycles = static_cast<double>(counts.shared_wavefronts + counts.atomic_passes) +
                             std::max(static_cast<double>(sectors) / sectors_a_cycle,
                                      static_cast<double>(counts.global_load_requests + counts.global_store_requests));
  // The caches are taken to serve every byte that is touched a second time.
  const double memory_ns =
      static_cast<double>(std::min(sectors * sector_bytes, footprint_bytes)) / (2 * profile.device_gb_per_s);
  return std::llround(std::max({std::max(issue_cycles, pipe_cycles) / sms / profile.sm_ghz, memory_ns,
                                bus_ns(counts, footprint_bytes, mapped_bytes, profile)}));
}

}  // namespace warpscope::timeline
