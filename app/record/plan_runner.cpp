#include "record/plan_runner.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "gpu/cuda_call.hpp"
#include "gpu/diagnosis.hpp"
#include "record/plan_issuer.hpp"
#include "record/read_log.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;

/// A kernel cannot be stopped once launched, and a display stands still while it runs.
constexpr std::int64_t longest_kernel_with_display_ns = 100'000'000;
/// Further runs are made while they fit in this time.
constexpr std::int64_t repeat_budget_ns = 60'000'000;
constexpr std::size_t most_runs = 5;

/// CUPTI has one client in a process.
std::mutex recorder_mutex;

struct Recorder {
  const recorder::Interface* calls = nullptr;
  std::string refusal;
};

/// The library stays loaded, since CUPTI's threads outlive a recording.
Recorder load_recorder() {
  void* library = dlopen(recorder_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, recorder::interface_symbol) : nullptr;
  if (symbol == nullptr) return {.refusal = dlerror()};
  const auto* calls = static_cast<const recorder::Interface*>(symbol);
  const char* refusal = calls->begin();
  std::uint64_t bytes = 0;
  calls->end(&bytes);
  return refusal != nullptr ? Recorder{.refusal = refusal} : Recorder{calls};
}

const Recorder& the_recorder() {
  static const Recorder recorder = load_recorder();
  return recorder;
}

/// Gives each step the times of its record. False where records and steps do not pair up.
bool match_records(std::string_view log, const Plan& plan, const PlanIssuer& issuer, const recorder::Interface& calls,
                   PlanIssuer::Times& times) {
  // A stream's records pair up in order. A graph's, whatever their streams, do so in the order of its nodes.
  constexpr std::uint64_t in_graph = none;
  std::map<std::uint64_t, std::deque<recorder::Operation>> records;
  for_each_entry(log, [&](recorder::Type type, std::string_view body) {
    if (type != recorder::Type::operation) return;
    const auto record = body_as<recorder::Operation>(body);
    records[record.graph_node != 0 ? in_graph : record.stream].push_back(record);
  });
  for (auto& [stream, list] : records)
    std::ranges::sort(list, {}, [](const auto& record) { return std::pair(record.correlation, record.graph_node); });

  std::vector<std::uint32_t> ids;
  ids.reserve(plan.streams.size());
  for (std::uint32_t stream = 0; stream < plan.streams.size(); ++stream)
    ids.push_back(calls.stream_id(issuer.use_stream(stream)));
  const std::size_t captured = plan.captured_steps();
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    if (!step.is_operation() || issuer.has_own_times(index)) continue;
    std::deque<recorder::Operation>& list = records[index < captured ? in_graph : ids[step.stream]];
    if (list.empty() || list.front().bytes != step.work.bytes || list.front().start_ns <= 0) return false;
    times.operations[index] = {list.front().start_ns, list.front().end_ns};
    list.pop_front();
  }
  return true;
}

/// An event before a copy marks when its stream was ready. The copy itself began once the engine was free.
void take_out_engine_waits(const Plan& plan, const PlanIssuer& issuer, std::vector<Span>& spans) {
  std::vector<std::size_t> copies;
  for (std::size_t index = 0; index < plan.steps.size(); ++index)
    if (issuer.has_own_times(index) && plan.steps[index].work.crosses_bus()) copies.push_back(index);
  std::ranges::sort(copies, {}, [&](std::size_t index) { return spans[index].end_ns; });
  std::map<std::pair<std::uint32_t, OperationKind>, std::int64_t> free_ns;
  for (const std::size_t index : copies) {
    const Step& step = plan.steps[index];
    std::int64_t& engine = free_ns[{plan.streams[step.stream].device, step.work.kind}];
    spans[index].start_ns = std::max(spans[index].start_ns, std::exchange(engine, spans[index].end_ns));
  }
}

Trace make_trace(const Plan& plan, const DeviceLimits& device, const PlanIssuer::Times& times) {
  Outline result = outline(plan, device);
  const auto set = [](Span& span, const Span& to) { span = {to.start_ns, std::max(to.start_ns, to.end_ns)}; };
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    if (result.call_of_step[step] != none) set(result.trace.calls[result.call_of_step[step]], times.calls[step]);
    if (result.operation_of_step[step] != none)
      set(result.trace.operations[result.operation_of_step[step]], times.operations[step]);
  }
  if (result.graph_launch != none) set(result.trace.calls[result.graph_launch], times.graph_launch);
  return finish(std::move(result), plan);
}

}  // namespace

struct PlanRunner::State {
  std::vector<gpu::Gpu> gpus;
  Clock clock;
  Buffers buffers;

  /// Empty where CUPTI's records were incomplete every time.
  std::vector<Trace> measure(const Plan& plan, const recorder::Interface* cupti, const KernelHooks* user_kernel,
                             const std::stop_token& stop) {
    PlanIssuer issuer(plan, gpus, buffers, cupti, user_kernel);
    std::vector<Trace> runs;
    std::int64_t spent_ns = 0;
    for (std::size_t run = 0; run <= most_runs && (runs.empty() || spent_ns < repeat_budget_ns); ++run) {
      throw_if_cancelled(stop);
      if (cupti != nullptr && cupti->begin() != nullptr) break;
      std::string_view log;
      PlanIssuer::Times times;
      {
        const auto end = [&](const recorder::Interface* calls) {
          std::uint64_t bytes = 0;
          const char* data = calls->end(&bytes);
          log = {data, bytes};
        };
        const std::unique_ptr<const recorder::Interface, decltype(end)> recording(cupti, end);
        times = issuer.issue();
      }
      if (run == 0 || (cupti != nullptr && !match_records(log, plan, issuer, *cupti, times))) continue;
      take_out_engine_waits(plan, issuer, times.operations);
      runs.push_back(make_trace(plan, gpus.front().limits, times));
      spent_ns += gpu_span(runs.back()).duration_ns();
    }
    return runs;
  }
};

std::string tracing_refusal() {
  const std::scoped_lock lock(recorder_mutex);
  return the_recorder().refusal;
}

PlanRunner::PlanRunner(std::vector<gpu::Gpu> gpus, Clock clock)
    : state_(std::make_unique<State>(std::move(gpus), clock)) {}

PlanRunner::~PlanRunner() = default;

const gpu::Gpu& PlanRunner::first_gpu() const { return state_->gpus.at(0); }

std::string PlanRunner::obstacle(const Plan& plan) const {
  const std::vector<gpu::Gpu>& gpus = state_->gpus;
  if (gpus.empty()) return "there is no GPU";
  if (plan.device_count() > gpus.size())
    return fmt::format("it needs {} GPUs and this machine has {}", plan.device_count(), gpus.size());
  for (const Step& step : plan.steps) {
    const gpu::Gpu& gpu = gpus[plan.streams[step.stream].device];
    if (!step.is_operation()) continue;
    if (step.is_user_kernel && plan.device_count() > 1) return "the open kernel is loaded on one GPU only";
    if (step.work.kind == OperationKind::kernel && gpu.has_watchdog &&
        step.duration_ns > longest_kernel_with_display_ns)
      return fmt::format("this GPU drives a display, which a kernel of over {} ms would freeze",
                         longest_kernel_with_display_ns / 1'000'000);
    if (step.offset + step.work.bytes > gpu.memory_bytes / 3)
      return "its data would take over a third of the GPU's memory";
    // A buffer is kept for each of the three kinds of host memory.
    if (step.offset + step.work.bytes > machine_memory_bytes() / 4)
      return "its data would take over a quarter of this machine's memory";
    int prefetches = 1;
    if (step.work.host_memory == HostMemory::managed)
      gpu::check(cudaDeviceGetAttribute(&prefetches, cudaDevAttrConcurrentManagedAccess, gpu.ordinal));
    if (prefetches == 0) return "this system cannot prefetch managed memory";
  }
  for (std::size_t device = 0; device < plan.device_count(); ++device)
    if (const auto trouble = gpu::trouble_using(gpus[device], 0)) return trouble->problem;
  return {};
}

Trace PlanRunner::run(const Plan& plan, const std::stop_token& stop, const KernelHooks* user_kernel) {
  if (const std::string why = obstacle(plan); !why.empty())
    throw InputError("this experiment cannot run here: {}", why);
  const std::scoped_lock lock(recorder_mutex);
  std::vector<Trace> runs;
  std::string refusal = "events were asked for";
  if (state_->clock == Clock::best) {
    const Recorder& recorder = the_recorder();
    if (recorder.calls != nullptr) runs = state_->measure(plan, recorder.calls, user_kernel, stop);
    refusal = recorder.calls != nullptr ? "its records were incomplete" : recorder.refusal;
  }
  const bool traced = !runs.empty();
  if (!traced) runs = state_->measure(plan, nullptr, user_kernel, stop);

  const auto median = runs.begin() + (std::ssize(runs) - 1) / 2;
  std::ranges::nth_element(runs, median, {}, [](const Trace& run) { return gpu_span(run).duration_ns(); });
  Trace trace = std::move(*median);
  trace.method = traced ? "CUPTI" : "CUDA events";
  if (!traced)
    trace.notes.push_back(
        fmt::format("CUPTI was not used ({}). Events add a few µs to each operation, and a kernel's time includes its "
                    "wait for SMs.",
                    refusal));
  if (traced && std::ranges::count(trace.works, HostMemory::managed, &Work::host_memory) > 0)
    trace.notes.emplace_back("Prefetches were timed with CUDA events.");
  return trace;
}

}  // namespace warpscope::record
