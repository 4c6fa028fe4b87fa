#include "analysis/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/launch_tree.hpp"
#include "analysis/occupancy.hpp"

namespace warpscope {
namespace {

constexpr double sector_bytes = 32;
/// Above this share of moved bytes being used, an access is merely misaligned or ragged.
constexpr double coalesced_share = 0.6;
/// Below this share of divergent executions, a branch only guards the edge of the data.
constexpr double divergent_share = 0.1;
constexpr double low_occupancy_percent = 50;

double ratio(std::uint64_t a, std::uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

/// The instructions of one line that waste something.
struct Waste {
  ptx::Location line;
  Counts counts;
  std::uint64_t amount = 0;
  std::uint32_t worst = 0;
};

class Advisor {
 public:
  Advisor(const Program& program, const Launch& launch, const Profile& profile)
      : program_(program), launch_(launch), profile_(profile), totals_(profile.totals()) {}

  void bank_conflicts() {
    const auto extra = [](const Counts& c) { return c.shared_wavefronts - c.shared_ideal_wavefronts; };
    for (const Waste& waste : by_line(extra)) {
      const Counts& worst = profile_.instructions[waste.worst];
      const std::uint64_t requests =
          std::max<std::uint64_t>(worst.shared_load_requests + worst.shared_store_requests, 1);
      add(FindingKind::bank_conflict, waste,
          fmt::format("Lanes collide in shared memory's banks, so this {} takes {:.3g} passes instead of {:.3g}. Pad "
                      "each row of the array, or let neighbouring lanes use neighbouring words: that saves {} of the "
                      "kernel's {} passes.",
                      worst.shared_store_requests > 0 ? "store" : "load", ratio(worst.shared_wavefronts, requests),
                      ratio(worst.shared_ideal_wavefronts, requests), waste.amount, totals_.shared_wavefronts));
    }
  }

  void uncoalesced() {
    const auto sectors = [](const Counts& c) { return c.global_load_sectors + c.global_store_sectors; };
    const auto requests = [](const Counts& c) { return c.global_load_requests + c.global_store_requests; };
    const auto ideal = [&](const Counts& c) { return std::max((c.global_lane_bytes + 31) / 32, requests(c)); };
    const auto extra = [&](const Counts& c) {
      return sectors(c) > 0 && ratio(ideal(c), sectors(c)) < coalesced_share ? sectors(c) - ideal(c) : 0;
    };
    for (const Waste& waste : by_line(extra)) {
      // A launch stores its arguments wherever the device runtime says.
      if (profile_.tree && std::ranges::count(profile_.tree->launches, waste.line, &TreeLaunch::source) > 0) continue;
      const Counts& worst = profile_.instructions[waste.worst];
      add(FindingKind::uncoalesced, waste,
          fmt::format("This {} touches {:.3g} sectors a request where {:.3g} would do, and uses {:.0f}% of the bytes "
                      "that it moves. Let neighbouring threads in x use neighbouring elements: that saves {} of the "
                      "kernel's {} sectors.",
                      worst.global_store_requests > 0 ? "store" : "load", ratio(sectors(worst), requests(worst)),
                      ratio(ideal(worst), requests(worst)),
                      100 * ratio(worst.global_lane_bytes, sectors(worst)) / sector_bytes, waste.amount,
                      sectors(totals_)));
    }
  }

  void divergence() {
    // One split in each block is the edge of something, as in `if (threadIdx.x == 0)`, unless a block is one warp.
    const std::uint64_t edges = launch_.warps_per_block() > 1 ? profile_.warps / launch_.warps_per_block() : 0;
    const auto splits = [&](const Counts& c) {
      const bool often = c.divergent_branches > edges && ratio(c.divergent_branches, c.branches) >= divergent_share;
      return often ? c.divergent_branches : 0;
    };
    const double busy = ratio(totals_.lane_instructions, totals_.instructions) / warp_size;
    for (const Waste& waste : by_line(splits))
      add(FindingKind::divergence, waste,
          fmt::format("Lanes disagree at this branch {} times out of {}, and the warp then runs both ways with some "
                      "lanes idle. Arrange the work so that the 32 threads of a warp choose alike: that saves up to "
                      "the {:.0f}% of the kernel's lane slots that are idle.",
                      waste.counts.divergent_branches, waste.counts.branches, 100 * (1 - busy)));
  }

  void partial_warp(ptx::Location line) {
    const std::uint64_t threads = launch_.block.count();
    const std::uint64_t lanes = std::uint64_t{launch_.warps_per_block()} * warp_size;
    if (threads == lanes) return;
    add(FindingKind::partial_warp, line,
        fmt::format("A block of {} leaves {} lanes of its last warp empty. Use a multiple of 32 threads, such as {}: "
                    "that saves {:.0f}% of all lane slots.",
                    threads, lanes - threads, lanes, 100 * ratio(lanes - threads, lanes)));
  }

  void low_occupancy(const DeviceLimits& device, ptx::Location line) {
    const BlockNeeds needs{static_cast<std::uint32_t>(launch_.block.count()), program_.machine.registers,
                           program_.kernel.static_shared_bytes + launch_.dynamic_shared_bytes};
    const Occupancy now = occupancy(device, needs);
    if (now.percent > low_occupancy_percent || now.blocks_per_sm == 0) return;

    // The nearest value of one need that gives more warps.
    const auto search = [&](std::uint32_t BlockNeeds::* need, int step, std::uint32_t most, std::string_view cause,
                            std::string_view unit) {
      BlockNeeds trial = needs;
      const auto size = static_cast<std::uint32_t>(std::abs(step));
      for (trial.*need = (trial.*need + size - 1) / size * size; trial.*need <= most; trial.*need += step) {
        const double percent = occupancy(device, trial).percent;
        if (percent <= now.percent) continue;
        add(FindingKind::low_occupancy, line,
            fmt::format("Occupancy is {:.3g}%: {} allows {} on an SM, which leaves few warps to hide latency. With {} "
                        "{} it would be {:.3g}%.",
                        now.percent, cause,
                        now.blocks_per_sm == 1 ? "one block" : fmt::format("{} blocks", now.blocks_per_sm), trial.*need,
                        unit, percent));
        return;
      }
    };
    if (now.limiter == Limiter::registers)
      search(&BlockNeeds::registers, -8, 256, fmt::format("using {} registers a thread", needs.registers),
             "registers (see __launch_bounds__)");
    else if (now.limiter == Limiter::shared_memory)
      search(&BlockNeeds::shared_bytes, -128, device.shared_bytes_per_sm,
             fmt::format("using {} bytes of shared memory a block", needs.shared_bytes), "bytes");
    else
      search(&BlockNeeds::threads, warp_size, device.max_threads_per_block, "the hardware", "threads a block");
  }

  std::vector<Finding> take() { return std::move(findings_); }

 private:
  std::vector<Waste> by_line(const std::function<std::uint64_t(const Counts&)>& amount_of) const {
    std::map<ptx::Location, Waste> lines;
    for (std::uint32_t i = 0; i < profile_.instructions.size(); ++i) {
      const std::uint64_t amount = amount_of(profile_.instructions[i]);
      if (amount == 0) continue;
      const ptx::Location line = program_.kernel.code[i].source;
      Waste& waste = lines.try_emplace(line, Waste{.line = line, .worst = i}).first->second;
      if (amount > amount_of(profile_.instructions[waste.worst])) waste.worst = i;
      waste.amount += amount;
      waste.counts += profile_.instructions[i];
    }
    std::vector<Waste> wastes;
    wastes.reserve(lines.size());
    for (const auto& [line, waste] : lines) wastes.push_back(waste);
    std::ranges::stable_sort(wastes, std::greater(), &Waste::amount);
    return wastes;
  }

  void add(FindingKind kind, ptx::Location line, std::string message) {
    findings_.push_back({.kind = kind,
                         .severity = Severity::advice,
                         .source = line,
                         .block = profile_.log.block,
                         .message = std::move(message)});
  }

  void add(FindingKind kind, const Waste& waste, std::string message) {
    add(kind, waste.line, std::move(message));
    findings_.back().instruction = waste.worst;
    const auto step = std::ranges::find(profile_.log.steps, waste.worst, &Step::instruction);
    if (step != profile_.log.steps.end()) findings_.back().thread = step->warp * warp_size;
  }

  const Program& program_;
  const Launch& launch_;
  const Profile& profile_;
  Counts totals_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> advise(const Program& program, const Launch& launch, const Profile& profile,
                            const DeviceLimits& device, ptx::Location kernel_line) {
  Advisor advisor(program, launch, profile);
  advisor.bank_conflicts();
  advisor.uncoalesced();
  advisor.divergence();
  advisor.partial_warp(kernel_line);
  advisor.low_occupancy(device, kernel_line);
  return advisor.take();
}

}  // namespace warpscope
