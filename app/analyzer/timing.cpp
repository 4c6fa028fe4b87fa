#include "analyzer/timing.hpp"

#include <algorithm>

#include "analyzer/arguments.hpp"
#include "compile/assemble.hpp"
#include "compile/fields.hpp"

namespace warpscope {

gpu::KernelTime time_launch(const Analysis& analysis, int gpu_ordinal, const std::stop_token& stop) {
  if (!analysis.ran_on_gpu) throw InputError("a kernel can be timed only on a GPU, and this ran on the CPU engine");
  if (std::ranges::count(analysis.profile.findings, Severity::error, &Finding::severity) > 0)
    throw InputError("a kernel with an error finding cannot be timed");
  if (analysis.module->optimised_ptx_text) throw InputError("unoptimised code (--as-written) is not timed");
  if (analysis.profile.tree)
    throw InputError("a kernel that launches others cannot be timed by itself; record its program");
  for (const Slot& slot : slots_of(*analysis.module, analysis.signature, analysis.program->kernel))
    if (handle_kind(*slot.field) != HandleKind::none)
      throw InputError("a kernel with textures or surfaces cannot be timed");

  const std::vector<gpu::Gpu>& gpus = gpu::survey().gpus;
  const auto chosen = std::ranges::find(gpus, gpu_ordinal, &gpu::Gpu::ordinal);
  const gpu::Gpu& gpu = chosen != gpus.end() ? *chosen : gpus.front();
  return gpu::time_in_child(gpu::NativeJob::of(*analysis.program, analysis.launch, gpu, assemble, stop), gpu, stop);
}

}  // namespace warpscope
