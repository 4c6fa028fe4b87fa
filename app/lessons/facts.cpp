#include "lessons/facts.hpp"

#include <algorithm>
#include <cassert>
#include <magic_enum/magic_enum.hpp>

#include "analysis/launch_tree.hpp"

namespace warpscope::lessons {
namespace {

double ratio(std::uint64_t a, std::uint64_t b) { return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b); }

template <std::uint64_t Counts::*... Fields>
double sum(const Counts& counts) {
  return static_cast<double>((... + (counts.*Fields)));
}

}  // namespace

const std::vector<Measure>& measures() {
  using C = Counts;
  constexpr auto higher = Measure::Better::higher;
  static const std::vector<Measure> all{
      {"instructions", "warp instructions", sum<&C::instructions>},
      {"lane_efficiency", "lane efficiency, %",
       [](const C& c) { return 100 * ratio(c.lane_instructions, c.instructions * warp_size); }, higher},
      {"branches", "branches", sum<&C::branches>},
      {"divergent_branches", "divergent branches", sum<&C::divergent_branches>},
      {"shared_load_requests", "shared loads", sum<&C::shared_load_requests>},
      {"shared_store_requests", "shared stores", sum<&C::shared_store_requests>},
      {"shared_wavefronts", "shared passes", sum<&C::shared_wavefronts>},
      {"shared_ideal_wavefronts", "ideal shared passes", sum<&C::shared_ideal_wavefronts>},
      {"extra_passes", "passes lost to conflicts",
       [](const C& c) { return static_cast<double>(c.shared_wavefronts - c.shared_ideal_wavefronts); }},
      {"passes_per_request", "passes per request",
       [](const C& c) { return ratio(c.shared_wavefronts, c.shared_load_requests + c.shared_store_requests); }},
      {"global_load_requests", "global loads", sum<&C::global_load_requests>},
      {"global_load_sectors", "sectors loaded", sum<&C::global_load_sectors>},
      {"global_store_requests", "global stores", sum<&C::global_store_requests>},
      {"global_store_sectors", "sectors stored", sum<&C::global_store_sectors>},
      {"sectors", "sectors moved", sum<&C::global_load_sectors, &C::global_store_sectors>},
      {"sectors_per_request", "sectors per request",
       [](const C& c) {
         return ratio(c.global_load_sectors + c.global_store_sectors, c.global_load_requests + c.global_store_requests);
       }},
      // Lanes that share an address ask for more bytes than are moved.
      {"bytes_used", "lanes' bytes, % of moved",
       [](const C& c) {
         return std::min(100.0,
                         100 * ratio(c.global_lane_bytes, 32 * (c.global_load_sectors + c.global_store_sectors)));
       },
       higher},
      {"atomic_requests", "atomic requests", sum<&C::atomic_requests>},
      {"atomic_passes", "atomic turns", sum<&C::atomic_passes>},
      {"local_requests", "local memory requests", sum<&C::local_requests>},
      {"constant_requests", "constant reads", sum<&C::constant_requests>},
      {"constant_passes", "constant passes", sum<&C::constant_passes>},
  };
  return all;
}

const Measure& measure(std::string_view name) {
  const auto found = std::ranges::find(measures(), name, &Measure::name);
  assert(found != measures().end());
  return *found;
}

Facts facts_of(const Analysis& analysis) {
  const Launch& launch = analysis.launch;
  const std::uint64_t resident = std::uint64_t{analysis.occupancy.blocks_per_sm} * analysis.device.sm_count;
  Facts facts{{"threads", static_cast<double>(launch.grid.count()) * static_cast<double>(launch.block.count())},
              {"threads_per_block", launch.block.count()},
              {"blocks", launch.grid.count()},
              {"warps", launch.grid.count() * launch.warps_per_block()},
              {"occupancy", analysis.occupancy.percent},
              {"registers", analysis.program->machine.registers},
              {"blocks_per_sm", analysis.occupancy.blocks_per_sm},
              {"sm_count", analysis.device.sm_count},
              {"max_threads_per_block", analysis.device.max_threads_per_block},
              {"max_threads_per_sm", analysis.device.max_threads_per_sm},
              {"max_blocks_per_sm", analysis.device.max_blocks_per_sm},
              {"shared_bytes_per_sm", analysis.device.shared_bytes_per_sm},
              {"shared_bytes", analysis.program->kernel.static_shared_bytes + launch.dynamic_shared_bytes},
              {"printed_lines", std::ranges::count(analysis.profile.output, '\n')},
              {"waves", ratio(launch.grid.count(), resident)},
              {"on_gpu", analysis.ran_on_gpu},
              {"errors", std::ranges::count(analysis.profile.findings, Severity::error, &Finding::severity)}};
  for (const auto& [name, size] : {std::pair{"grid", launch.grid}, {"block", launch.block}}) {
    facts[std::string(name) + ".x"] = size.x;
    facts[std::string(name) + ".y"] = size.y;
    facts[std::string(name) + ".z"] = size.z;
  }
  for (const auto& [kind, name] : magic_enum::enum_entries<FindingKind>()) {
    facts[std::string(name)] = static_cast<double>(std::ranges::count(analysis.profile.findings, kind, &Finding::kind));
  }
  const LaunchTree* tree = analysis.profile.tree.get();
  facts["child_launches"] = tree != nullptr ? static_cast<double>(tree->count - 1) : 0;
  facts["launch_depth"] = tree != nullptr ? tree->depth : 0;
  const Counts totals = analysis.profile.totals();
  for (const Measure& each : measures()) facts[std::string(each.name)] = each.of(totals);
  return facts;
}

}  // namespace warpscope::lessons
