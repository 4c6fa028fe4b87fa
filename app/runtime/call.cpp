#include "runtime/call.hpp"

#include "ptx/link.hpp"

namespace warpscope::runtime {
namespace {

using namespace std::chrono_literals;
using timeline::Action;
using timeline::StreamKind;

/// Shorter stretches of the program's own code are left out of the timeline.
constexpr std::int64_t least_host_work_ns = 50'000;
/// A query waits this long, so that a loop of them leaves the cores to the kernel.
constexpr auto query_patience = 100us;

Runtime& the_runtime() {
  // Never destroyed: a program's own destructors may still call CUDA.
  static Runtime& only = *[] {
    try {
      return new Runtime;
    } catch (const Failure&) {
      give_up("its variables do not fit in memory");
    } catch (const std::exception& error) {
      give_up(error.what());
    }
  }();
  return only;
}

Thread& this_thread(Runtime& runtime) {
  static Thread& inspector = *new Thread;
  if (inspected_device) return inspector = {.device = *inspected_device};
  thread_local Thread* own = nullptr;
  if (own == nullptr)
    own = &runtime.threads.emplace_back(Thread{.number = static_cast<std::uint16_t>(runtime.threads.size() % 1024)});
  return *own;
}

std::string_view name_in(std::string_view signature) {
  signature = signature.substr(0, signature.find('('));
  const std::string_view name = signature.substr(signature.rfind(' ') + 1);
  return name.substr(name.rfind("cuda"));
}

[[noreturn]] void invalidate(Capture& capture, cudaError_t error) {
  capture.is_invalidated = true;
  throw Failure{error};
}

/// Null where the stream is not capturing.
std::shared_ptr<Capture> capture_of(const Stream& stream) {
  auto capture = stream.end.capture.lock();
  require(!capture || !capture->is_invalidated, cudaErrorStreamCaptureInvalidated);
  return capture;
}

channel::QueuedKernel as_queued(const KernelLaunch& kernel, int device, std::uint16_t thread) {
  const Launch& launch = kernel.launch;
  channel::QueuedKernel queued{
      kernel.program->kernel.symbol, launch.grid, launch.block, launch.dynamic_shared_bytes, {}, device, thread};
  for (const ptx::Parameter& parameter : kernel.program->kernel.parameters)
    queued.parameters.push_back(std::span(launch.parameters).subspan(parameter.offset, parameter.bytes));
  return queued;
}

}  // namespace

Runtime::Runtime()
    : job(channel::job()),
      profile(device_profile(job.device)),
      code(job),
      memory(job.devices, profile.hardware.memory_bytes, ptx::linked_variables(code.file())),
      forecast(timeline::load_timing(job.timing)),
      executor(mutex, memory, code, forecast, profile.limits, job.devices,
               [this] {
                 for (const auto& [handle, texture] : textures)
                   if (texture.refresh) texture.refresh->run();
               }),
      devices(job.devices) {}

Call::Call(const std::source_location& entry_point)
    : runtime(the_runtime()),
      lock(runtime.mutex),
      thread(this_thread(runtime)),
      name_(name_in(entry_point.function_name())) {}

Call::~Call() { HostClock::own().set_device_idle(runtime.executor.is_idle()); }

int Call::ordinal(int device) const {
  require(device >= 0 && std::cmp_less(device, runtime.devices.size()), cudaErrorInvalidDevice);
  return device;
}

std::shared_ptr<Stream> Call::make_stream(StreamKind kind, int priority) {
  const auto made = std::make_shared<Stream>();
  made->device = thread.device;
  made->kind = kind;
  made->priority = priority;
  made->number = runtime.forecast.add_stream(thread.device, kind, priority);
  return made;
}

Stream& Call::stream(cudaStream_t handle) {
  const bool is_legacy = handle == nullptr || handle == cudaStreamLegacy;
  if (!is_legacy && handle != cudaStreamPerThread) return *runtime.streams[handle];
  std::shared_ptr<Stream>& stream = is_legacy ? device().legacy_stream : thread.own_streams[thread.device];
  if (!stream) stream = make_stream(is_legacy ? StreamKind::legacy_default : StreamKind::blocking);
  return *stream;
}

std::uint64_t Call::add_step(timeline::Step step) {
  if (const std::int64_t ns = HostClock::own().take_ns(); ns >= least_host_work_ns)
    runtime.forecast.add_step(
        {.action = Action::host_work, .thread = thread.number, .name = "Host code", .duration_ns = ns});
  step.thread = thread.number;
  step.call = name_;
  step.in_graph = in_graph;
  return runtime.forecast.add_step(std::move(step));
}

/// All that the stream's next work must wait for: the legacy default stream and the blocking streams take turns.
Tasks Call::frontier(Stream& stream) {
  Device& device = runtime.devices[stream.device];
  Tasks tasks = stream.end.tasks;
  const auto add = [&](const Stream& other) {
    tasks.insert(tasks.end(), other.end.tasks.begin(), other.end.tasks.end());
  };
  if (stream.kind == StreamKind::blocking && device.legacy_stream) add(*device.legacy_stream);
  if (stream.kind != StreamKind::legacy_default) return tasks;
  for (const auto& capture : runtime.captures)
    for (const auto& capturing : capture->streams)
      if (capturing->kind == StreamKind::blocking && capturing->device == stream.device)
        invalidate(*capture, cudaErrorStreamCaptureImplicit);
  for (const auto& [number, other] : device.busy_streams)
    if (other->kind == StreamKind::blocking) add(*other);
  return tasks;
}

std::shared_ptr<Task> Call::submit(Stream& stream, Work work, std::optional<timeline::Step> step, bool is_guarded,
                                   const Tasks& also_after) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  runtime.executor.wait_for_room(lock);
  Task task{.work = std::move(work), .device = stream.device, .after = frontier(stream)};
  task.after.insert(task.after.end(), also_after.begin(), also_after.end());
  if (const auto* kernel = std::get_if<KernelLaunch>(&task.work);
      kernel != nullptr && runtime.kernel_watcher != nullptr)
    task.inspection = runtime.kernel_watcher(as_queued(*kernel, stream.device, thread.number));
  if (step) {
    step->stream = stream.number;
    task.step = add_step(std::move(*step));
  }
  stream.end.tasks = {runtime.executor.submit(std::move(task), is_guarded)};
  // Whatever the default stream's work comes after need not be listed again.
  auto& busy = runtime.devices[stream.device].busy_streams;
  if (stream.kind == StreamKind::legacy_default)
    std::erase_if(busy, [](const auto& other) { return other.second->kind == StreamKind::blocking; });
  busy.emplace(stream.number, kept);
  return stream.end.tasks.front();
}

void Call::issue(Stream& stream, Work work) {
  if (const auto capture = capture_of(stream)) {
    // Memory that a graph allocates is kept for all of its launches.
    if (std::holds_alternative<Release>(work)) return;
    std::vector<Node>& nodes = capture->graph->nodes;
    nodes.push_back({.work = std::move(work),
                     .after = std::exchange(stream.end.nodes, {static_cast<std::uint32_t>(nodes.size())})});
    return;
  }
  std::optional<timeline::Step> step = step_for(work);
  submit(stream, std::move(work), std::move(step), true);
}

void Call::issue_and_wait(Stream& stream, Work work, bool is_blocking_call) {
  if (capture_of(stream)) return issue(stream, std::move(work));
  std::optional<timeline::Step> step = step_for(work);
  if (step && is_blocking_call) step->action = Action::blocking_copy;
  const int device = stream.device;
  await({submit(stream, std::move(work), std::move(step), false)}, device, false);
}

void Call::record(Event& event, Stream& stream) {
  event.step.reset();
  if (capture_of(stream)) {
    event.position = {.capture = stream.end.capture, .nodes = stream.end.nodes};
    return;
  }
  const std::uint32_t number = stream.number;
  const auto task = submit(stream, {}, timeline::Step{.action = Action::record_event, .event = event.number}, false);
  event.position = {.tasks = {task}};
  event.step = task->step;
  event.stream = number;
}

void Call::hold(Stream& stream, const Event& event) {
  const auto own = capture_of(stream);
  const auto joined = event.position.capture.lock();
  if (own && own != joined && (joined || event.step))
    invalidate(*own, joined ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureIsolation);
  if (!joined) {
    if (event.step)
      submit(stream, {}, timeline::Step{.action = Action::wait_event, .event = event.number}, false,
             Tasks(event.position.tasks));
    return;
  }
  if (stream.kind == StreamKind::legacy_default) invalidate(*joined, cudaErrorStreamCaptureImplicit);
  if (!own) joined->streams.push_back(stream.shared_from_this());
  stream.end.capture = joined;
  for (const std::uint32_t node : event.position.nodes)
    if (std::ranges::count(stream.end.nodes, node) == 0) stream.end.nodes.push_back(node);
}

void Call::await(const Tasks& tasks, int device, bool only_ask) {
  if (!runtime.executor.await(lock, tasks,
                              only_ask ? std::optional<std::chrono::microseconds>(query_patience) : std::nullopt)) {
    // How long a program polls says nothing about a GPU.
    HostClock::own().stop();
    throw Failure{cudaErrorNotReady};
  }
  const cudaError_t fault = runtime.devices[device].sticky_error = runtime.executor.fault(device);
  require(fault == cudaSuccess, fault);
}

void Call::synchronize(Stream& stream, bool only_ask) {
  if (const auto capture = capture_of(stream)) invalidate(*capture, cudaErrorStreamCaptureUnsupported);
  const timeline::Step step{.action = Action::sync_stream, .stream = stream.number};
  await(frontier(stream), stream.device, only_ask);
  add_step(step);
}

void Call::synchronize(const Event& event, bool only_ask) {
  if (const auto capture = event.position.capture.lock()) invalidate(*capture, cudaErrorCapturedEvent);
  if (!event.step) return;
  const timeline::Step step{.action = Action::sync_event, .stream = event.stream, .event = event.number};
  await(Tasks(event.position.tasks), event.device, only_ask);
  add_step(step);
}

void Call::synchronize_device(int ordinal) {
  for (const auto& capture : runtime.captures)
    if (capture->streams.front()->device == ordinal) invalidate(*capture, cudaErrorStreamCaptureUnsupported);
  auto& busy = runtime.devices[ordinal].busy_streams;
  Tasks tasks;
  for (const auto& [number, stream] : busy) tasks.push_back(stream->end.tasks.front());
  const timeline::Step step{.action = Action::sync_device, .stream = busy.empty() ? 0 : busy.begin()->first};
  await(tasks, ordinal, false);
  // Another thread may have issued more meanwhile.
  std::erase_if(busy, [](const auto& other) {
    const Task& last = *other.second->end.tasks.front();
    return last.is_done && last.guards.empty();
  });
  if (!tasks.empty()) add_step(step);
}

void Call::refuse_during_capture() {
  if (thread.capture_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : runtime.captures)
    if (capture->thread == &thread
            ? capture->mode != cudaStreamCaptureModeRelaxed
            : capture->mode == cudaStreamCaptureModeGlobal && thread.capture_mode == cudaStreamCaptureModeGlobal)
      invalidate(*capture, cudaErrorStreamCaptureUnsupported);
}

cudaError_t run_call(const std::function<void(Call&)>& body, bool needs_device,
                     const std::source_location& entry_point) {
  Call call(entry_point);
  try {
    // It could wait for itself.
    require(!needs_device || !runs_host_functions, cudaErrorNotPermitted);
    if (needs_device) call.check_device();
    body(call);
    return cudaSuccess;
  } catch (const Failure& failure) {
    if (failure.error != cudaErrorNotReady) call.thread.last_error = failure.error;
    return failure.error;
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

}  // namespace warpscope::runtime
