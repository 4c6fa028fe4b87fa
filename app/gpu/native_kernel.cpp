#include "gpu/native_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "gpu/cuda_call.hpp"

namespace warpscope::gpu {
namespace {

constexpr int most_runs = 15;
constexpr int fewest_runs = 3;
constexpr float enough_ms = 250;
constexpr std::chrono::seconds time_limit(20);

}  // namespace

NativeKernel::NativeKernel(NativeJob job) : job_(std::move(job)), library_(load_library(job_.cubin.data())) {
  check(cudaLibraryGetKernel(&kernel_, library_.get(), job_.symbol.c_str()));
  check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(job_.launch.dynamic_shared_bytes)));
}

Bytes NativeKernel::with_real_pointers(Bytes bytes, const std::vector<std::uint32_t>& pointer_offsets) const {
  for (std::size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const Region region = regions_[ptx::region_of(word)];
    const std::uint64_t offset = word - ptx::region_base(ptx::region_of(word));
    if (region.data == nullptr || (offset != 0 && std::ranges::count(pointer_offsets, at) == 0)) continue;
    word = reinterpret_cast<std::uint64_t>(region.data) + offset;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  return bytes;
}

void NativeKernel::reset(cudaStream_t stream) {
  regions_.restore(buffer_regions(job_.launch), stream);
  parameters_ = with_real_pointers(job_.launch.parameters, job_.pointer_offsets);
  for (const VariableValue& variable : job_.launch.variables) {
    void* address = nullptr;
    std::size_t bytes = 0;
    check(cudaLibraryGetGlobal(&address, &bytes, library_.get(), variable.symbol.c_str()));
    check(cudaMemcpyAsync(address, with_real_pointers(variable.contents).data(),
                          std::min(bytes, variable.contents.size()), cudaMemcpyHostToDevice, stream));
  }
}

void NativeKernel::launch(cudaStream_t stream) {
  std::vector<void*> arguments;
  arguments.reserve(job_.parameters.size());
  for (const ptx::Parameter& parameter : job_.parameters) arguments.push_back(parameters_.data() + parameter.offset);
  const Launch& launch = job_.launch;
  const auto start = job_.is_cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
  check(start(kernel_, {launch.grid.x, launch.grid.y, launch.grid.z}, {launch.block.x, launch.block.y, launch.block.z},
              arguments.data(), launch.dynamic_shared_bytes, stream));
}

Bytes NativeKernel::read(std::uint32_t buffer, cudaStream_t stream) const {
  Bytes bytes(job_.launch.buffers.at(buffer).contents->size());
  regions_.read(ptx::buffer_address(buffer), bytes, stream);
  return bytes;
}

void print_times(const std::filesystem::path& folder, int ordinal) {
  check(cudaSetDevice(ordinal));
  const Stream stream = make_stream();
  const Event start = make_event();
  const Event end = make_event();
  NativeKernel kernel(NativeJob::load(folder));
  float total_ms = 0;
  for (int run = 0; run <= most_runs && (run <= fewest_runs || total_ms < enough_ms); ++run) {
    kernel.reset(stream.get());
    check(cudaEventRecord(start.get(), stream.get()));
    kernel.launch(stream.get());
    check(cudaEventRecord(end.get(), stream.get()));
    check(cudaEventSynchronize(end.get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    total_ms += milliseconds;
    if (run > 0) fmt::print("{}\n", milliseconds);
  }
}

KernelTime time_in_child(const NativeJob& job, const Gpu& gpu, const std::stop_token& stop) {
  const TemporaryFolder folder;
  job.save(folder.path());
  const ProcessResult child = run_process({.arguments = {install_prefix() / "libexec" / "warpscope-time-kernel",
                                                         folder.path(), std::to_string(gpu.ordinal)},
                                           .time_limit = time_limit},
                                          stop);
  std::vector<double> times;
  std::istringstream lines(child.output);
  for (double time = 0; lines >> time;) times.push_back(time);
  if (child.status != 0 || times.empty()) throw InputError("the kernel could not be timed: {}", child.errors);
  std::ranges::sort(times);
  return {times[times.size() / 2], times.front(), times.back(), static_cast<std::uint32_t>(times.size())};
}

}  // namespace warpscope::gpu
