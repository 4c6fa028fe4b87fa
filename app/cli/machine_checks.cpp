#include "cli/machine_checks.hpp"

#include "base/error.hpp"
#include "compile/toolkit.hpp"
#include "gpu/devices.hpp"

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

}  // namespace

std::vector<Check> machine_checks() { return {check_gpu(), check_compiler()}; }

}  // namespace warpscope::cli
