#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/launch.hpp"
#include "analysis/program.hpp"
#include "gpu/device_regions.hpp"
#include "gpu/gpu_engine.hpp"
#include "gpu/handles.hpp"

/// Running the user's kernel as it is, without probes. A fault in it poisons the process and an endless loop cannot
/// be stopped, so the window does this only in a child process, and only with a job from native_job
/// (analyzer/timing.hpp).
namespace warpscope::gpu {

/// All that such a run needs; it can be handed to another process as a folder.
struct NativeJob {
  /// A word of the parameters (holder 0) or of Launch::variables[holder - 1].
  struct Pointer {
    std::uint32_t holder = 0;
    std::uint32_t offset = 0;
  };

  std::string cubin;
  std::string symbol;
  std::vector<ptx::Parameter> parameters;
  bool is_cooperative = false;
  Launch launch;
  /// The words that lead into buffers. Two numbers side by side can look like one.
  std::vector<Pointer> pointers;
  /// The symbols of all the variables that a run can change.
  std::vector<std::string> device_variables;

  /// Keeps those of `pointers` that lead into buffers.
  static NativeJob of(const Program& program, const Launch& launch, std::vector<Pointer> pointers, const Gpu& gpu,
                      const Assembler& assemble, const std::stop_token& stop);
  void save(const std::filesystem::path& folder) const;
  static NativeJob load(const std::filesystem::path& folder);
};

/// The job on the current device.
class NativeKernel {
 public:
  explicit NativeKernel(NativeJob job);

  /// Puts the buffers and variables back as they start.
  void reset(cudaStream_t stream);
  void launch(cudaStream_t stream);
  Bytes read(std::uint32_t buffer, cudaStream_t stream) const;

 private:
  struct Variable {
    void* address = nullptr;
    std::size_t bytes = 0;
    DeviceMemory pristine;
  };

  void use_real_pointers();

  NativeJob job_;
  Library library_;
  cudaKernel_t kernel_ = nullptr;
  DeviceRegions regions_;
  std::vector<Variable> variables_;
};

struct KernelTime {
  double median_ms = 0;
  double lowest_ms = 0;
  double highest_ms = 0;
  std::uint32_t runs = 0;
};

/// Times the job with CUDA events in a child process: one run to warm up, then up to 15 in a quarter of a second or
/// so, each from pristine buffers. Throws InputError if the kernel fails or takes more than 20 s.
KernelTime time_in_child(const NativeJob& job, const Gpu& gpu, const std::stop_token& stop);

/// The child's side. It leaves the times in the folder, since the kernel may print.
void measure_times(const std::filesystem::path& folder, int ordinal);

}  // namespace warpscope::gpu
