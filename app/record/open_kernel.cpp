#include "record/open_kernel.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <sstream>

#include "analyzer/timing.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "gpu/cuda_call.hpp"
#include "record/plan_issuer.hpp"
#include "record/plan_runner.hpp"
#include "timeline/estimate.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;

constexpr std::chrono::seconds time_limit(60);
constexpr const char* orders_name = "orders.txt";
constexpr const char* trace_name = "trace.json";

std::uint64_t footprint_bytes(const Launch& launch) {
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : launch.buffers) bytes += buffer.contents->size();
  return bytes;
}

}  // namespace

OpenKernel::OpenKernel(const Analysis& analysis, const gpu::Gpu* gpu, const TimingProfile& profile,
                       const std::stop_token& stop) {
  if (const Finding* error = analysis.profile.first_error())
    throw InputError("{} cannot run in streams while it has an error. Line {}: {}", analysis.signature.name,
                     error->source.line, error->message);
  const Launch& launch = analysis.launch;
  facts_ = {analysis.signature.name,
            {.grid = launch.grid,
             .block = launch.block,
             .registers = analysis.program->machine.registers,
             .shared_bytes = analysis.program->kernel.static_shared_bytes + launch.dynamic_shared_bytes}};
  if (gpu != nullptr) {
    job_ = native_job(analysis, *gpu, stop);
    facts_.duration_ns = std::llround(gpu::time_in_child(*job_, *gpu, stop).median_ms * 1e6);
    facts_.basis = fmt::format("Alone, {} took {}. Each launch has buffers of its own, apart from the copied data.",
                               facts_.name, format_time(static_cast<double>(facts_.duration_ns)));
    return;
  }
  facts_.duration_ns = estimate_kernel_ns(analysis.profile.totals(), launch.grid.count(), analysis.profile.warps,
                                          footprint_bytes(launch), profile);
  facts_.basis =
      fmt::format("The time of {} ({}) is a rough estimate from its counts, not a measurement; it is usually low.",
                  facts_.name, format_time(static_cast<double>(facts_.duration_ns)));
}

Trace OpenKernel::run(const Experiment& experiment, bool cuda_events, const std::stop_token& stop) const {
  const TemporaryFolder folder;
  job_->save(folder.path());
  std::string orders = fmt::format("{}\n{}\n{:d} {} {} {}\n", facts_.name, facts_.basis, cuda_events,
                                   facts_.work.registers, facts_.work.shared_bytes, facts_.duration_ns);
  for (const Parameter& parameter : parameters())
    orders += fmt::format("{} {}\n", parameter.name, parameter.text(experiment));
  folder.write(orders_name, orders);
  const ProcessResult child = run_process(
      {.arguments = {install_prefix() / "bin/warpscope", child_command, folder.path()}, .time_limit = time_limit},
      stop);
  if (child.status != 0) throw InputError("{} failed when run in streams ({})", facts_.name, trim(child.errors));
  return read_trace(folder.path() / trace_name, stop);
}

void run_as_child(const std::filesystem::path& folder) {
  const gpu::NativeJob job = gpu::NativeJob::load(folder);
  Experiment experiment{.user_kernel = UserKernel{.work = {.grid = job.launch.grid, .block = job.launch.block}}};
  UserKernel& facts = *experiment.user_kernel;
  bool cuda_events = false;
  std::istringstream orders(read_file(folder / orders_name, 1 << 20));
  std::getline(std::getline(orders, facts.name), facts.basis);
  orders >> cuda_events >> facts.work.registers >> facts.work.shared_bytes >> facts.duration_ns;
  for (std::string name, value; orders >> name >> value;) set_parameter(experiment, name, value);

  PlanRunner runner(gpu::survey().gpus, cuda_events ? PlanRunner::Clock::cuda_events : PlanRunner::Clock::best);
  gpu::check(cudaSetDevice(runner.first_gpu().ordinal));

  // Only a launch on pristine memory has been checked; a second one may count on past the end of a buffer.
  const Plan plan = make_plan(experiment);
  const std::size_t launches = std::ranges::count(plan.steps, true, &timeline::Step::is_user_kernel);
  if (launches * footprint_bytes(job.launch) > runner.first_gpu().memory_bytes / 4)
    throw InputError("the buffers of its {} launches would take over a quarter of the GPU's memory; use fewer chunks",
                     launches);
  std::deque<gpu::NativeKernel> kernels;
  while (kernels.size() < launches) kernels.emplace_back(job);
  std::atomic<std::size_t> launched = 0;
  const KernelHooks hooks{[&](cudaStream_t stream) {
                            for (gpu::NativeKernel& kernel : kernels) kernel.reset(stream);
                            gpu::check(cudaStreamSynchronize(stream));
                          },
                          [&](cudaStream_t stream) { kernels[launched++ % launches].launch(stream); }};
  write_trace(runner.run(plan, {}, &hooks), folder / trace_name);
}

}  // namespace warpscope::record
