#include "cli/machine_checks.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/toolkit.hpp"
#include "gpu/devices.hpp"
#include "gpu/diagnosis.hpp"
#include "record/plan_runner.hpp"
#include "render/context.hpp"
#include "render/gl_canvas.hpp"
#include "render/window.hpp"

namespace warpscope::cli {
namespace {

Check check_gpu() {
  const gpu::Survey& survey = gpu::survey();
  if (survey.gpus.empty()) return {"GPU", survey.problem + "; kernels run on the CPU engine", survey.next_step};
  constexpr std::uint64_t working_room_bytes = std::uint64_t{128} << 20;
  if (const auto trouble = gpu::trouble_using(survey.gpus.front(), working_room_bytes))
    return {"GPU", trouble->problem + "; what does not fit runs on the CPU engine", trouble->next_step};
  return {"GPU", "kernels run on the " + survey.gpus.front().limits.name};
}

Check check_tracing() {
  if (gpu::survey().gpus.empty()) return {"Timelines", "predicted, since there is no GPU"};
  const std::string refusal = record::tracing_refusal();
  if (refusal.empty()) return {"Timelines", "traced by CUPTI"};
  return {"Timelines", fmt::format("tracing is refused ({}); experiments are timed with CUDA events", refusal),
          "To record programs, start Warpscope outside any profiler or debugger, with NVIDIA driver 580 or newer."};
}

Check check_compiler() {
  try {
    const TemporaryFolder folder;
    folder.write("empty.cu", "");
    if (const ProcessResult tried = run_tool({"nvcc", "-M", "empty.cu"}, folder.path(), {}); tried.status != 0)
      throw InputError("nvcc fails on an empty file: {:.300}", trim(tried.errors));
    for (const char* tool : {"ptxas", "nvdisasm"}) run_tool({tool, "--version"}, folder.path(), {});
    return {"Compiler", (toolkit().bin / "nvcc").string()};
  } catch (const InputError& error) {
    return {"Compiler", "missing or incomplete; traces and timelines still open", error.what()};
  }
}

Check check_opengl() {
  try {
    const auto context = render::make_headless_context();
    return {"Screenshots", "drawn by " + render::renderer_name()};
  } catch (const InputError& error) {
    return {"Screenshots", "not possible", error.what()};
  }
}

Check check_display() {
  try {
    const render::Window window("Warpscope", {800, 500}, render::Window::Visibility::hidden);
    const std::string state = "drawn by " + render::renderer_name();
    if (gpu::survey().gpus.empty()) return {"Window", state};
    if (render::opengl_is_on_cuda_device()) return {"Window", state + ", with CUDA-OpenGL interop"};
    return {"Window", state + ", which CUDA cannot reach; pictures are copied",
            "For interop, start with __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia."};
  } catch (const InputError& error) {
    return {"Window", "none; analyze and --screenshot still work", error.what()};
  }
}

}  // namespace

std::vector<Check> machine_checks() {
  return {check_gpu(), check_compiler(), check_tracing(), check_opengl(), check_display()};
}

}  // namespace warpscope::cli
