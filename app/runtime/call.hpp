#pragma once

#include <source_location>
#include <string_view>

#include "runtime/host_clock.hpp"
#include "runtime/state.hpp"

namespace warpscope::runtime {

/// One call of the program into the runtime. It holds the lock, except while it waits.
class Call {
 public:
  explicit Call(const std::source_location& entry_point);
  Call(const Call&) = delete;
  ~Call();

  HostClock::Pause pause;
  Runtime& runtime;
  Executor::Lock lock;
  Thread& thread;
  /// Its steps are nodes of a graph.
  bool in_graph = false;

  Device& device() const { return runtime.devices[thread.device]; }
  /// Throws Failure for one that does not exist.
  int ordinal(int device) const;
  /// Fails if a kernel's fault has been met.
  void check_device() const { require(device().sticky_error == cudaSuccess, device().sticky_error); }

  Stream& stream(cudaStream_t handle);
  std::shared_ptr<Stream> make_stream(timeline::StreamKind kind, int priority = 0);

  /// Puts work in a stream, or in the graph that it is capturing.
  void issue(Stream& stream, Work work);
  /// The same, and waits for it.
  void issue_and_wait(Stream& stream, Work work, bool is_blocking_call);
  void record(Event& event, Stream& stream);
  void hold(Stream& stream, const Event& event);

  /// With `only_ask`, these fail with cudaErrorNotReady rather than wait.
  void synchronize(Stream& stream, bool only_ask = false);
  void synchronize(const Event& event, bool only_ask = false);
  void synchronize_device(int ordinal);
  /// For a call that a stream capture cannot hold, such as an allocation: fails if one forbids it.
  void refuse_during_capture();

 private:
  std::uint64_t add_step(timeline::Step step);
  Tasks frontier(Stream& stream);
  std::shared_ptr<Task> submit(Stream& stream, Work work, std::optional<timeline::Step> step, bool is_guarded,
                               const Tasks& also_after = {});
  void await(const Tasks& tasks, int device, bool only_ask);

  std::string_view name_;
};

/// Runs the body of an API call, turning a Failure into its result and the thread's last error.
cudaError_t run_call(const std::function<void(Call&)>& body, bool needs_device,
                     const std::source_location& entry_point);

/// For a call that needs the device, and so fails once a kernel's fault has been met.
inline cudaError_t api(const std::function<void(Call&)>& body,
                       const std::source_location& entry_point = std::source_location::current()) {
  return run_call(body, true, entry_point);
}

/// For one that works whatever state the device is in.
inline cudaError_t host_api(const std::function<void(Call&)>& body,
                            const std::source_location& entry_point = std::source_location::current()) {
  return run_call(body, false, entry_point);
}

// What more than one file of the API makes from a call's arguments. All throw Failure.
Copy copy_for(Call& call, const cudaMemcpy3DParms& given);
cudaMemcpy3DParms rows_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind);
Fill fill_for(Call& call, cudaPitchedPtr to, std::uint32_t value, cudaExtent extent, unsigned element_bytes = 1);
KernelLaunch launch_for(Call& call, const void* function, dim3 grid, dim3 block, void** arguments,
                        std::size_t shared_bytes);
/// As cudaMemcpyAsync in a stream, or else as cudaMemcpy.
void issue_copy(Call& call, const cudaMemcpy3DParms& given, std::optional<cudaStream_t> stream);
cudaGraphNode_t handle_of(Call& call, const std::shared_ptr<Graph>& graph, std::uint32_t index);
std::size_t texel_bytes(const cudaChannelFormatDesc& format);

}  // namespace warpscope::runtime
