#include <cstring>

#include "analysis/check_launch.hpp"
#include "analysis/occupancy.hpp"
#include "base/error.hpp"
#include "channel/compiler_calls.hpp"
#include "runtime/call.hpp"

using namespace warpscope;
using namespace warpscope::runtime;

namespace {

/// A kernel, with its settings.
struct Chosen {
  Chosen(Call& call, const void* host_function)
      : limits(call.runtime.profile.limits),
        function(call.runtime.code.function(host_function)),
        program(call.runtime.code.program(function.symbol)) {}

  std::uint32_t max_dynamic_shared_bytes() const {
    return function.max_dynamic_shared_bytes.value_or(default_shared_limit_bytes - program->kernel.static_shared_bytes);
  }
  Occupancy occupancy_with(std::uint64_t threads, std::size_t dynamic_shared_bytes) const {
    if (threads > limits.max_threads_per_block || dynamic_shared_bytes > max_dynamic_shared_bytes()) return {};
    return occupancy(limits, {static_cast<std::uint32_t>(threads), program->machine.registers,
                              static_cast<std::uint32_t>(program->kernel.static_shared_bytes + dynamic_shared_bytes)});
  }

  const DeviceLimits& limits;
  Function& function;
  std::shared_ptr<const Program> program;
};

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

/// A launch's arguments may launch kernels of their own.
std::vector<Configuration>& configurations() {
  thread_local auto& stack = *new std::vector<Configuration>;
  return stack;
}

void launch(Call& call, const void* function, const Configuration& shape, void** arguments,
            bool is_cooperative = false) {
  Stream& stream = call.stream(shape.stream);
  require(stream.device == call.thread.device, cudaErrorInvalidResourceHandle);
  KernelLaunch kernel = launch_for(call, function, shape.grid, shape.block, arguments, shape.shared_bytes);
  if (is_cooperative) {
    const Chosen chosen(call, function);
    const std::uint64_t room =
        std::uint64_t{chosen.occupancy_with(kernel.launch.block.count(), shape.shared_bytes).blocks_per_sm} *
        chosen.limits.sm_count;
    require(kernel.launch.grid.count() <= room, cudaErrorCooperativeLaunchTooLarge);
  }
  call.issue(stream, std::move(kernel));
}

}  // namespace

KernelLaunch runtime::launch_for(Call& call, const void* function, dim3 grid, dim3 block, void** arguments,
                                 std::size_t shared_bytes) {
  const Chosen chosen(call, function);
  const ptx::Kernel& kernel = chosen.program->kernel;
  require(shared_bytes <= chosen.max_dynamic_shared_bytes() && (arguments != nullptr || kernel.parameters.empty()));
  Launch launch{.grid = {grid.x, grid.y, grid.z},
                .block = {block.x, block.y, block.z},
                .dynamic_shared_bytes = static_cast<std::uint32_t>(shared_bytes),
                .parameters = Bytes(kernel.parameter_bytes)};
  try {
    check_launch(chosen.limits, *chosen.program, launch.grid, launch.block, launch.dynamic_shared_bytes);
  } catch (const InputError&) {
    const std::uint64_t threads = launch.block.count();
    const bool lacks_registers = threads > 0 && threads <= chosen.limits.max_threads_per_block &&
                                 chosen.occupancy_with(threads, 0).by_registers == 0;
    throw Failure{lacks_registers ? cudaErrorLaunchOutOfResources : cudaErrorInvalidValue};
  }
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i)
    std::memcpy(&launch.parameters[kernel.parameters[i].offset], arguments[i], kernel.parameters[i].bytes);
  if (const auto heap = call.device().limits.find(cudaLimitMallocHeapSize); heap != call.device().limits.end())
    launch.heap_bytes = heap->second;
  return {chosen.program, std::move(launch), function};
}

// The job has the program's PTX, so the binary that nvcc embedded is not read.
void** __cudaRegisterFatBinary(void*) {
  static void* module = nullptr;
  return &module;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }

void __cudaRegisterFunction(void**, const char* function, char*, const char* symbol, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  host_api([&](Call& call) { call.runtime.code.functions[function] = {symbol}; });
}

void __cudaRegisterVar(void**, char* variable, char*, const char* symbol, int, size_t, int, int) {
  host_api([&](Call& call) { call.runtime.code.variables[variable] = symbol; });
}

void __cudaRegisterManagedVar(void**, void** pointer, char*, const char* symbol, int, size_t, int, int) {
  host_api([&](Call& call) {
    *pointer = pointer_to(call.runtime.memory.make_managed(symbol)->address);
    call.runtime.code.variables[*pointer] = symbol;
  });
}

void __cudaWatchQueuedKernels(channel::KernelWatcher watcher) {
  host_api([&](Call& call) { call.runtime.kernel_watcher = watcher; });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  return host_api([&](Call&) {
    require(!configurations().empty(), cudaErrorMissingConfiguration);
    const Configuration last = configurations().back();
    configurations().pop_back();
    std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
        std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  });
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return api([&](Call& call) { launch(call, function, {grid, block, shared_bytes, stream}, arguments); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return api([&](Call& call) { launch(call, function, {grid, block, shared_bytes, stream}, arguments, true); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* given, const void* function, void** arguments) {
  return api([&](Call& call) {
    bool is_cooperative = false;
    for (const cudaLaunchAttribute& attribute : std::span(at(given).attrs, given->numAttrs)) {
      if (attribute.id == cudaLaunchAttributeClusterDimension)
        throw InputError("the CPU engine has no thread block clusters");
      is_cooperative |= attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0;
    }
    launch(call, function, {given->gridDim, given->blockDim, given->dynamicSmemBytes, given->stream}, arguments,
           is_cooperative);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api([&](Call& call) {
    const Chosen chosen(call, function);
    const ptx::Kernel& kernel = chosen.program->kernel;
    std::uint32_t threads = kernel.max_threads != 0 ? kernel.max_threads : chosen.limits.max_threads_per_block;
    while (threads > warp_size && chosen.occupancy_with(threads, 0).by_registers == 0) threads -= warp_size;
    const auto architecture = static_cast<int>(chosen.limits.architecture);
    at(attributes) = {.sharedSizeBytes = kernel.static_shared_bytes,
                      .localSizeBytes = call.runtime.job.kernel(kernel.symbol)->stack_bytes,
                      .maxThreadsPerBlock = static_cast<int>(threads),
                      .numRegs = static_cast<int>(chosen.program->machine.registers),
                      .ptxVersion = architecture,
                      .binaryVersion = architecture,
                      .maxDynamicSharedSizeBytes = static_cast<int>(chosen.max_dynamic_shared_bytes()),
                      .preferredShmemCarveout = chosen.function.carveout};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api([&](Call& call) {
    const Chosen chosen(call, function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 &&
              value + chosen.program->kernel.static_shared_bytes <= chosen.limits.max_shared_bytes_per_block);
      chosen.function.max_dynamic_shared_bytes = value;
    } else {
      require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100);
      chosen.function.carveout = value;
    }
  });
}

// Neither changes what a kernel computes or counts.
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return api([&](Call& call) { call.runtime.code.function(function); });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig) {
  return api([&](Call& call) { call.runtime.code.function(function); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return api([&](Call& call) { at(name) = call.runtime.code.function(function).symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
  return api([&](Call& call) {
    const Chosen chosen(call, function);
    const std::vector<ptx::Parameter>& parameters = chosen.program->kernel.parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return api([&](Call& call) {
    require(threads > 0 && flags <= cudaOccupancyDisableCachingOverride);
    at(blocks) = static_cast<int>(Chosen(call, function).occupancy_with(threads, shared_bytes).blocks_per_sm);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}
