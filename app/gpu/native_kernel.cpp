#include "gpu/native_kernel.hpp"

#include <algorithm>
#include <sstream>

#include "base/bytes.hpp"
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
constexpr const char* times_name = "times";

}  // namespace

NativeKernel::NativeKernel(NativeJob job) : job_(std::move(job)), library_(load_library(job_.cubin.data())) {
  check(cudaLibraryGetKernel(&kernel_, library_.get(), job_.symbol.c_str()));
  check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(job_.launch.dynamic_shared_bytes)));
  regions_.restore(buffer_regions(job_.launch), nullptr);
  use_real_pointers();
  for (const auto& [symbol, contents] : job_.launch.variables) {
    void* address = nullptr;
    std::size_t bytes = 0;
    check(cudaLibraryGetGlobal(&address, &bytes, library_.get(), symbol.c_str()));
    check(cudaMemcpy(address, contents.data(), std::min(bytes, contents.size()), cudaMemcpyHostToDevice));
  }
  for (const std::string& symbol : job_.device_variables) {
    Variable variable;
    if (cudaLibraryGetGlobal(&variable.address, &variable.bytes, library_.get(), symbol.c_str()) != cudaSuccess) {
      cudaGetLastError();  // ptxas leaves out what is never used.
      continue;
    }
    variable.pristine = allocate_device(variable.bytes);
    check(cudaMemcpy(variable.pristine.get(), variable.address, variable.bytes, cudaMemcpyDeviceToDevice));
    variables_.push_back(std::move(variable));
  }
  check(cudaStreamSynchronize(nullptr));
}

/// The buffers stay where they are, since their sizes do.
void NativeKernel::use_real_pointers() {
  Launch& launch = job_.launch;
  for (const auto& [holder, offset] : job_.pointers) {
    Bytes& bytes = holder == 0 ? launch.parameters : launch.variables[holder - 1].contents;
    const std::uint64_t word = value_at(bytes, offset);
    // The members of a union share a word, which is then done already.
    if (const Region region = regions_[ptx::region_of(word)]; region.data != nullptr)
      put_word(bytes, offset,
               reinterpret_cast<std::uint64_t>(region.data) + word - ptx::region_base(ptx::region_of(word)));
  }
}

void NativeKernel::reset(cudaStream_t stream) {
  regions_.restore(buffer_regions(job_.launch), stream);
  for (const auto& [address, bytes, pristine] : variables_)
    check(cudaMemcpyAsync(address, pristine.get(), bytes, cudaMemcpyDeviceToDevice, stream));
}

void NativeKernel::launch(cudaStream_t stream) {
  std::vector<void*> arguments;
  arguments.reserve(job_.parameters.size());
  for (const ptx::Parameter& parameter : job_.parameters)
    arguments.push_back(job_.launch.parameters.data() + parameter.offset);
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

void measure_times(const std::filesystem::path& folder, int ordinal) {
  check(cudaSetDevice(ordinal));
  const Stream stream = make_stream();
  const Event start = make_event();
  const Event end = make_event();
  NativeKernel kernel(NativeJob::load(folder));
  float total_ms = 0;
  std::string times;
  for (int run = 0; run <= most_runs && (run <= fewest_runs || total_ms < enough_ms); ++run) {
    kernel.reset(stream.get());
    check(cudaEventRecord(start.get(), stream.get()));
    kernel.launch(stream.get());
    check(cudaEventRecord(end.get(), stream.get()));
    check(cudaEventSynchronize(end.get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    total_ms += milliseconds;
    if (run > 0) times += fmt::format("{}\n", milliseconds);
  }
  write_file_atomically(folder / times_name, times, /*wait_for_disk=*/false);
}

KernelTime time_in_child(const NativeJob& job, const Gpu& gpu, const std::stop_token& stop) {
  const TemporaryFolder folder;
  job.save(folder.path());
  const ProcessResult child = run_process({.arguments = {install_prefix() / "libexec" / "warpscope-time-kernel",
                                                         folder.path(), std::to_string(gpu.ordinal)},
                                           .time_limit = time_limit},
                                          stop);
  if (child.status != 0) throw InputError("the kernel could not be timed: {}", child.errors);
  std::vector<double> times;
  std::istringstream lines(read_file(folder.path() / times_name, 1 << 20));
  for (double time = 0; lines >> time;) times.push_back(time);
  std::ranges::sort(times);
  return {times[times.size() / 2], times.front(), times.back(), static_cast<std::uint32_t>(times.size())};
}

}  // namespace warpscope::gpu
