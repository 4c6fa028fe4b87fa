#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>

#include "runtime/early_reads.hpp"
#include "runtime/forecast.hpp"
#include "runtime/kernel_runner.hpp"

namespace warpscope::runtime {

struct Task;
using Tasks = std::vector<std::shared_ptr<Task>>;

struct Task {
  Work work;
  int device = 0;
  Tasks after;
  /// Its number in the Forecast.
  std::uint64_t step = 0;
  /// Run just before a kernel; see channel::KernelWatcher.
  std::function<void()> inspection;
  bool is_done = false;
  std::vector<std::shared_ptr<Guard>> own_guards;
  /// Its own and those of all before it: waiting for it settles them.
  std::vector<std::shared_ptr<Guard>> guards;
};

/// On the device's thread, which calls the runtime only to inspect: the device of the latest kernel.
inline thread_local std::optional<int> inspected_device;
/// True on the thread that runs the program's host functions.
inline thread_local bool runs_host_functions = false;

/// Runs tasks beside the program, as a GPU would: one thread for device work, one at a time, and one for host
/// functions.
class Executor {
 public:
  using Lock = std::unique_lock<std::mutex>;

  /// `before_kernel` is called under the lock, just before each kernel runs.
  Executor(std::mutex& mutex, Memory& memory, Code& code, Forecast& forecast, const DeviceLimits& limits,
           std::uint32_t devices, std::function<void()> before_kernel);

  /// Blocks while the queue is full.
  void wait_for_room(Lock& lock);
  std::shared_ptr<Task> submit(Task task, bool is_guarded);
  /// Whether they end within `patience`, if that is given. If so, the host has seen their results and output.
  bool await(Lock& lock, const Tasks& tasks, std::optional<std::chrono::microseconds> patience = {});
  /// Until the kernels now queued have run. The host is not taken to have seen their results.
  void wait_for_kernels(Lock& lock);
  bool is_idle() const { return queue_.empty(); }

  /// The first fault of a device's kernels, after which it runs nothing.
  cudaError_t fault(int device) const { return faults_[device]; }
  /// The device must be idle.
  void reset(int device);

 private:
  void start();
  void serve(bool host_functions);
  void run(Lock& lock, Task& task);
  void run_kernel(Lock& lock, Task& task, const KernelLaunch& kernel);
  void flush_output();
  void finish();

  std::mutex& mutex_;
  Memory& memory_;
  Code& code_;
  Forecast& forecast_;
  const DeviceLimits& limits_;
  std::function<void()> before_kernel_;
  std::vector<std::unique_ptr<KernelRunner>> runners_;
  std::vector<cudaError_t> faults_;

  std::condition_variable changed_;
  /// Those not done, in the order issued.
  std::deque<std::shared_ptr<Task>> queue_;
  std::vector<std::shared_ptr<Guard>> guards_;
  bool is_started_ = false;
  bool is_exiting_ = false;
  std::stop_source stop_;
  std::string output_;
  std::string complaints_;
  std::chrono::steady_clock::time_point output_due_;
};

}  // namespace warpscope::runtime
