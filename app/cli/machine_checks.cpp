#include "cli/machine_checks.hpp"

#include "base/error.hpp"
#include "compile/toolkit.hpp"
#include "gpu/devices.hpp"
#include "render/context.hpp"
#include "render/gl_canvas.hpp"
#include "render/window.hpp"

namespace warpscope::cli {
namespace {

Check check_gpu() {
  const gpu::Survey& survey = gpu::survey();
  if (survey.gpus.empty()) return {"GPU", survey.problem + "; kernels run on the CPU engine", survey.next_step};
  return {"GPU", "kernels run on the " + survey.gpus.front().limits.name};
}

Check check_compiler() {
  try {
    return {"Compiler", (toolkit().bin / "nvcc").string()};
  } catch (const InputError& error) {
    return {"Compiler", "none; only traces and timelines open", error.what()};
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

std::vector<Check> machine_checks() { return {check_gpu(), check_compiler(), check_opengl(), check_display()}; }

}  // namespace warpscope::cli
