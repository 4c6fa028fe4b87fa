#include "analysis/check_launch.hpp"

#include <string_view>

#include "analysis/occupancy.hpp"
#include "analysis/values.hpp"
#include "base/error.hpp"

namespace warpscope {
namespace {

/// Our own limit: far more than a day's work for either engine.
constexpr std::uint64_t max_threads_per_launch = std::uint64_t{1} << 42;

void check_dimensions(std::string_view what, const Dim3& size, const Dim3& limit, const DeviceLimits& device) {
  for (const auto& [axis, member] : {std::pair{'x', &Dim3::x}, {'y', &Dim3::y}, {'z', &Dim3::z}}) {
    if (size.*member == 0) throw InputError("{}.{} is 0; each dimension must be at least 1", what, axis);
    if (size.*member > limit.*member)
      throw InputError("{}.{} is {}; the limit on the {} is {}", what, axis, size.*member, device.name, limit.*member);
  }
}

}  // namespace

void check_launch(const DeviceLimits& device, const Program& program, const Dim3& grid, const Dim3& block,
                  std::uint32_t dynamic_shared_bytes) {
  const ptx::Kernel& kernel = program.kernel;
  check_dimensions("block", block, device.max_block, device);
  if (block.count() > device.max_threads_per_block)
    throw InputError("a block of {} has {} threads; the limit on the {} is {} threads per block", to_string(block),
                     block.count(), device.name, device.max_threads_per_block);
  check_dimensions("grid", grid, device.max_grid, device);
  if (grid.count() > max_threads_per_launch / block.count())
    throw InputError("a grid of {} passes Warpscope's limit of {} threads in a launch", to_string(grid),
                     max_threads_per_launch);

  if (kernel.max_threads != 0 && block.count() > kernel.max_threads)
    throw InputError("the block has {} threads; the kernel's __launch_bounds__ set a limit of {}", block.count(),
                     kernel.max_threads);
  if (const auto& size = kernel.required_block; size && block != Dim3{(*size)[0], (*size)[1], (*size)[2]})
    throw InputError("the kernel requires a block of {},{},{}", (*size)[0], (*size)[1], (*size)[2]);

  const std::uint64_t shared_bytes = std::uint64_t{kernel.static_shared_bytes} + dynamic_shared_bytes;
  if (shared_bytes > device.max_shared_bytes_per_block)
    throw InputError("a block needs {} bytes of shared memory ({} static, {} dynamic); the limit on the {} is {}",
                     shared_bytes, kernel.static_shared_bytes, dynamic_shared_bytes, device.name,
                     device.max_shared_bytes_per_block);

  const BlockNeeds needs{.threads = static_cast<std::uint32_t>(block.count()), .registers = program.machine.registers};
  if (occupancy(device, needs).by_registers == 0)
    throw InputError("{} threads of {} registers each do not fit; the limit on the {} is {} registers per block",
                     needs.threads, needs.registers, device.name, device.max_registers_per_block);
}

}  // namespace warpscope
