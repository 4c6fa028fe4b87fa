#include "analyzer/timing.hpp"

#include <algorithm>

#include "analyzer/choose_gpu.hpp"
#include "analyzer/spots.hpp"
#include "compile/assemble.hpp"
#include "compile/fields.hpp"

namespace warpscope {
namespace {

using Pointer = gpu::NativeJob::Pointer;

/// In the launch's parameters and in the variables that it sets.
void for_each_spot_of(const Analysis& analysis, const std::function<void(const Pointer&, const Field&)>& visit) {
  const auto search = [&](const Field& field, std::uint32_t holder, std::uint64_t offset) {
    for_each_spot(field, offset,
                  [&](const Spot& spot) { visit({holder, static_cast<std::uint32_t>(spot.offset)}, spot.field); });
  };
  for (std::size_t i = 0; const Field& parameter : analysis.signature.parameters)
    search(parameter, 0, analysis.program->kernel.parameters[i++].offset);
  for (std::uint32_t i = 0; i < analysis.launch.variables.size(); ++i)
    if (const Declaration* declared = analysis.module->declaration(analysis.launch.variables[i].symbol))
      search(declared->field, 1 + i, 0);
}

/// Empty where there is none.
std::string obstacle_to_unprobed_run(const Analysis& analysis, const gpu::Gpu& gpu) {
  const Profile& profile = analysis.profile;
  const ptx::Kernel& kernel = analysis.program->kernel;
  if (const Finding* error = profile.first_error())
    return fmt::format("it has an error finding, at line {}", error->source.line);
  if (!profile.complete) return "only a part of the launch has been checked";

  // Such a run cannot be sliced or stopped. Its time is not known yet, but is less than that of the counted run.
  constexpr double longest_with_display_ms = 1000;
  if (gpu.has_watchdog && profile.analysis_ms > longest_with_display_ms)
    return "this GPU drives a display, which it could freeze in one piece; use a smaller grid";

  if (kernel.uses_device_runtime) return "it launches other kernels; record its program";
  if (kernel.uses_heap) return "what it takes with malloc would be missing in the next run; record its program";
  // Handles, and addresses other than those of buffers, mean something only to the engines.
  bool has_handles = false;
  for_each_spot_of(analysis,
                   [&](const Pointer&, const Field& field) { has_handles |= handle_kind(field) != HandleKind::none; });
  if (has_handles) return "it uses textures or surfaces";
  for (const ptx::Variable& variable : analysis.module->ptx.variables)
    if (!variable.relocations.empty() &&
        std::ranges::count(analysis.launch.variables, variable.name, &VariableValue::symbol) > 0)
      return "a variable that the launch sets starts with an address; record its program";
  if (analysis.is_tangled) return "it has pointers inside buffers or to variables; its program's timeline has its time";
  return "";
}

}  // namespace

gpu::NativeJob native_job(const Analysis& analysis, const gpu::Gpu& gpu, const std::stop_token& stop) {
  if (const std::string obstacle = obstacle_to_unprobed_run(analysis, gpu); !obstacle.empty())
    throw InputError("{} cannot be timed or run in streams on the GPU: {}", analysis.signature.name, obstacle);
  std::vector<Pointer> pointers;
  for_each_spot_of(analysis, [&](const Pointer& pointer, const Field&) { pointers.push_back(pointer); });
  return gpu::NativeJob::of(*analysis.program, analysis.launch, std::move(pointers), gpu, assemble, stop);
}

gpu::KernelTime time_launch(const Analysis& analysis, int gpu_ordinal, const std::stop_token& stop) {
  if (!analysis.ran_on_gpu) throw InputError("a kernel can be timed only on a GPU, and this ran on the CPU engine");
  if (analysis.module->optimised_ptx_text) throw InputError("unoptimised code (--as-written) is not timed");
  const gpu::Gpu gpu = *choose_gpu(EngineChoice::gpu, gpu_ordinal);
  return gpu::time_in_child(native_job(analysis, gpu, stop), gpu, stop);
}

}  // namespace warpscope
