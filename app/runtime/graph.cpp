#include "runtime/graph.hpp"

#include "runtime/failure.hpp"

namespace warpscope::runtime {
namespace {

/// Appends a graph whose roots come after `before`, and returns the indices of its nodes.
std::vector<std::uint32_t> append(Graph& flat, const Graph& graph, const std::vector<std::uint32_t>& before) {
  std::vector<std::vector<std::uint32_t>> dependents(graph.nodes.size());
  std::vector<std::size_t> waiting(graph.nodes.size());
  std::vector<std::uint32_t> order;
  for (std::uint32_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::uint32_t earlier : graph.nodes[i].after) dependents[earlier].push_back(i);
    waiting[i] = graph.nodes[i].after.size();
    if (waiting[i] == 0) order.push_back(i);
  }
  std::vector<std::uint32_t> placed(graph.nodes.size());
  for (std::size_t next = 0; next < order.size(); ++next) {
    Node node = graph.nodes[order[next]];
    for (std::uint32_t& earlier : node.after) earlier = placed[earlier];
    if (node.after.empty()) node.after = before;
    if (const auto child = std::exchange(node.child, nullptr); child && !child->nodes.empty())
      node.after = append(flat, *child, node.after);
    placed[order[next]] = flat.nodes.size();
    flat.nodes.push_back(std::move(node));
    for (const std::uint32_t later : dependents[order[next]])
      if (--waiting[later] == 0) order.push_back(later);
  }
  require(order.size() == graph.nodes.size());
  return placed;
}

}  // namespace

cudaGraphNodeType Node::type() const {
  return child                                        ? cudaGraphNodeTypeGraph
         : std::holds_alternative<KernelLaunch>(work) ? cudaGraphNodeTypeKernel
         : std::holds_alternative<Copy>(work)         ? cudaGraphNodeTypeMemcpy
         : std::holds_alternative<Fill>(work)         ? cudaGraphNodeTypeMemset
         : std::holds_alternative<HostCall>(work)     ? cudaGraphNodeTypeHost
                                                      : cudaGraphNodeTypeEmpty;
}

Graph Graph::flattened() const {
  Graph flat;
  append(flat, *this, {});
  return flat;
}

}  // namespace warpscope::runtime
