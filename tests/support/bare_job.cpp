#include "support/bare_job.hpp"

#include "compile/assemble.hpp"
#include "gpu/devices.hpp"

namespace warpscope::testing {

gpu::NativeJob bare_job(const Program& program, const Launch& launch) {
  std::vector<gpu::NativeJob::Pointer> pointers;
  for (const auto& [offset, bytes] : program.kernel.parameters)
    if (bytes == sizeof(void*)) pointers.push_back({0, offset});
  return gpu::NativeJob::of(program, launch, std::move(pointers), gpu::survey().gpus.at(0), assemble, {});
}

}  // namespace warpscope::testing
