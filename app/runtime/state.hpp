#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "analysis/device_profiles.hpp"
#include "channel/queued_kernel.hpp"
#include "runtime/executor.hpp"
#include "runtime/failure.hpp"
#include "runtime/graph.hpp"

/// Everything that the runtime holds for a program.
namespace warpscope::runtime {

struct Stream;
struct Thread;

/// Work that streams are putting in a graph instead of running.
struct Capture {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  cudaGraph_t handle = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  const Thread* thread = nullptr;
  /// The one that began it comes first.
  std::vector<std::shared_ptr<Stream>> streams;
  bool is_invalidated = false;
  /// What cudaStreamGetCaptureInfo points to.
  std::vector<cudaGraphNode_t> listed;
};

/// A point in a stream: after these tasks or, during a capture, after these nodes.
struct Position {
  Tasks tasks;
  std::weak_ptr<Capture> capture;
  std::vector<std::uint32_t> nodes;
};

struct Stream : std::enable_shared_from_this<Stream> {
  int device = 0;
  timeline::StreamKind kind = timeline::StreamKind::blocking;
  int priority = 0;
  /// Its number in the Forecast.
  std::uint32_t number = 0;
  Position end;
  std::map<cudaStreamAttrID, cudaStreamAttrValue> attributes;
};

struct Event {
  int device = 0;
  unsigned flags = 0;
  std::uint32_t number = 0;
  Position position;
  /// The step that last recorded it, and that step's stream.
  std::optional<std::uint64_t> step;
  std::uint32_t stream = 0;
};

struct Array {
  int device = 0;
  cudaChannelFormatDesc format{};
  /// As given, with zeros for missing dimensions.
  cudaExtent extent{};
  unsigned flags = 0;
  Mapping texels;
  std::shared_ptr<void> reservation;
};

/// A texture or surface object.
struct Texture {
  cudaResourceDesc resource{};
  cudaTextureDesc settings{};
  AllocationPtr texels;
  /// For one over plain memory: it reads a dense copy, made as each kernel starts. A GPU's texture cache, too, does not
  /// see what the running kernel writes.
  std::optional<Copy> refresh;
};

struct NodePlace {
  std::weak_ptr<Graph> graph;
  std::uint32_t index = 0;
  /// What cudaGraphKernelNodeGetParams points to.
  std::vector<void*> arguments;
};

struct ReadyGraph {
  Graph flat;
  /// For the branches beside the one in the stream that launches it.
  std::vector<std::shared_ptr<Stream>> side_streams;
};

struct Device {
  std::shared_ptr<Stream> legacy_stream;
  /// Its streams that have had work since the host last waited for all of them.
  std::map<std::uint32_t, std::shared_ptr<Stream>> busy_streams;
  /// A kernel's fault, once the host has met it.
  cudaError_t sticky_error = cudaSuccess;
  unsigned flags = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  std::map<cudaLimit, std::size_t> limits;
  std::map<cudaMemPoolAttr, std::uint64_t> pool_attributes;
};

struct Thread {
  std::uint16_t number = 0;
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  /// By device.
  std::map<int, std::shared_ptr<Stream>> own_streams;
};

struct Runtime {
  Runtime();

  const channel::Job& job;
  const DeviceProfile& profile;
  std::mutex mutex;
  Code code;
  Memory memory;
  Forecast forecast;
  Executor executor;
  std::vector<Device> devices;
  std::deque<Thread> threads;
  channel::KernelWatcher kernel_watcher = nullptr;

  Handles<cudaStream_t, Stream> streams;
  Handles<cudaEvent_t, Event> events;
  std::uint32_t events_made = 0;
  Handles<cudaArray_const_t, Array> arrays;
  std::map<std::uint64_t, Texture> textures;
  Handles<cudaGraph_t, Graph, cudaErrorInvalidValue> graphs;
  Handles<cudaGraphNode_t, NodePlace, cudaErrorInvalidValue> nodes;
  Handles<cudaGraphExec_t, ReadyGraph, cudaErrorInvalidValue> ready_graphs;
  std::vector<std::shared_ptr<Capture>> captures;
};

}  // namespace warpscope::runtime
