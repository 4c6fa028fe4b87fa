#include "gpu/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "analysis/values.hpp"

namespace warpscope::gpu {
namespace {

/// CUDA 13 has no code generator for anything older than Turing.
constexpr std::uint32_t oldest_architecture = 75;
constexpr const char* choice_variable = "WARPSCOPE_GPU";

Survey none_because(Trouble trouble) { return {{}, std::move(trouble.problem), std::move(trouble.next_step)}; }

}  // namespace

Trouble trouble_of(cudaError_t code) {
  switch (code) {
    case cudaErrorSystemDriverMismatch:
      return {"the driver's library and kernel module differ", "Restart the machine to finish the driver update."};
    case cudaErrorCompatNotSupportedOnDevice:
      return {"the driver's library is newer than its kernel module",
              "Restart the machine after a driver update; in a container, remove the cuda-compat package."};
    case cudaErrorStubLibrary:
      return {"libcuda is the toolkit's stub, not a driver", "Take the `stubs` folder out of LD_LIBRARY_PATH."};
    case cudaErrorNoDevice:
      return {"the driver sees no GPU", "Check nvidia-smi, CUDA_VISIBLE_DEVICES and, in a container, its GPU options."};
    case cudaErrorUnknown:
      return {"the driver does not start", "After a suspend, reload the nvidia_uvm module or restart the machine."};
    case cudaErrorMemoryAllocation:
      return {"GPU memory is full", "End a program that nvidia-smi lists, or choose another GPU with --gpu."};
    case cudaErrorDevicesUnavailable:
      return {"another program has the GPU to itself", "Wait for it to end, or choose another GPU with --gpu."};
    default: return {cudaGetErrorString(code), "Check that nvidia-smi lists the GPU."};
  }
}

Survey diagnose(DriverAnswer answer, std::optional<int> chosen) {
  if (answer.version == 0 && answer.code != cudaErrorStubLibrary)
    return none_because(
        {"no NVIDIA driver", "With an NVIDIA card, install driver 580 or newer. Without one, nothing needs doing."});
  if (answer.code == cudaErrorInsufficientDriver)
    return none_because(
        {fmt::format("the driver supports only CUDA {}.{}", answer.version / 1000, answer.version % 1000 / 10),
         "Install NVIDIA driver 580 or newer."});
  if (answer.code != cudaSuccess) return none_because(trouble_of(answer.code));
  std::vector<Gpu>& gpus = answer.gpus;
  if (gpus.empty()) return none_because(trouble_of(cudaErrorNoDevice));

  const std::string first = gpus.front().limits.name;
  std::erase_if(gpus, [](const Gpu& gpu) { return gpu.limits.architecture < oldest_architecture; });
  if (gpus.empty())
    return none_because(
        {fmt::format("CUDA 13 no longer supports the {}", first),
         "The GPU engine needs compute capability 7.5 or newer; the CPU engine gives the same counts."});
  if (chosen && std::ranges::count(gpus, *chosen, &Gpu::ordinal) == 0)
    return none_because({fmt::format("there is no usable GPU number {}", *chosen),
                         "`warpscope devices` lists the numbers that --gpu takes."});
  std::ranges::stable_partition(gpus, [&](const Gpu& gpu) { return gpu.ordinal == chosen; });
  return {std::move(gpus)};
}

void choose(int ordinal) { setenv(choice_variable, std::to_string(ordinal).c_str(), /*replace=*/1); }

std::optional<int> chosen_ordinal() {
  const char* text = std::getenv(choice_variable);
  return text != nullptr ? std::optional<int>(parse_integer(text)) : std::nullopt;
}

std::optional<Trouble> trouble_using(const Gpu& gpu, std::uint64_t needed_bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaError_t code = cudaSetDevice(gpu.ordinal);
  if (code == cudaSuccess) code = cudaMemGetInfo(&free, &total);
  if (code == cudaSuccess && free >= needed_bytes) return std::nullopt;
  cudaGetLastError();
  return trouble_of(code == cudaSuccess ? cudaErrorMemoryAllocation : code);
}

}  // namespace warpscope::gpu
