#include "runtime/call.hpp"

using namespace warpscope::runtime;
using warpscope::timeline::StreamKind;

namespace {

cudaStreamCaptureStatus status_of(const Stream& stream) {
  const auto capture = stream.end.capture.lock();
  return !capture                  ? cudaStreamCaptureStatusNone
         : capture->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                   : cudaStreamCaptureStatusActive;
}

/// Whether the stream that began the capture has come to wait for all of it.
bool is_joined(const Capture& capture) {
  const std::vector<Node>& nodes = capture.graph->nodes;
  std::vector<bool> is_reached(nodes.size());
  for (const std::uint32_t last : capture.streams.front()->end.nodes) is_reached[last] = true;
  for (std::size_t i = nodes.size(); i-- > 0;)
    for (const std::uint32_t earlier : nodes[i].after) is_reached[earlier] = is_reached[earlier] || is_reached[i];
  return std::ranges::count(is_reached, false) == 0;
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&](Call& call) {
    Stream& stream = call.stream(handle);
    require(stream.kind != StreamKind::legacy_default, cudaErrorStreamCaptureUnsupported);
    require(stream.end.capture.expired(), cudaErrorIllegalState);
    const auto capture = std::make_shared<Capture>(
        Capture{.mode = mode, .thread = &call.thread, .streams = {stream.shared_from_this()}});
    capture->handle = call.runtime.graphs.add(capture->graph);
    stream.end.capture = call.runtime.captures.emplace_back(capture);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api([&](Call& call) {
    const Stream& stream = call.stream(handle);
    const auto capture = stream.end.capture.lock();
    require(capture != nullptr, cudaErrorIllegalState);
    require(capture->streams.front().get() == &stream, cudaErrorStreamCaptureUnmatched);
    require(capture->thread == &call.thread || capture->mode == cudaStreamCaptureModeRelaxed,
            cudaErrorStreamCaptureWrongThread);
    const cudaError_t result = capture->is_invalidated ? cudaErrorStreamCaptureInvalidated
                               : is_joined(*capture)   ? cudaSuccess
                                                       : cudaErrorStreamCaptureUnjoined;
    for (const auto& member : capture->streams) member->end = {.tasks = member->end.tasks};
    std::erase(call.runtime.captures, capture);
    if (result != cudaSuccess) call.runtime.graphs.remove(capture->handle);
    at(graph) = result == cudaSuccess ? capture->handle : nullptr;
    require(result == cudaSuccess, result);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&](Call& call) { at(status) = status_of(call.stream(stream)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return api([&](Call& call) {
    const Stream& stream = call.stream(handle);
    at(status) = status_of(stream);
    if (*status != cudaStreamCaptureStatusActive) return;
    const auto capture = stream.end.capture.lock();
    capture->listed.clear();
    for (const std::uint32_t last : stream.end.nodes) capture->listed.push_back(handle_of(call, capture->graph, last));
    if (id != nullptr) *id = address_of(capture->handle);
    if (graph != nullptr) *graph = capture->handle;
    if (nodes != nullptr) *nodes = capture->listed.data();
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = capture->listed.size();
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return host_api([&](Call& call) { std::swap(at(mode), call.thread.capture_mode); });
}
