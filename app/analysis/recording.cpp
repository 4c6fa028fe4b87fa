#include "analysis/recording.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <ranges>
#include <set>

#include "analysis/launch_queue.hpp"

namespace warpscope {
namespace {

constexpr std::uint64_t max_heat_bins = 1 << 14;

using rules::AccessKind;
using rules::Counter;
using rules::Route;

void add_requests(Counts& counts, rules::Site site, Route route, const Counter& counter) {
  const std::uint64_t cost = counter.runs + counter.extra_cost;
  const bool loads = site.kind() == AccessKind::load;
  if (route == Route::local) {
    counts.local_requests += counter.runs;
  } else if (site.kind() == AccessKind::atomic) {
    counts.atomic_requests += counter.runs;
    counts.atomic_passes += cost;
  } else if (route == Route::shared) {
    (loads ? counts.shared_load_requests : counts.shared_store_requests) += counter.runs;
    counts.shared_wavefronts += cost;
    counts.shared_ideal_wavefronts += counter.runs + counter.extra_ideal;
  } else if (site.is_constant) {
    counts.constant_requests += counter.runs;
    counts.constant_passes += cost;
  } else {
    (loads ? counts.global_load_requests : counts.global_store_requests) += counter.runs;
    (loads ? counts.global_load_sectors : counts.global_store_sectors) += cost;
    counts.global_lane_bytes += (warp_size * counter.runs - counter.idle_lanes) << site.log2_counted_bytes;
  }
}

Counts counts_of(const RunInputs& inputs, const std::vector<Counter>& counters, std::uint32_t at) {
  const ptx::Instruction& instruction = inputs.program.kernel.code[at];
  const Counter& block = counters[inputs.plan.block_of[at]];
  Counts counts{.instructions = block.runs, .lane_instructions = warp_size * block.runs - block.idle_lanes};
  if (is_conditional_branch(instruction)) {
    counts.branches = block.runs;
    counts.divergent_branches = block.extra_cost;
  }
  const std::optional<rules::Site>& site = inputs.plan.sites[at];
  if (!site || !site->is_counted) return counts;

  const ptx::Space space = instruction.access->space;
  if (space == ptx::Space::generic) {
    for (const Route route : {Route::global, Route::shared, Route::local})
      add_requests(counts, *site, route, counters[site->slot + static_cast<unsigned>(route)]);
  } else {
    Counter counter = counters[site->slot];
    if (const auto group = inputs.plan.group_of[at]) counter += counters[inputs.plan.groups[*group].site.slot];
    if (site->follows_block) counter = {block.runs, block.idle_lanes, counter.extra_cost, counter.extra_ideal};
    add_requests(counts, *site,
                 space == ptx::Space::shared  ? Route::shared
                 : space == ptx::Space::local ? Route::local
                                              : Route::global,
                 counter);
  }
  return counts;
}

/// The lines of accesses that ptxas copied, in loops that the lanes of a warp left at different times.
std::set<std::uint32_t> unevenly_unrolled(const Program& program, const Profile& profile) {
  const std::vector<ptx::Instruction>& code = program.kernel.code;
  std::set<std::uint32_t> lines;
  for (std::uint32_t end = 0; end < program.machine.fates.size(); ++end) {
    if (code[end].opcode != ptx::Opcode::bra || code[end].operands[0].id > end) continue;
    const auto loop = std::views::iota(code[end].operands[0].id, end + 1);
    const auto leaves_unevenly = [&](std::uint32_t at) {
      return profile.instructions[at].divergent_branches > 0 && (at == end || code[at].operands[0].id > end);
    };
    if (std::ranges::none_of(loop, leaves_unevenly)) continue;
    for (const std::uint32_t at : loop)
      if (program.machine.fates[at].copied) lines.insert(code[at].source.line);
  }
  return lines;
}

std::vector<std::string> reasons_for_doubt(const RunInputs& inputs, const Recording& recording,
                                           const Profile& profile) {
  const Program& program = inputs.program;
  std::set<std::uint32_t> uncertain;
  std::set<std::uint32_t> shared_atomics;
  for (std::uint32_t at = 0; at < program.kernel.code.size(); ++at) {
    if (profile.instructions[at].instructions == 0) continue;
    const ptx::Instruction& instruction = program.kernel.code[at];
    if (program.machine.fate_of(at).uncertain) uncertain.insert(instruction.source.line);
    const std::optional<rules::Site>& site = inputs.plan.sites[at];
    if (!site || site->kind() != AccessKind::atomic) continue;
    const ptx::Space space = instruction.access->space;
    if (space == ptx::Space::shared || (space == ptx::Space::generic &&
                                        recording.counters[site->slot + static_cast<unsigned>(Route::shared)].runs > 0))
      shared_atomics.insert(instruction.source.line);
  }

  std::vector<std::string> reasons = program.kernel.caveats;
  const auto add = [&](const std::set<std::uint32_t>& lines, std::string_view what) {
    if (!lines.empty())
      reasons.push_back(fmt::format("Line{} {}: {}", lines.size() > 1 ? "s" : "", fmt::join(lines, ", "), what));
  };
  add(uncertain, "it is not certain which machine instructions make these accesses.");
  add(unevenly_unrolled(program, profile),
      "ptxas unrolled a loop whose lanes run different numbers of rounds, so the hardware makes more requests.");
  add(shared_atomics, "the hardware also spends wavefronts on shared atomics, which are counted apart here.");
  if (recording.yielded) reasons.emplace_back("A loop waits on memory, so how often it runs depends on timing.");
  if (recording.stopped) reasons.emplace_back("The run was stopped, so the counts cover only a part of it.");
  if (inputs.options.only_selected_block) reasons.emplace_back("Only the selected block has run.");
  return reasons;
}

}  // namespace

std::uint64_t RunInputs::warps_per_bin() const { return std::bit_ceil((warps() + max_heat_bins - 1) / max_heat_bins); }

std::chrono::duration<double> time_limit(const RunOptions& options) {
  return std::chrono::seconds(6) *
         std::max(1.0, static_cast<double>(options.step_limit) / static_cast<double>(RunOptions().step_limit));
}

Profile make_profile(const RunInputs& inputs, Recording recording, const MemoryReader& read) {
  Profile profile;
  profile.instructions.resize(inputs.plan.sites.size());
  for (std::uint32_t at = 0; at < inputs.plan.sites.size(); ++at)
    if (recording.counters[inputs.plan.block_of[at]].runs != 0 && !inputs.program.kernel.code[at].is_synthetic())
      profile.instructions[at] = counts_of(inputs, recording.counters, at);
  profile.warps = inputs.warps();
  profile.warps_per_bin = inputs.warps_per_bin();
  profile.has_sm_times = recording.has_sm_times;
  profile.findings = make_findings(inputs, recording, read);
  profile.log = make_log(inputs, recording);
  profile.inexact = reasons_for_doubt(inputs, recording, profile);
  profile.complete = !recording.stopped && !inputs.options.only_selected_block;
  profile.analysis_ms = recording.milliseconds;
  profile.bytes_written = std::move(recording.bytes_written);
  profile.heat = std::move(recording.heat);
  profile.output = format_prints(std::move(recording.prints), read);
  if (inputs.program.kernel.uses_device_runtime) profile.launch_queue = read_launch_queue(read);
  if (recording.dropped_prints)
    profile.notes.push_back(fmt::format("Only {} calls of printf are kept.", rules::max_prints));
  if (!inputs.plan.checks_races && !inputs.program.kernel.shared_arrays.empty())
    profile.notes.emplace_back(
        "Races are not checked: this kernel orders its shared accesses with locks, flags or partial barriers.");
  return profile;
}

}  // namespace warpscope
