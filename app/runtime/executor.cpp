#include "runtime/executor.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "base/error.hpp"
#include "channel/journal.hpp"

namespace warpscope::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_queued_tasks = 1024;
/// A driver prints a kernel's output at the next synchronize, or a moment after the kernel's end.
constexpr auto output_delay = 250ms;
/// For work that an ending program has not waited for.
constexpr auto patience_at_exit = 5s;

bool all_done(const Tasks& tasks) { return std::ranges::all_of(tasks, &Task::is_done); }

void settle(std::vector<std::shared_ptr<Guard>>& guards) {
  for (const auto& guard : std::exchange(guards, {})) guard->settle();
}

}  // namespace

Executor::Executor(std::mutex& mutex, Memory& memory, Code& code, Forecast& forecast, const DeviceLimits& limits,
                   std::uint32_t devices, std::function<void()> before_kernel)
    : mutex_(mutex),
      memory_(memory),
      code_(code),
      forecast_(forecast),
      limits_(limits),
      before_kernel_(std::move(before_kernel)),
      runners_(devices),
      faults_(devices, cudaSuccess) {}

void Executor::start() {
  static Executor& only = *this;
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() == process) only.finish();
  });
  sigset_t blocked, before;  // The program's signals must go to the program's threads.
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  for (const bool host_functions : {false, true}) std::thread(&Executor::serve, this, host_functions).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

std::shared_ptr<Task> Executor::submit(Task task, bool is_guarded) {
  if (!std::exchange(is_started_, true)) start();
  if (is_guarded) task.guards = task.own_guards = Guard::for_work(task.work, memory_, task.device);
  std::erase_if(guards_, [](const auto& guard) { return guard->is_settled(); });
  guards_.insert(guards_.end(), task.guards.begin(), task.guards.end());
  for (const auto& earlier : task.after)
    for (const auto& guard : earlier->guards)
      if (!guard->is_settled() && std::ranges::count(task.guards, guard) == 0) task.guards.push_back(guard);
  task.is_done = std::holds_alternative<std::monostate>(task.work) && all_done(task.after);
  if (task.is_done) task.after.clear();
  const auto submitted = std::make_shared<Task>(std::move(task));
  if (!submitted->is_done) queue_.push_back(submitted);
  changed_.notify_all();
  return submitted;
}

void Executor::wait_for_room(Lock& lock) {
  changed_.wait(lock, [&] { return queue_.size() < max_queued_tasks; });
}

void Executor::wait_for_kernels(Lock& lock) {
  Tasks kernels;
  std::ranges::copy_if(queue_, std::back_inserter(kernels),
                       [](const auto& task) { return std::holds_alternative<KernelLaunch>(task->work); });
  changed_.wait(lock, [&] { return all_done(kernels); });
}

bool Executor::await(Lock& lock, const Tasks& tasks, std::optional<std::chrono::microseconds> patience) {
  const auto have_ended = [&] { return all_done(tasks); };
  if (!patience) changed_.wait(lock, have_ended);
  if (patience && !changed_.wait_for(lock, *patience, have_ended)) return false;
  for (const auto& task : tasks) settle(task->guards);
  flush_output();
  return true;
}

void Executor::reset(int device) {
  runners_[device].reset();
  faults_[device] = cudaSuccess;
}

void Executor::flush_output() {
  if (!output_.empty()) std::fwrite(output_.data(), 1, output_.size(), stdout);
  if (!complaints_.empty()) std::fwrite(complaints_.data(), 1, complaints_.size(), stderr);
  output_.clear();
  complaints_.clear();
}

void Executor::serve(bool host_functions) {
  runs_host_functions = host_functions;
  Lock lock(mutex_);
  for (;;) {
    const auto next = std::ranges::find_if(queue_, [&](const auto& task) {
      return std::holds_alternative<HostCall>(task->work) == host_functions && all_done(task->after);
    });
    if (!output_.empty() && !is_exiting_ && Clock::now() >= output_due_) flush_output();
    if (next == queue_.end()) {
      if (output_.empty() || is_exiting_)
        changed_.wait(lock);
      else
        changed_.wait_until(lock, output_due_);
      continue;
    }
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the queue changes while it runs.
    const std::shared_ptr<Task> task = *next;
    for (const auto& guard : task->own_guards) guard->before_work();
    run(lock, *task);
    for (const auto& guard : std::exchange(task->own_guards, {})) guard->after_work();
    task->work = {};
    task->after.clear();
    task->is_done = true;
    queue_.erase(std::ranges::find(queue_, task));
    changed_.notify_all();
  }
}

void Executor::run(Lock& lock, Task& task) {
  const cudaError_t fault = faults_[task.device];
  const auto unlocked = [&](auto work) {
    lock.unlock();
    work();
    lock.lock();
  };
  if (const auto* release = std::get_if<Release>(&task.work)) return memory_.release(release->allocation);
  if (const auto* call = std::get_if<HostCall>(&task.work);
      call != nullptr && (fault == cudaSuccess || !call->is_skipped_after_fault)) {
    settle(task.guards);
    flush_output();
    const auto started = Clock::now();
    unlocked([&] { call->run(fault); });
    forecast_.set_duration(task.step, std::chrono::nanoseconds(Clock::now() - started).count());
  }
  if (fault != cudaSuccess) return;
  if (const auto* copy = std::get_if<Copy>(&task.work)) unlocked([&] { copy->run(); });
  if (const auto* fill = std::get_if<Fill>(&task.work)) unlocked([&] { fill->run(); });
  if (const auto* kernel = std::get_if<KernelLaunch>(&task.work)) run_kernel(lock, task, *kernel);
}

void Executor::run_kernel(Lock& lock, Task& task, const KernelLaunch& kernel) {
  std::unique_ptr<KernelRunner>& runner = runners_[task.device];
  if (!runner) runner = std::make_unique<KernelRunner>(code_, limits_, forecast_.timing());
  const std::shared_ptr<const MemoryView> memory = memory_.view(task.device);
  before_kernel_();
  KernelOutcome outcome;
  lock.unlock();
  inspected_device = task.device;
  if (const auto inspect = std::exchange(task.inspection, nullptr)) inspect();
  try {
    outcome = runner->run(kernel, memory, stop_.get_token());
  } catch (const Cancelled&) {
    outcome.fault = cudaErrorCudartUnloading;
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  lock.lock();

  faults_[task.device] = outcome.fault;
  forecast_.set_duration(task.step, outcome.duration_ns);
  if (output_.empty()) output_due_ = Clock::now() + output_delay;
  output_ += outcome.output;
  complaints_ += outcome.complaint;
}

/// Work still queued is run for its findings and its place in the timeline.
void Executor::finish() {
  Lock lock(mutex_);
  is_exiting_ = true;
  const auto has_ended = [&] {
    return std::ranges::none_of(queue_, [](const auto& task) {
      return std::holds_alternative<KernelLaunch>(task->work) || std::holds_alternative<Copy>(task->work);
    });
  };
  // Where a host function ends the program, the work behind it never starts.
  const auto patience = runs_host_functions ? 0s : patience_at_exit;
  if (!changed_.wait_for(lock, patience, has_ended)) {
    channel::append(
        channel::Note{"The program ended without waiting for its last kernels, so their times are missing."});
    stop_.request_stop();
    changed_.wait_for(lock, patience, has_ended);
  }
  settle(guards_);
  if (!output_.empty())
    channel::append(channel::HostFinding{.kind = channel::HostMistake::lost_output,
                                         .message = "A kernel printed something, but the program ended before it "
                                                    "arrived. Call cudaDeviceSynchronize() before the end."});
}

}  // namespace warpscope::runtime
