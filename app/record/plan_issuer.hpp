#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "gpu/devices.hpp"
#include "gpu/handles.hpp"
#include "recorder/log.hpp"
#include "timeline/plan.hpp"

namespace warpscope::record {

/// What copies go to and from. It only grows, since pinning memory takes longer than most experiments.
class Buffers {
 public:
  /// For the current device, whose ordinal is given.
  void reserve(int ordinal, timeline::HostMemory memory, std::uint64_t needed);
  std::byte* host(timeline::HostMemory memory) const { return host_.at(memory).data.get(); }
  std::byte* device(int ordinal) const { return device_.at(ordinal).data.get(); }

 private:
  struct Block {
    std::shared_ptr<std::byte[]> data;
    std::uint64_t bytes = 0;
  };
  std::map<timeline::HostMemory, Block> host_;
  std::map<int, Block> device_;
};

/// Stands for the steps that are the user's kernel.
struct KernelHooks {
  /// Gives it its inputs afresh, before each run of the plan.
  std::function<void(cudaStream_t)> reset;
  std::function<void(cudaStream_t)> launch;
};

/// Makes the CUDA calls of a Plan, as often as asked, and times them.
class PlanIssuer {
 public:
  /// By step. An operation's span is known for callbacks and for steps between events.
  struct Times {
    std::vector<timeline::Span> calls;
    std::vector<timeline::Span> operations;
    timeline::Span graph_launch;
  };

  /// With CUPTI, times are on its clock, and CUDA events surround only prefetches, which it does not report. Where it
  /// is null they surround every kernel and copy.
  PlanIssuer(const timeline::Plan& plan, const std::vector<gpu::Gpu>& gpus, Buffers& buffers,
             const recorder::Interface* cupti, const KernelHooks* user_kernel);
  PlanIssuer(const PlanIssuer&) = delete;
  PlanIssuer& operator=(const PlanIssuer&) = delete;
  ~PlanIssuer();

  /// Returns when everything has ended.
  Times issue();

  /// Makes the stream's device current.
  cudaStream_t use_stream(std::uint32_t stream) const;
  bool has_own_times(std::size_t step) const;

 private:
  using Clock = std::int64_t (*)();
  struct Callback {
    Clock now_ns = nullptr;
    std::int64_t duration_ns = 0;
    timeline::Span span;
  };
  struct Bracket {
    gpu::Event before, after;
  };

  int ordinal_of(std::uint32_t stream) const { return gpus_[plan_.streams[stream].device].ordinal; }
  void capture_graph();
  void settle_managed_memory();
  void warm_thread() const;
  void issue_thread(std::uint16_t thread, Times& times);
  void issue_step(std::size_t index);
  void issue_operation(std::size_t index, cudaStream_t stream);
  void launch(const timeline::Step& step, cudaStream_t stream) const;

  const timeline::Plan& plan_;
  const std::vector<gpu::Gpu>& gpus_;
  Buffers& buffers_;
  const KernelHooks* user_kernel_;
  Clock now_ns_;
  /// For work that is no part of the plan, on its first device.
  gpu::Stream aside_;
  gpu::DeviceMemory scratch_;
  /// Null for a default stream.
  std::vector<gpu::Stream> streams_;
  std::map<std::uint32_t, gpu::Event> events_;
  /// By step.
  std::map<std::size_t, Bracket> brackets_;
  std::map<std::size_t, Callback> callbacks_;
  gpu::Owner<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  std::size_t captured_ = 0;
  std::uint16_t threads_ = 1;
};

}  // namespace warpscope::record
