#pragma once

#include <string>
#include <utility>
#include <vector>

#include "recorder/log.hpp"
#include "timeline/trace.hpp"

namespace warpscope::record {

/// Migrations in one direction, from the first one's start to the last one's end.
struct Movement : timeline::Span {
  std::uint64_t bytes = 0;
  bool to_device = false;
};

struct Movements {
  /// Those that moved anything.
  std::vector<std::pair<recorder::Prefetch, Movement>> prefetches;
  /// The rest, joined where they follow each other closely.
  std::vector<Movement> faults;
};

/// Gives each requested migration to the earliest prefetch of its pages that can still be at work.
Movements group_migrations(std::vector<recorder::Prefetch> prefetches, std::vector<recorder::Migration> migrations);

/// "2 MiB to the GPU".
std::string label(const Movement& movement);
/// What they cost and how to avoid it, for a trace's notes.
std::string describe_faults(const std::vector<Movement>& faults);

}  // namespace warpscope::record
