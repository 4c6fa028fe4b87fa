#include <cstring>

#include "analysis/recording.hpp"
#include "analysis/rules/lanes.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

constexpr std::size_t max_steps = 1 << 18;

LoggedAccess logged_access(const ptx::Access& access, std::uint32_t mask, const rules::AccessEvent& event) {
  LoggedAccess logged{.space = access.space, .mask = mask, .faulted = event.faulted};
  if (access.space == ptx::Space::generic) {
    const std::uint64_t region = ptx::region_of(event.addresses[rules::first_lane(mask)]);
    logged.space = region == ptx::shared_region  ? ptx::Space::shared
                   : region == ptx::local_region ? ptx::Space::local
                                                 : ptx::Space::global;
  }
  const bool is_narrow = logged.space == ptx::Space::shared || logged.space == ptx::Space::local;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (!rules::has_lane(mask, lane)) continue;
    logged.addresses[lane] = is_narrow ? static_cast<std::uint32_t>(event.addresses[lane]) : event.addresses[lane];
    if (!rules::has_lane(event.faulted, lane))
      std::memcpy(logged.values[lane].data(), event.values[lane], access.bytes);
  }
  return logged;
}

/// Turns one warp's events into steps.
struct WarpReader {
  std::uint8_t warp;
  std::span<const rules::Event> events;
  std::span<const rules::AccessEvent> accesses;
  std::size_t steps_left;

  /// Reads the next basic block with its accesses.
  void read_block(const ptx::Kernel& kernel, BlockLog& log) {
    const rules::Event entry = events.front();
    events = events.subspan(1);
    for (std::uint32_t at = kernel.blocks[entry.id].begin; at < kernel.blocks[entry.id].end; ++at) {
      const ptx::Instruction& instruction = kernel.code[at];
      const bool has_access = !events.empty() && events.front().is_access != 0 && events.front().id == at;
      const bool lost_access = events.empty() && log.truncated && instruction.access;
      if (steps_left == 0 || lost_access) {
        log.truncated = true;
        events = {};
        return;
      }
      if (!instruction.is_synthetic()) {
        --steps_left;
        log.steps.push_back(
            {at, entry.mask, has_access ? static_cast<std::uint32_t>(log.accesses.size()) : Step::no_access, warp});
        if (has_access)
          log.accesses.push_back(logged_access(*instruction.access, events.front().mask, accesses.front()));
      }
      if (!has_access) continue;
      events = events.subspan(1);
      accesses = accesses.subspan(1);
    }
  }
};

}  // namespace

BlockLog make_log(const RunInputs& inputs, const Recording& recording) {
  BlockLog log{.block = inputs.options.selected_block.value_or(0)};
  const std::size_t warps = recording.cursors.size();
  std::vector<WarpReader> readers;
  std::size_t accesses = 0;
  for (std::size_t warp = 0; warp < warps; ++warp) {
    const rules::LogCursor& cursor = recording.cursors[warp];
    log.truncated |= cursor.is_full != 0;
    accesses += cursor.accesses;
    readers.push_back(
        {static_cast<std::uint8_t>(warp), recording.events.subspan(warp * (rules::log_events / warps), cursor.events),
         recording.accesses.subspan(warp * (rules::log_accesses / warps), cursor.accesses), max_steps / warps});
  }
  log.accesses.reserve(accesses);
  const auto next_epoch = [](const WarpReader& reader) {
    return reader.events.empty() ? ~0U : reader.events.front().epoch;
  };
  while (!readers.empty()) {
    const std::uint32_t epoch = next_epoch(*std::ranges::min_element(readers, {}, next_epoch));
    if (epoch == ~0U) break;
    for (WarpReader& reader : readers)
      while (next_epoch(reader) == epoch) reader.read_block(inputs.program.kernel, log);
  }
  return log;
}

}  // namespace warpscope
