#include "analysis/regions.hpp"

#include "analysis/launch_queue.hpp"
#include "base/error.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {

std::vector<InitialRegion> buffer_regions(const Launch& launch) {
  if (launch.buffers.size() > ptx::max_buffers) throw InputError("a launch may have {} buffers", ptx::max_buffers);
  std::vector<InitialRegion> regions;
  regions.reserve(launch.buffers.size());
  for (std::uint32_t i = 0; i < launch.buffers.size(); ++i)
    regions.push_back({ptx::first_buffer_region + i, launch.buffers[i].contents->size(), launch.buffers[i].contents});
  return regions;
}

std::vector<InitialRegion> system_regions(const ptx::Kernel& kernel, const Launch& launch) {
  // A wide load may read the padding after the last parameter.
  auto parameters = std::make_shared<Bytes>(launch.parameters);
  parameters->resize((kernel.parameter_bytes + 15U) & ~15U);
  std::vector<InitialRegion> regions{{ptx::parameter_region, parameters->size(), parameters, true}};
  if (syncs_grid(kernel)) regions.push_back({ptx::grid_sync_region, 8, std::make_shared<Bytes>(8), true});
  if (kernel.uses_device_runtime) regions.push_back(empty_launch_queue());
  if (kernel.uses_heap) regions.push_back(empty_heap(launch.heap_bytes));
  return regions;
}

std::vector<InitialRegion> initial_regions(const ptx::Kernel& kernel, const Launch& launch) {
  std::vector<InitialRegion> regions = buffer_regions(launch);
  std::ranges::move(system_regions(kernel, launch), std::back_inserter(regions));
  for (std::uint32_t i = 0; i < kernel.variables.size(); ++i) {
    const ptx::Variable& variable = kernel.variables[i];
    auto contents = std::make_shared<Bytes>(variable.initial);
    const auto given = std::ranges::find(launch.variables, variable.name, &VariableValue::symbol);
    if (given != launch.variables.end()) {
      if (given->contents.size() > variable.bytes)
        throw InputError("{} holds only {} bytes", variable.name, variable.bytes);
      contents->resize(std::max(contents->size(), given->contents.size()));
      std::ranges::copy(given->contents, contents->begin());
    }
    regions.push_back({ptx::first_variable_region + i, variable.bytes, std::move(contents)});
  }
  return regions;
}

std::uint32_t launch_constant(ptx::Special special, const ptx::Kernel& kernel, const Launch& launch) {
  using enum ptx::Special;
  switch (special) {
    case ntid_x: return launch.block.x;
    case ntid_y: return launch.block.y;
    case ntid_z: return launch.block.z;
    case nctaid_x: return launch.grid.x;
    case nctaid_y: return launch.grid.y;
    case nctaid_z: return launch.grid.z;
    case nwarpid: return 64;
    case nsmid: return 1;
    case dynamic_smem_size: return launch.dynamic_shared_bytes;
    case total_smem_size: return kernel.static_shared_bytes + launch.dynamic_shared_bytes;
    // A cooperative launch passes the address of the grid's barrier in these two.
    case envreg1: return ptx::region_base(ptx::grid_sync_region) >> 32;
    case envreg2: return static_cast<std::uint32_t>(ptx::region_base(ptx::grid_sync_region));
    default: return 0;
  }
}

bool syncs_grid(const ptx::Kernel& kernel) {
  return std::ranges::any_of(kernel.code, [](const ptx::Instruction& instruction) {
    return instruction.opcode == ptx::Opcode::mov && instruction.operands.back().kind == ptx::Operand::Kind::special &&
           instruction.operands.back().id == static_cast<std::uint32_t>(ptx::Special::envreg1);
  });
}

}  // namespace warpscope
