#include "watch/host_functions.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "recorder/log.hpp"

namespace warpscope::watch {
namespace {

/// Null unless the function would run once, in a process that is being recorded.
const recorder::HostTimer* timer_for(cudaStream_t stream) {
  const char* const path = std::getenv(recorder::injection_variable);
  cudaStreamCaptureStatus status{};
  // This call also starts CUDA, which loads the recorder.
  if (path == nullptr || cudaStreamIsCapturing(stream, &status) != cudaSuccess || status != cudaStreamCaptureStatusNone)
    return nullptr;
  void* const library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr ? static_cast<recorder::HostTimer*>(dlsym(library, recorder::host_timer_symbol)) : nullptr;
}

/// The program's function gets `Leading`, then its own data.
template <typename... Leading>
struct TimedFunction {
  using Function = void (*)(Leading..., void*);

  static void put_in_place(cudaStream_t stream, Function& function, void*& data) {
    const recorder::HostTimer* const timer = function != nullptr ? timer_for(stream) : nullptr;
    if (timer == nullptr) return;
    data = new TimedFunction{*timer, timer->expect(), function, data};
    function = run;
  }

  static void run(Leading... leading, void* pointer) {
    const std::unique_ptr<TimedFunction> self(static_cast<TimedFunction*>(pointer));
    const std::int64_t start_ns = self->timer.now_ns();
    self->function(leading..., self->data);
    self->timer.log(self->operation, start_ns);
  }

  const recorder::HostTimer& timer;
  recorder::Operation* operation;
  Function function;
  void* data;
};

}  // namespace

void time_host_function(cudaStream_t stream, cudaHostFn_t& function, void*& data) {
  TimedFunction<>::put_in_place(stream, function, data);
}

void time_host_function(cudaStream_t stream, cudaStreamCallback_t& function, void*& data) {
  TimedFunction<cudaStream_t, cudaError_t>::put_in_place(stream, function, data);
}

}  // namespace warpscope::watch
