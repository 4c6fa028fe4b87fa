#include "record/plan_issuer.hpp"

#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <future>
#include <set>
#include <span>
#include <thread>

#include "gpu/cuda_call.hpp"
#include "workloads/spin.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using gpu::check;

std::int64_t steady_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void keep_busy(std::int64_t ns) {
  const std::int64_t end_ns = steady_ns() + ns;
  while (steady_ns() < end_ns) continue;
}

bool is_prefetch(const Step& step) { return step.work.crosses_bus() && step.work.host_memory == HostMemory::managed; }

template <typename Owner>
std::shared_ptr<std::byte[]> shared(Owner owner) {
  return {owner.release(), owner.get_deleter()};
}

std::shared_ptr<std::byte[]> allocate_host(HostMemory memory, std::uint64_t bytes) {
  if (memory == HostMemory::pageable) return std::make_shared<std::byte[]>(bytes);
  if (memory != HostMemory::managed) return shared(gpu::allocate_pinned(bytes));
  void* pointer = nullptr;
  check(cudaMallocManaged(&pointer, bytes));
  std::memset(pointer, 0, bytes);  // Pages that were never touched would move in no time.
  return shared(gpu::DeviceMemory(static_cast<std::byte*>(pointer)));
}

cudaMemLocation location(bool on_device, int ordinal) {
  return {on_device ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, on_device ? ordinal : 0};
}

}  // namespace

void Buffers::reserve(int ordinal, HostMemory memory, std::uint64_t needed) {
  // With room to spare, so that a slider's drag does not pin memory at every step.
  const std::uint64_t bytes = needed < (1U << 30) ? std::bit_ceil(needed) : needed;
  const auto grow = [&](Block& block, auto allocate) {
    if (block.bytes >= needed) return;
    block = {};
    block = {allocate(), bytes};
  };
  // Managed memory never gets more than the device's own allocation has shown that there is room for.
  grow(device_[ordinal], [&] { return shared(gpu::allocate_device(bytes)); });
  grow(host_[memory], [&] { return allocate_host(memory, bytes); });
}

PlanIssuer::PlanIssuer(const Plan& plan, const std::vector<gpu::Gpu>& gpus, Buffers& buffers,
                       const recorder::Interface* cupti, const KernelHooks* user_kernel)
    : plan_(plan),
      gpus_(gpus),
      buffers_(buffers),
      user_kernel_(user_kernel),
      now_ns_(cupti != nullptr ? cupti->now_ns : steady_ns),
      captured_(plan.captured_steps()) {
  check(cudaSetDevice(gpus.front().ordinal));
  aside_ = gpu::make_stream();
  scratch_ = gpu::allocate_device(sizeof(int));
  for (const Stream& stream : plan.streams) {
    check(cudaSetDevice(gpus[stream.device].ordinal));
    const unsigned flags = stream.kind == StreamKind::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
    streams_.push_back(stream.kind == StreamKind::legacy_default ? nullptr : gpu::make_stream(flags, stream.priority));
  }
  for (std::size_t index = plan.steps.size(); index-- > 0;) {  // The last copy needs the most memory.
    const Step& step = plan.steps[index];
    use_stream(step.stream);
    threads_ = std::max<std::uint16_t>(threads_, step.thread + 1);
    if (step.action == Action::record_event) events_[step.event] = gpu::make_event(cudaEventDisableTiming);
    if (!step.is_operation()) continue;
    if (step.work.bytes > 0)
      buffers.reserve(ordinal_of(step.stream), step.work.host_memory, step.offset + step.work.bytes);
    if (step.work.kind == OperationKind::callback) {
      callbacks_[index] = {now_ns_, step.duration_ns};
    } else if (cupti == nullptr || is_prefetch(step)) {
      brackets_[index] = {gpu::make_event(), gpu::make_event()};
    }
  }
  if (captured_ > 0) capture_graph();
}

PlanIssuer::~PlanIssuer() {
  // After a failure, callbacks that point into this object may still be queued.
  for (const gpu::Stream& stream : streams_) cudaStreamSynchronize(stream.get());
}

cudaStream_t PlanIssuer::use_stream(std::uint32_t stream) const {
  int current = -1;
  if (cudaGetDevice(&current) != cudaSuccess || current != ordinal_of(stream)) check(cudaSetDevice(ordinal_of(stream)));
  return streams_[stream].get();
}

bool PlanIssuer::has_own_times(std::size_t step) const { return brackets_.contains(step) || callbacks_.contains(step); }

void PlanIssuer::capture_graph() {
  cudaStream_t origin = use_stream(0);
  const gpu::Event junction = gpu::make_event(cudaEventDisableTiming);
  const auto tie = [&](cudaStream_t from, cudaStream_t to) {
    check(cudaEventRecord(junction.get(), from));
    check(cudaStreamWaitEvent(to, junction.get()));
  };
  const auto others = std::span(streams_).subspan(1);
  check(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
  cudaGraph_t captured = nullptr;
  try {
    for (const gpu::Stream& stream : others)
      if (stream) tie(origin, stream.get());
    for (std::size_t index = 0; index < captured_; ++index) issue_step(index);
    for (const gpu::Stream& stream : others)
      if (stream) tie(stream.get(), origin);
  } catch (...) {
    if (cudaStreamEndCapture(origin, &captured) == cudaSuccess) cudaGraphDestroy(captured);
    throw;
  }
  check(cudaStreamEndCapture(origin, &captured));
  const gpu::Owner<cudaGraph_t, cudaGraphDestroy> graph(captured);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, captured, cudaGraphInstantiateFlagUseNodePriority));
  graph_.reset(executable);
}

void PlanIssuer::launch(const Step& step, cudaStream_t stream) const {
  if (step.is_user_kernel && user_kernel_ != nullptr) return user_kernel_->launch(stream);
  const Work& work = step.work;
  const std::uint64_t capacity = resident_blocks(work, gpus_[plan_.streams[step.stream].device].limits);
  long long block_ns = step.duration_ns / static_cast<long long>((work.grid.count() - 1) / capacity + 1);
  std::array<void*, 1> arguments{&block_ns};
  check(cudaLaunchKernel(workloads::spin_kernel(), {work.grid.x, work.grid.y, work.grid.z},
                         {work.block.x, work.block.y, work.block.z}, arguments.data(), 0, stream));
}

void PlanIssuer::issue_operation(std::size_t index, cudaStream_t stream) {
  const Step& step = plan_.steps[index];
  const Work& work = step.work;
  if (work.kind == OperationKind::kernel) return launch(step, stream);
  if (work.kind == OperationKind::callback) {
    const auto run = [](void* pointer) {
      auto& callback = *static_cast<Callback*>(pointer);
      callback.span.start_ns = callback.now_ns();
      keep_busy(callback.duration_ns);
      callback.span.end_ns = callback.now_ns();
    };
    return check(cudaLaunchHostFunc(stream, run, &callbacks_.at(index)));
  }

  const int ordinal = ordinal_of(step.stream);
  std::byte* host = buffers_.host(work.host_memory) + step.offset;
  std::byte* device = buffers_.device(ordinal) + step.offset;
  const bool in = work.kind == OperationKind::copy_in;
  if (!work.crosses_bus()) return check(cudaMemsetAsync(device, 0, work.bytes, stream));
  if (is_prefetch(step)) return check(cudaMemPrefetchAsync(host, work.bytes, location(in, ordinal), 0, stream));
  const cudaMemcpyKind kind = in ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  check(cudaMemcpyAsync(in ? device : host, in ? host : device, work.bytes, kind, stream));
  if (step.action == Action::blocking_copy) check(cudaStreamSynchronize(stream));
}

void PlanIssuer::issue_step(std::size_t index) {
  const Step& step = plan_.steps[index];
  if (step.action == Action::host_work) return keep_busy(step.duration_ns);
  cudaStream_t stream = use_stream(step.stream);
  switch (step.action) {
    case Action::record_event: return check(cudaEventRecord(events_.at(step.event).get(), stream));
    case Action::wait_event: return check(cudaStreamWaitEvent(stream, events_.at(step.event).get()));
    case Action::sync_event: return check(cudaEventSynchronize(events_.at(step.event).get()));
    case Action::sync_stream: return check(cudaStreamSynchronize(stream));
    case Action::sync_device: return check(cudaDeviceSynchronize());
    default: break;
  }
  const auto bracket = brackets_.find(index);
  const unsigned flags = index < captured_ ? cudaEventRecordExternal : cudaEventRecordDefault;
  if (bracket != brackets_.end()) check(cudaEventRecordWithFlags(bracket->second.before.get(), stream, flags));
  issue_operation(index, stream);
  if (bracket != brackets_.end()) check(cudaEventRecordWithFlags(bracket->second.after.get(), stream, flags));
}

void PlanIssuer::issue_thread(std::uint16_t thread, Times& times) {
  if (graph_) {
    times.graph_launch.start_ns = now_ns_();
    check(cudaGraphLaunch(graph_.get(), use_stream(0)));
    times.graph_launch.end_ns = now_ns_();
  }
  for (std::size_t index = captured_; index < plan_.steps.size(); ++index) {
    if (plan_.steps[index].thread != thread) continue;
    times.calls[index].start_ns = now_ns_();
    issue_step(index);
    times.calls[index].end_ns = now_ns_();
  }
}

/// Puts each range where its first prefetch will have to move it from.
void PlanIssuer::settle_managed_memory() {
  std::set<std::uint64_t> settled;
  for (const Step& step : plan_.steps)
    if (step.is_operation() && is_prefetch(step) && settled.insert(step.offset).second)
      check(cudaMemPrefetchAsync(buffers_.host(HostMemory::managed) + step.offset, step.work.bytes,
                                 location(step.work.kind == OperationKind::copy_out, ordinal_of(step.stream)), 0,
                                 use_stream(step.stream)));
}

/// A thread's first launch and copy after tracing starts take half a millisecond, which is no part of the experiment.
void PlanIssuer::warm_thread() const {
  check(cudaSetDevice(gpus_.front().ordinal));
  const int zero = 0;
  check(cudaMemcpyAsync(scratch_.get(), &zero, sizeof zero, cudaMemcpyHostToDevice, aside_.get()));
  launch({.work = {.grid = {1}, .block = {1}}}, aside_.get());
  check(cudaStreamSynchronize(aside_.get()));
}

PlanIssuer::Times PlanIssuer::issue() {
  const auto wait_for_all = [&] {
    for (std::uint32_t stream = 0; stream < streams_.size(); ++stream) check(cudaStreamSynchronize(use_stream(stream)));
  };
  if (user_kernel_ != nullptr) user_kernel_->reset(aside_.get());
  warm_thread();
  settle_managed_memory();
  wait_for_all();

  // Events measure only against each other, so each device gets one whose host time is known.
  std::map<int, std::pair<gpu::Event, std::int64_t>> origins;
  for (std::uint32_t stream = 0; stream < streams_.size() && !brackets_.empty(); ++stream) {
    if (origins.contains(ordinal_of(stream))) continue;
    cudaStream_t handle = use_stream(stream);
    auto& [event, time_ns] = origins[ordinal_of(stream)] = {gpu::make_event(), 0};
    check(cudaEventRecord(event.get(), handle));
    check(cudaEventSynchronize(event.get()));
    time_ns = now_ns_();
  }

  Times times{std::vector<Span>(plan_.steps.size()), std::vector<Span>(plan_.steps.size())};
  std::atomic<int> arriving = threads_;
  const auto run_thread = [&](std::uint16_t thread) {
    {
      const auto arrive = [](std::atomic<int>* count) { --*count; };
      const std::unique_ptr<std::atomic<int>, decltype(arrive)> even_on_failure(&arriving);
      if (thread > 0) warm_thread();
    }
    while (arriving > 0) std::this_thread::yield();
    issue_thread(thread, times);
  };
  std::vector<std::future<void>> helpers;
  for (std::uint16_t thread = 1; thread < threads_; ++thread)
    helpers.push_back(std::async(std::launch::async, run_thread, thread));
  run_thread(0);
  for (std::future<void>& helper : helpers) helper.get();
  wait_for_all();

  std::fill_n(times.calls.begin(), captured_, Span{times.graph_launch.start_ns, times.graph_launch.start_ns});
  for (const auto& [index, callback] : callbacks_) times.operations[index] = callback.span;
  for (const auto& [index, bracket] : brackets_) {
    const auto& origin = origins.at(ordinal_of(plan_.steps[index].stream));
    const auto time_of = [&](const gpu::Event& event) {
      float ms = 0;
      check(cudaEventElapsedTime(&ms, origin.first.get(), event.get()));
      return origin.second + std::llround(ms * 1e6);
    };
    times.operations[index] = {time_of(bracket.before), time_of(bracket.after)};
  }
  return times;
}

}  // namespace warpscope::record
