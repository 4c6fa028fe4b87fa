#include "ptx/order_blocks.hpp"

#include <queue>
#include <span>

#include "base/error.hpp"
#include "ptx/flow.hpp"

namespace warpscope::ptx {
namespace {

constexpr std::uint32_t nowhere = ~0U;
constexpr unsigned max_loop_depth = 200;

using Nodes = std::vector<std::uint32_t>;

struct Node {
  BasicBlock range;
  /// Where its conditional jump goes, and where it goes otherwise.
  std::array<std::uint32_t, 2> next{nowhere, nowhere};
  /// Unconditional jumps of our own are dropped here and added again where the new order needs them.
  bool ends_in_own_jump = false;
};

std::vector<Node> split(const std::vector<Instruction>& code, const std::vector<std::uint32_t>& labels) {
  std::vector<bool> leads(code.size() + 1);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const bool jumps = code[i].opcode == Opcode::bra;
    if (jumps) leads[labels[code[i].operands[0].id]] = true;
    if (jumps || ends_thread(code[i]) || is_block_barrier(code[i]) || member_mask(code[i])) leads[i + 1] = true;
  }
  std::vector<Node> nodes;
  Nodes node_at(code.size() + 1, nowhere);
  for (std::uint32_t i = 0; i < code.size(); ++i) {
    if (i == 0 || leads[i]) nodes.push_back({.range = {i, i}});
    nodes.back().range.end = i + 1;
    node_at[i] = static_cast<std::uint32_t>(nodes.size() - 1);
  }
  for (Node& node : nodes) {
    const Instruction& last = code[node.range.end - 1];
    if (!ends_thread(last)) node.next[1] = node_at[node.range.end];
    if (last.opcode != Opcode::bra) continue;
    node.next[last.guard ? 0 : 1] = node_at[labels[last.operands[0].id]];
    node.ends_in_own_jump = !last.guard && last.is_synthetic();
  }
  return nodes;
}

class Sorter {
 public:
  explicit Sorter(std::vector<Node>& nodes) : nodes_(nodes) {}

  /// Orders what `entry` reaches among the nodes of its group, ignoring edges back to `entry` if it heads a loop.
  /// Returns whether the last node placed lies in an inner loop.
  bool sort(std::uint32_t entry, unsigned depth) {
    if (depth > max_loop_depth) throw InputError("loops nest deeper than the limit of {}", max_loop_depth);
    const std::vector<Nodes> parts = components(entry, depth > 0);
    const std::uint32_t first_group = next_group_;
    for (const Nodes& part : parts) {
      for (const std::uint32_t node : part) marks_[node].group = next_group_;
      ++next_group_;
    }
    const std::uint32_t end_group = next_group_;

    // Kahn's algorithm over the components, keeping the order of the PTX wherever there is a choice.
    Nodes waiting(parts.size());
    Nodes headers(parts.size(), nowhere);
    std::vector<Nodes> successors(parts.size());
    std::vector<bool> loops(parts.size());
    for (std::uint32_t from = 0; from < parts.size(); ++from) {
      for (const std::uint32_t node : parts[from]) {
        for (const std::uint32_t next : nodes_[node].next) {
          if (next == nowhere || (depth > 0 && next == entry)) continue;
          if (marks_[next].group < first_group || marks_[next].group >= end_group) continue;
          const std::uint32_t to = marks_[next].group - first_group;
          if (to == from) {
            loops[to] = true;
            continue;
          }
          successors[from].push_back(to);
          ++waiting[to];
          headers[to] = std::min(headers[to], next);
        }
      }
    }
    using Ready = std::pair<std::uint32_t, std::uint32_t>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    ready.emplace(entry, marks_[entry].group - first_group);
    bool ended_in_loop = false;
    while (!ready.empty()) {
      const auto [header, part] = ready.top();
      ready.pop();
      ended_in_loop = loops[part];
      if (loops[part])
        sort_loop(header, depth + 1);
      else
        order.push_back(header);
      for (const std::uint32_t to : successors[part])
        if (--waiting[to] == 0) ready.emplace(headers[to], to);
    }
    return ended_in_loop;
  }

  Nodes order;

 private:
  struct Marks {
    std::uint32_t group = 0;
    std::uint32_t search = 0;
    std::uint32_t index = 0;
    std::uint32_t low = 0;
    bool is_open = false;
  };

  /// Lanes that go round early must wait for the rest, so all back edges leave from one last block.
  void sort_loop(std::uint32_t header, unsigned depth) {
    const std::size_t first = order.size();
    const bool ended_in_loop = sort(header, depth);
    const std::span body = std::span(order).subspan(first);
    const auto back_edges = [&](std::uint32_t node) { return std::ranges::count(nodes_[node].next, header); };
    if (!ended_in_loop && back_edges(body.back()) == 1 && std::ranges::none_of(body.first(body.size() - 1), back_edges))
      return;
    const auto latch = static_cast<std::uint32_t>(nodes_.size());
    for (const std::uint32_t node : body) std::ranges::replace(nodes_[node].next, header, latch);
    nodes_.push_back({.next = {nowhere, header}});
    marks_.emplace_back();
    order.push_back(latch);
  }

  /// Tarjan's strongly connected components, without recursion.
  std::vector<Nodes> components(std::uint32_t entry, bool is_header) {
    const std::uint32_t group = marks_[entry].group;
    const std::uint32_t search = ++searches_;
    std::vector<Nodes> parts;
    Nodes open;
    std::vector<std::pair<std::uint32_t, unsigned>> path;
    std::uint32_t visited = 0;
    const auto visit = [&](std::uint32_t node) {
      marks_[node] = {group, search, visited, visited, true};
      ++visited;
      open.push_back(node);
      path.emplace_back(node, 0);
    };
    visit(entry);
    while (!path.empty()) {
      const std::uint32_t node = path.back().first;
      Marks& own = marks_[node];
      if (path.back().second < 2) {
        const std::uint32_t next = nodes_[node].next[path.back().second++];
        if (next == nowhere || marks_[next].group != group || (is_header && next == entry)) continue;
        if (marks_[next].search != search)
          visit(next);
        else if (marks_[next].is_open)
          own.low = std::min(own.low, marks_[next].index);
        continue;
      }
      path.pop_back();
      if (!path.empty()) marks_[path.back().first].low = std::min(marks_[path.back().first].low, own.low);
      if (own.low != own.index) continue;
      Nodes& part = parts.emplace_back();
      while (own.is_open) {
        marks_[open.back()].is_open = false;
        part.push_back(open.back());
        open.pop_back();
      }
    }
    return parts;
  }

  std::vector<Node>& nodes_;
  std::vector<Marks> marks_{nodes_.size()};
  std::uint32_t next_group_ = 1;
  std::uint32_t searches_ = 0;
};

}  // namespace

void order_blocks(Kernel& kernel, const std::vector<std::uint32_t>& labels) {
  std::vector<Node> nodes = split(kernel.code, labels);
  Sorter sorter(nodes);
  sorter.sort(0, 0);

  std::vector<Instruction> code;
  Nodes start_of(nodes.size());
  const auto close_block = [&] {
    const std::uint32_t begin = kernel.blocks.empty() ? 0 : kernel.blocks.back().end;
    if (begin < code.size()) kernel.blocks.push_back({begin, static_cast<std::uint32_t>(code.size())});
  };
  for (std::size_t i = 0; i < sorter.order.size(); ++i) {
    const Node& node = nodes[sorter.order[i]];
    const std::size_t start = start_of[sorter.order[i]] = static_cast<std::uint32_t>(code.size());
    for (std::uint32_t at = node.range.begin; at < node.range.end - node.ends_in_own_jump; ++at)
      code.push_back(std::move(kernel.code[at]));
    close_block();
    if (code.size() > start && code.back().opcode == Opcode::bra) {
      code.back().operands[0].id = node.next[code.back().guard ? 0 : 1];
      if (!code.back().guard) continue;
    }
    if (node.next[1] == nowhere || (i + 1 < sorter.order.size() && node.next[1] == sorter.order[i + 1])) continue;
    const Location source = code.empty() ? Location{} : code.back().source;
    code.emplace_back(make_instruction("bra", {Operand::label(node.next[1])})).source = source;
    close_block();
  }
  for (Instruction& instruction : code)
    if (instruction.opcode == Opcode::bra) instruction.operands[0].id = start_of[instruction.operands[0].id];
  kernel.code = std::move(code);
}

}  // namespace warpscope::ptx
