#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "timeline/explain.hpp"

namespace warpscope::timeline {

enum class Grouping : std::uint8_t { stream, engine };
enum class ItemKind : std::uint8_t { operation, call, range };

struct Row {
  std::string label;
  ItemKind kind = ItemKind::operation;
  /// Indices into the trace, by start. Those of a lane do not overlap, unless there are too many for the lanes.
  std::vector<std::vector<std::uint32_t>> lanes;
};

/// A trace made ready to be drawn at a cost that does not depend on its length. It never changes.
struct Sheet {
  Trace trace;
  Explanation explanation;
  std::vector<Row> host_rows, stream_rows, engine_rows;
  /// By operation.
  std::vector<bool> on_critical_path;
  struct Total {
    std::uint32_t name = 0;
    std::uint64_t count = 0;
    double ns = 0;
  };
  /// The dozen names whose operations took longest, longest first.
  std::vector<Total> longest;
  /// The GPU's work and the call that issued the first of it, with the first operation starting at zero.
  Span extent;
  /// A bit for each OperationKind that occurs.
  unsigned kinds = 0;
  bool has_pageable_copies = false;

  bool has(OperationKind kind) const { return (kinds >> static_cast<int>(kind) & 1) != 0; }
  const Span& span_of(ItemKind kind, std::uint32_t index) const;
  std::uint32_t name_of(ItemKind kind, std::uint32_t index) const;
  /// The host stood still in this call, waiting for the device.
  bool blocks(std::uint32_t call) const;
  const Cause* find_cause(Reason kind) const;
};

/// Explains the trace and sorts it into rows. Throws Cancelled.
std::shared_ptr<const Sheet> make_sheet(Trace trace, const std::stop_token& stop = {});

}  // namespace warpscope::timeline
