#include "timeline/experiment.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace warpscope::timeline {
namespace {

using E = Experiment;

constexpr int max_kernels = 100'000;
constexpr std::uint32_t spin_registers = 16;

std::int64_t ns_from_ms(double ms) { return std::llround(ms * 1e6); }

/// The settings that every figure names, and any other that is not at its default.
std::string describe(const Experiment& experiment) {
  constexpr std::size_t always_named = 6;
  std::vector<std::string> parts;
  for (std::size_t index = 0; const Parameter& parameter : parameters()) {
    if ((index++ < always_named || parameter.get(experiment) != parameter.get({})) &&
        !(parameter.only_for_spin() && experiment.user_kernel))
      parts.push_back(parameter.name + "=" + parameter.text(experiment));
  }
  if (const auto& kernel = experiment.user_kernel)
    for (const auto& [name, shape] : {std::pair("grid", kernel->work.grid), {"block", kernel->work.block}})
      parts.push_back(fmt::format("{}={},{},{}", name, shape.x, shape.y, shape.z));
  return fmt::format("{}", fmt::join(parts, "  "));
}

class PlanMaker {
 public:
  explicit PlanMaker(const Experiment& experiment)
      : settings_(experiment),
        chunks_(experiment.chunks > 0 ? experiment.chunks : experiment.streams),
        chunk_bytes_(std::llround(experiment.mib * (1 << 20)) / chunks_) {}

  Plan make() && {
    check();
    plan_.title = "Stream overlap";
    plan_.parameters = describe(settings_);
    plan_.as_graph = settings_.graph == E::Switch::on;
    plan_.threads_race = settings_.host_threads > 1;
    if (settings_.user_kernel) {
      plan_.title += " with " + settings_.user_kernel->name;
      plan_.notes.push_back(settings_.user_kernel->basis);
    }
    add_streams();

    if (settings_.order == E::Order::depth) {
      for (int chunk = 0; chunk < chunks_; ++chunk) {
        copy_in(chunk);
        for (int kernel = 0; kernel < settings_.kernels; ++kernel) compute(chunk);
        copy_out(chunk);
      }
    } else {
      for (int chunk = 0; chunk < chunks_; ++chunk) copy_in(chunk);
      for (int kernel = 0; kernel < settings_.kernels; ++kernel)
        for (int chunk = 0; chunk < chunks_; ++chunk) compute(chunk);
      for (int chunk = 0; chunk < chunks_; ++chunk) copy_out(chunk);
    }
    if (plan_.as_graph) add_host_work(0, settings_.host_ms);
    // Every thread waits for its own streams; a lone thread, for its devices.
    const int waits = settings_.host_threads > 1 ? settings_.streams : std::min(settings_.devices, settings_.streams);
    for (int lane = 0; lane < waits; ++lane)
      add(lane, settings_.host_threads > 1 ? Action::sync_stream : Action::sync_device, lane);
    return std::move(plan_);
  }

 private:
  void check() const {
    if (chunks_ * settings_.kernels > max_kernels)
      throw InputError("that is {} kernels; the limit is {}", chunks_ * settings_.kernels, max_kernels);
    if (settings_.kernels == 0 && !has_copy(E::Copies::in) && !has_copy(E::Copies::out))
      throw InputError("with no kernels and no copies there is nothing to run");
    if (settings_.events == E::Events::chain && settings_.order == E::Order::breadth)
      throw InputError("events=chain needs order=depth: an event must be recorded before it is waited for");
    if (settings_.host_threads > 1 && settings_.events != E::Events::none)
      throw InputError("events need host-threads=1: threads would race to record them and wait for them");
    if (settings_.graph == E::Switch::off) return;
    if (settings_.between_chunks != E::Between::nothing)
      throw InputError("a graph cannot capture the default stream or a synchronize; set between-chunks=nothing");
    if (settings_.host_memory != E::Memory::pinned) throw InputError("graph=on needs host-memory=pinned");
    if (settings_.host_threads > 1 || settings_.devices > 1)
      throw InputError("graph=on needs host-threads=1 and devices=1");
  }

  std::uint32_t add_stream(const std::string& name, std::uint32_t device, StreamKind kind) {
    plan_.streams.push_back({name, device, kind});
    return plan_.streams.size() - 1;
  }

  void add_streams() {
    const StreamKind kind =
        settings_.stream_kind == E::Streams::blocking ? StreamKind::blocking : StreamKind::non_blocking;
    for (int lane = 0; lane < settings_.streams; ++lane)
      add_stream(fmt::format("Stream {}", lane + 1), lane % settings_.devices, kind);
    if (settings_.priority == E::Priority::last_high) {
      plan_.streams.back().priority = -1;
      plan_.streams.back().name += " (high)";
    }
    for (int device = 0; device < std::min(settings_.devices, settings_.streams); ++device) {
      if (settings_.events == E::Events::stages) {
        in_streams_.push_back(add_stream("Copy-in stream", device, kind));
        out_streams_.push_back(add_stream("Copy-out stream", device, kind));
      }
      default_streams_.push_back(add_stream("Default stream", device, StreamKind::legacy_default));
    }
  }

  std::uint32_t lane_of(int chunk) const { return chunk % settings_.streams; }
  std::uint32_t stream_of(int chunk, const std::vector<std::uint32_t>& by_device) const {
    return by_device.empty() ? lane_of(chunk) : by_device[plan_.streams[lane_of(chunk)].device];
  }
  bool has_copy(E::Copies direction) const {
    return chunk_bytes_ > 0 && (settings_.copies == E::Copies::both || settings_.copies == direction);
  }

  Step& add(int chunk, Action action, std::uint32_t stream) {
    return plan_.steps.emplace_back(action, static_cast<std::uint16_t>(lane_of(chunk) % settings_.host_threads),
                                    stream);
  }

  void tie(int chunk, std::uint32_t from, std::uint32_t to) {
    if (from == to) return;
    add(chunk, Action::record_event, from).event = events_;
    add(chunk, Action::wait_event, to).event = events_++;
  }

  void add_copy(int chunk, OperationKind kind, std::uint32_t stream) {
    Step& step = add(chunk, Action::issue, stream);
    step.work = {.kind = kind, .host_memory = static_cast<HostMemory>(settings_.host_memory), .bytes = chunk_bytes_};
    step.offset = chunk * chunk_bytes_;
  }

  void add_kernel(int chunk, std::uint32_t stream, const UserKernel& kernel) {
    Step& step = add(chunk, Action::issue, stream);
    step.work = kernel.work;
    step.name = kernel.name;
    step.duration_ns = kernel.duration_ns;
    step.is_user_kernel = settings_.user_kernel == kernel;
  }

  void add_host_work(int chunk, double ms) {
    if (ms <= 0) return;
    Step& step = add(chunk, Action::host_work, 0);
    step.name = "Host work";
    step.duration_ns = ns_from_ms(ms);
  }

  static UserKernel built_in(const char* name, std::uint32_t blocks, std::uint32_t threads, double ms) {
    return {name, {.grid = {blocks}, .block = {threads}, .registers = spin_registers}, ns_from_ms(ms)};
  }

  void copy_in(int chunk) {
    if (settings_.events == E::Events::chain && chunk > 0) tie(chunk, lane_of(chunk - 1), lane_of(chunk));
    if (!has_copy(E::Copies::in)) return;
    add_copy(chunk, OperationKind::copy_in, stream_of(chunk, in_streams_));
    tie(chunk, stream_of(chunk, in_streams_), lane_of(chunk));
  }

  void compute(int chunk) {
    add_kernel(chunk, lane_of(chunk),
               settings_.user_kernel.value_or(built_in("spin", settings_.blocks, settings_.block_threads,
                                                       settings_.kernel_ms / chunks_ / settings_.kernels)));
  }

  void copy_out(int chunk) {
    if (has_copy(E::Copies::out)) tie(chunk, lane_of(chunk), stream_of(chunk, out_streams_));
    if (has_copy(E::Copies::out)) add_copy(chunk, OperationKind::copy_out, stream_of(chunk, out_streams_));
    if (settings_.callback_ms > 0)
      add_kernel(chunk, stream_of(chunk, out_streams_),
                 {"Host callback", {.kind = OperationKind::callback}, ns_from_ms(settings_.callback_ms)});
    if (settings_.between_chunks == E::Between::default_stream)
      add_kernel(chunk, stream_of(chunk, default_streams_), built_in("empty", 1, 1, 0));
    if (!plan_.as_graph) add_host_work(chunk, settings_.host_ms / chunks_);
    if (settings_.between_chunks == E::Between::device_sync) add(chunk, Action::sync_device, lane_of(chunk));
  }

  const Experiment& settings_;
  const int chunks_;
  const std::uint64_t chunk_bytes_;
  Plan plan_;
  std::uint32_t events_ = 0;
  /// By device.
  std::vector<std::uint32_t> in_streams_, out_streams_, default_streams_;
};

}  // namespace

Plan make_plan(const Experiment& experiment) { return PlanMaker(experiment).make(); }

}  // namespace warpscope::timeline
