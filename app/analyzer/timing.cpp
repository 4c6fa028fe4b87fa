#include "analyzer/timing.hpp"

#include <algorithm>

#include "analyzer/arguments.hpp"
#include "compile/assemble.hpp"
#include "compile/fields.hpp"

namespace warpscope {
namespace {

bool holds_pointer(const Field& field) {
  return field.kind == Field::Kind::pointer || (field.item && holds_pointer(*field.item)) ||
         std::ranges::any_of(field.members, holds_pointer);
}

}  // namespace

gpu::NativeJob native_job(const Analysis& analysis, const gpu::Gpu& gpu, const std::stop_token& stop) {
  // Such a run cannot be sliced or stopped. Its time is not known yet, but is less than that of the counted run.
  constexpr double longest_with_display_ms = 1000;
  if (gpu.has_watchdog && analysis.profile.analysis_ms > longest_with_display_ms)
    throw InputError("this GPU drives a display, which this launch could freeze in one piece; use a smaller grid");

  std::vector<std::uint32_t> pointer_offsets;
  for (const Slot& slot : slots_of(*analysis.module, analysis.signature, analysis.program->kernel)) {
    if (slot.field->kind != Field::Kind::pointer) continue;
    if (analysis.stated.capture && slot.field->item && holds_pointer(*slot.field->item))
      throw InputError(
          "{} holds pointers, so this launch cannot be timed by itself; its program's timeline has its time",
          slot.name);
    if (slot.variable == nullptr) pointer_offsets.push_back(slot.offset);
  }
  gpu::NativeJob job = gpu::NativeJob::of(*analysis.program, analysis.launch, gpu, assemble, stop);
  job.pointer_offsets = std::move(pointer_offsets);
  return job;
}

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
  return gpu::time_in_child(native_job(analysis, gpu, stop), gpu, stop);
}

}  // namespace warpscope
