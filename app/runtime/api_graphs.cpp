#include "runtime/call.hpp"

using namespace warpscope::runtime;
using warpscope::timeline::StreamKind;

cudaGraphNode_t warpscope::runtime::handle_of(Call& call, const std::shared_ptr<Graph>& graph, std::uint32_t index) {
  cudaGraphNode_t& handle = graph->nodes[index].handle;
  if (handle == nullptr) handle = call.runtime.nodes.add(std::make_shared<NodePlace>(NodePlace{graph, index}));
  return handle;
}

namespace {

constexpr std::size_t max_side_streams = 7;

Node& node_of(Call& call, cudaGraphNode_t handle) {
  const NodePlace& place = *call.runtime.nodes[handle];
  return at(place.graph.lock().get()).nodes[place.index];
}

std::uint32_t index_in(Call& call, const std::shared_ptr<Graph>& graph, cudaGraphNode_t handle) {
  const NodePlace& place = *call.runtime.nodes[handle];
  require(place.graph.lock() == graph);
  return place.index;
}

void add_dependency(Node& node, std::uint32_t earlier) {
  require(std::ranges::count(node.after, earlier) == 0);
  node.after.push_back(earlier);
}

/// Where a new node goes.
struct Addition {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t count;
};

void add(Call& call, const Addition& where, Node node) {
  const std::shared_ptr<Graph>& graph = call.runtime.graphs[where.graph];
  require(where.handle != nullptr && (where.after != nullptr || where.count == 0));
  for (cudaGraphNode_t earlier : std::span(where.after, where.count))
    add_dependency(node, index_in(call, graph, earlier));
  graph->nodes.push_back(std::move(node));
  *where.handle = handle_of(call, graph, graph->nodes.size() - 1);
}

KernelLaunch kernel_for(Call& call, const cudaKernelNodeParams* given) {
  return launch_for(call, at(given).func, given->gridDim, given->blockDim, given->kernelParams, given->sharedMemBytes);
}

Graph copy_of(const Graph& graph) {
  Graph copy = graph;
  for (Node& node : copy.nodes) node.handle = nullptr;
  return copy;
}

/// Gives as many as there is room for, or their number where `out` is null.
void list_nodes(Call& call, const std::shared_ptr<Graph>& graph, const std::vector<std::uint32_t>& indices,
                cudaGraphNode_t* out, size_t* count) {
  const size_t room = out != nullptr ? at(count) : 0;
  for (size_t i = 0; i < room; ++i) out[i] = i < indices.size() ? handle_of(call, graph, indices[i]) : nullptr;
  at(count) = out != nullptr ? std::min(room, indices.size()) : indices.size();
}

void list_nodes_if(Call& call, cudaGraph_t handle, cudaGraphNode_t* out, size_t* count, auto test) {
  const std::shared_ptr<Graph>& graph = call.runtime.graphs[handle];
  std::vector<std::uint32_t> indices;
  for (std::uint32_t i = 0; i < graph->nodes.size(); ++i)
    if (test(graph->nodes[i])) indices.push_back(i);
  list_nodes(call, graph, indices, out, count);
}

/// Each node goes on in the stream of one that it depends on, if it is the first to; else it takes another.
void launch(Call& call, ReadyGraph& ready, Stream& origin) {
  const std::vector<Node>& nodes = ready.flat.nodes;
  const auto new_event = [&] { return Event{.device = origin.device, .number = call.runtime.events_made++}; };
  std::vector<std::size_t> branch_of(nodes.size());
  std::vector<bool> is_continued(nodes.size()), is_awaited(nodes.size());
  std::size_t branches = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto leader =
        std::ranges::find_if(nodes[i].after, [&](std::uint32_t earlier) { return !is_continued[earlier]; });
    if (leader != nodes[i].after.end()) is_continued[*leader] = true;
    branch_of[i] = leader != nodes[i].after.end() ? branch_of[*leader] : branches++ % (max_side_streams + 1);
    for (const std::uint32_t earlier : nodes[i].after)
      is_awaited[earlier] = is_awaited[earlier] || branch_of[earlier] != branch_of[i];
  }
  while (ready.side_streams.size() + 1 < std::min(branches, max_side_streams + 1))
    ready.side_streams.push_back(call.make_stream(StreamKind::non_blocking));

  Event start = new_event();
  call.record(start, origin);
  call.in_graph = true;
  for (const auto& side : ready.side_streams) call.hold(*side, start);
  std::vector<Event> ends(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Stream& stream = branch_of[i] == 0 ? origin : *ready.side_streams[branch_of[i] - 1];
    for (const std::uint32_t earlier : nodes[i].after)
      if (branch_of[earlier] != branch_of[i]) call.hold(stream, ends[earlier]);
    call.issue(stream, nodes[i].work);
    if (is_awaited[i]) call.record(ends[i] = new_event(), stream);
  }
  for (const auto& side : ready.side_streams) {
    Event end = new_event();
    call.record(end, *side);
    call.hold(origin, end);
  }
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&](Call& call) {
    require(graph != nullptr && flags == 0);
    *graph = call.runtime.graphs.add(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Call& call) {
    at(clone) = call.runtime.graphs.add(std::make_shared<Graph>(copy_of(*call.runtime.graphs[graph])));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Call& call) {
    for (const Node& node : call.runtime.graphs[graph]->nodes)
      if (node.handle != nullptr) call.runtime.nodes.remove(node.handle);
    call.runtime.graphs.remove(graph);
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return api([&](Call& call) { add(call, {node, graph, after, count}, {}); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* kernel) {
  return api([&](Call& call) { add(call, {node, graph, after, count}, {kernel_for(call, kernel)}); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return api([&](Call& call) {
    require(!is_empty(at(copy).extent));
    add(call, {node, graph, after, count}, {copy_for(call, *copy)});
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms copy = rows_copy(to, bytes, from, bytes, bytes, 1, kind);
  return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* given) {
  return api([&](Call& call) {
    const auto& [to, pitch, value, element_bytes, width, height] = at(given);
    require((element_bytes == 1 || element_bytes == 2 || element_bytes == 4) && width != 0 && height != 0);
    add(call, {node, graph, after, count},
        {fill_for(call, {to, pitch}, value, {width * element_bytes, height, 1}, element_bytes)});
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* given) {
  return api([&](Call& call) {
    require(at(given).fn != nullptr);
    add(call, {node, graph, after, count}, {HostCall{[host = *given](cudaError_t) { host.fn(host.userData); }}});
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return api([&](Call& call) {
    add(call, {node, graph, after, count}, {.child = std::make_shared<Graph>(copy_of(*call.runtime.graphs[child]))});
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData*, size_t count) {
  return api([&](Call& call) {
    const std::shared_ptr<Graph>& graph = call.runtime.graphs[handle];
    require(count == 0 || (from != nullptr && to != nullptr));
    for (size_t i = 0; i < count; ++i)
      add_dependency(graph->nodes[index_in(call, graph, to[i])], index_in(call, graph, from[i]));
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](Call& call) { list_nodes_if(call, graph, nodes, count, [](const Node&) { return true; }); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](Call& call) {
    list_nodes_if(call, graph, nodes, count, [](const Node& node) { return node.after.empty(); });
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t handle, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                              size_t* count) {
  return api([&](Call& call) {
    const std::shared_ptr<Graph>& graph = call.runtime.graphs[handle];
    std::vector<std::uint32_t> sources, targets;
    for (std::uint32_t i = 0; i < graph->nodes.size(); ++i)
      for (const std::uint32_t earlier : graph->nodes[i].after) sources.push_back(earlier), targets.push_back(i);
    size_t room = at(count);
    if (data != nullptr) std::fill_n(data, room, cudaGraphEdgeData{});
    list_nodes(call, graph, sources, from, &room);
    list_nodes(call, graph, targets, to, count);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&](Call& call) { at(type) = node_of(call, node).type(); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* out) {
  return api([&](Call& call) {
    auto& [program, shape, function] = at(std::get_if<KernelLaunch>(&node_of(call, node).work));
    std::vector<void*>& arguments = call.runtime.nodes[node]->arguments;
    arguments.clear();
    for (const warpscope::ptx::Parameter& parameter : program->kernel.parameters)
      arguments.push_back(&shape.parameters[parameter.offset]);
    at(out) = {const_cast<void*>(function),
               {shape.grid.x, shape.grid.y, shape.grid.z},
               {shape.block.x, shape.block.y, shape.block.z},
               shape.dynamic_shared_bytes,
               arguments.data()};
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return api([&](Call& call) { at(std::get_if<KernelLaunch>(&node_of(call, node).work)) = kernel_for(call, kernel); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) {
  return api([&](Call& call) {
    at(ready) = call.runtime.ready_graphs.add(
        std::make_shared<ReadyGraph>(ReadyGraph{call.runtime.graphs[graph]->flattened()}));
  });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(ready, graph, flags);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
  return api([&](Call& call) { call.runtime.ready_graphs.remove(ready); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t ready, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return api([&](Call& call) {
    std::vector<Node>& nodes = call.runtime.ready_graphs[ready]->flat.nodes;
    const auto found = std::ranges::find(nodes, node, &Node::handle);
    require(node != nullptr && found != nodes.end());
    at(std::get_if<KernelLaunch>(&found->work)) = kernel_for(call, kernel);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t ready, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return api([&](Call& call) {
    std::vector<Node>& nodes = call.runtime.ready_graphs[ready]->flat.nodes;
    const std::vector<Node> given = call.runtime.graphs[graph]->flattened().nodes;
    at(info) = {
        !std::ranges::equal(nodes, given, {}, &Node::after, &Node::after) ? cudaGraphExecUpdateErrorTopologyChanged
        : !std::ranges::equal(nodes, given, {}, &Node::type, &Node::type) ? cudaGraphExecUpdateErrorNodeTypeChanged
                                                                          : cudaGraphExecUpdateSuccess};
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].work = given[i].work;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t ready, cudaStream_t stream) {
  return api([&](Call& call) { call.runtime.ready_graphs[ready], call.stream(stream); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  return api([&](Call& call) {
    const std::shared_ptr<ReadyGraph> ready = call.runtime.ready_graphs[handle];
    launch(call, *ready, call.stream(stream));
  });
}
