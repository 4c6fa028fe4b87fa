#pragma once

#include <memory>
#include <vector>

#include "runtime/work.hpp"

namespace warpscope::runtime {

struct Graph;

struct Node {
  Work work;
  /// In place of work.
  std::shared_ptr<const Graph> child;
  /// Indices of the nodes that it depends on.
  std::vector<std::uint32_t> after;
  /// Null until the program has asked for it.
  cudaGraphNode_t handle = nullptr;

  cudaGraphNodeType type() const;
};

struct Graph {
  std::vector<Node> nodes;

  /// The same work with no child graphs, each node after those that it depends on. Throws Failure for a cycle.
  Graph flattened() const;
};

}  // namespace warpscope::runtime
