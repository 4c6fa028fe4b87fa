#include "compile/fates.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "compile/address_forms.hpp"
#include "compile/machine_lines.hpp"
#include "ptx/flow.hpp"

namespace warpscope {
namespace {

using ptx::Access;
using ptx::Instruction;
using ptx::Opcode;
using ptx::Space;
using Kind = Fate::Kind;

constexpr std::int64_t widest_bytes = 16;

/// A plain load or store of the PTX.
struct Site {
  std::uint32_t at = 0;
  Access access;
  LinearForm address;
  /// Sites with the same number have no branch or join between them.
  std::uint32_t stretch = 0;
  std::uint32_t loop_depth = 0;
  bool is_loop_invariant = false;
  /// The bytes of a load whose values are read.
  std::int64_t used_begin = 0;
  std::int64_t used_end = 0;

  bool is_load() const { return access.kind == Access::Kind::load; }
  std::int64_t distance_from(const Site& other) const {
    const std::uint64_t difference = address.constant - other.address.constant;
    return access.space == Space::shared ? static_cast<std::int32_t>(difference)
                                         : static_cast<std::int64_t>(difference);
  }
};

/// Sites of one space whose addresses are a fixed distance apart, in the order of the code.
using Family = std::vector<Site>;

void find_used_bytes(const Instruction& instruction, const AddressForms& forms, Site& site) {
  const auto results = ptx::results_of(instruction);
  site.used_end = results.empty() ? site.access.bytes : 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].kind != ptx::Operand::Kind::reg || !forms.is_read(results[i].id)) continue;
    const auto part = static_cast<std::int64_t>(site.access.bytes / results.size());
    if (site.used_end == 0) site.used_begin = part * static_cast<std::int64_t>(i);
    site.used_end = part * static_cast<std::int64_t>(i + 1);
  }
}

std::vector<Family> find_families(const ptx::File& file, const ptx::Kernel& kernel) {
  // Lowering also makes loads and stores out of cp.async and wmma; those have no counterpart to look for.
  std::set<std::uint32_t> plain_lines;
  for (const ptx::Function& function : file.functions)
    for (const Instruction& instruction : function.code)
      if (instruction.opcode == Opcode::ld || instruction.opcode == Opcode::ldu || instruction.opcode == Opcode::st)
        plain_lines.insert(instruction.ptx_line);

  std::set<std::uint32_t> stretch_starts;
  std::map<std::uint32_t, std::uint32_t> loop_ends;
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    if (kernel.code[at].opcode != Opcode::bra) continue;
    const std::uint32_t target = kernel.code[at].operands[0].id;
    if (target != at + 1) stretch_starts.insert({target, at + 1});
    if (target <= at) loop_ends[target] = at + 1;
  }

  const AddressForms forms(kernel);
  std::map<std::pair<Space, decltype(LinearForm::terms)>, Family> families;
  std::vector<ptx::BasicBlock> loops;
  for (std::uint32_t at = 0, stretch = 0; at < kernel.code.size(); ++at) {
    stretch += stretch_starts.contains(at);
    while (!loops.empty() && loops.back().end <= at) loops.pop_back();
    if (loop_ends.contains(at)) loops.push_back({at, loop_ends[at]});
    const Instruction& instruction = kernel.code[at];
    if (!instruction.access || !plain_lines.contains(instruction.ptx_line)) continue;
    const Access& access = *instruction.access;
    if (access.space != Space::global && access.space != Space::shared && access.space != Space::generic) continue;
    Site site{at, access, forms.address_of(instruction), stretch, static_cast<std::uint32_t>(loops.size())};
    site.is_loop_invariant =
        !loops.empty() && !forms.changes_within(site.address, loops.back().begin, loops.back().end);
    find_used_bytes(instruction, forms, site);
    families[{access.space, site.address.terms}].push_back(std::move(site));
  }
  std::vector<Family> result;
  result.reserve(families.size());
  for (auto& [key, family] : families) result.push_back(std::move(family));
  return result;
}

/// The sites near enough to number `i` in the code to be worth comparing with it; this keeps the work linear.
std::span<const Site> neighbours(const Family& family, std::size_t i) {
  constexpr std::size_t reach = 512;
  const std::size_t first = i - std::min(i, reach);
  return std::span(family).subspan(first, std::min(family.size(), i + reach) - first);
}

class Mapper {
 public:
  Mapper(const ptx::Kernel& kernel, const std::vector<MachineInstruction>& listing)
      : kernel_(kernel), lines_(machine_lines(listing)), fates_(kernel.code.size()) {}

  void map_branches() {
    for (std::uint32_t at = 0; at < kernel_.code.size(); ++at) {
      const Instruction& branch = kernel_.code[at];
      if (!ptx::is_conditional_branch(branch)) continue;
      // The jump may be credited to the branch, to a jump or return just after it, or to the end of its first arm.
      const std::uint32_t target = branch.operands[0].id;
      const auto jumps = [&](std::uint32_t i) {
        return (i == at || !ptx::is_conditional_branch(kernel_.code[i])) && line_of(i).has_conditional_jump;
      };
      if (jumps(at) || jumps(at + 1) || jumps(target) || (target > at && jumps(target - 1))) continue;
      const auto left_code = [&](std::uint32_t i) { return lines_.contains(kernel_.code[i].ptx_line); };
      const bool has_arms = target > at && (kernel_.code[at + 1].opcode == Opcode::bra ||
                                            std::ranges::any_of(std::views::iota(at + 1, target), left_code));
      fates_[at].kind = has_arms ? Kind::predicated : Kind::removed;
    }
  }

  void map_accesses(const Family& family) {
    for (std::size_t i = 0; i < family.size(); ++i)
      if (!machine_accesses(family[i]).empty()) map_present(family[i], neighbours(family, i));
    for (std::size_t i = 0; i < family.size(); ++i)
      if (is_unexplained(family[i])) map_missing(family[i], neighbours(family, i));
    for (const Site& site : family) fates_[site.at].copied = machine_accesses(site).size() > 1;
  }

  std::vector<Fate> take() { return std::move(fates_); }

 private:
  const MachineLine& line_of(std::uint32_t at) const {
    static const MachineLine none;
    const auto line = lines_.find(kernel_.code[at].ptx_line);
    return line != lines_.end() ? line->second : none;
  }

  std::vector<MachineAccess> machine_accesses(const Site& site) const {
    std::vector<MachineAccess> found = line_of(site.at).accesses;
    std::erase_if(found, [&](const MachineAccess& machine) {
      const bool is_spill = machine.space == Space::local && site.access.space != Space::generic;
      return machine.kind != site.access.kind || is_spill;
    });
    return found;
  }

  bool is_unexplained(const Site& site) const {
    return fates_[site.at].kind == Kind::kept && machine_accesses(site).empty();
  }

  /// The branch just before it is gone, and yet it has no predicate: it runs for lanes that the PTX would skip.
  bool is_speculated(const Site& site, const MachineAccess& machine) const {
    if (!site.is_load() || machine.is_predicated) return false;
    const auto block = std::ranges::upper_bound(kernel_.blocks, site.at, {}, &ptx::BasicBlock::end);
    return block->begin > 0 && fates_[block->begin - 1].kind == Kind::predicated;
  }

  void map_present(const Site& site, std::span<const Site> others) {
    const std::vector<MachineAccess> machine = machine_accesses(site);
    const std::int64_t bytes = machine[0].bytes;
    Fate& fate = fates_[site.at];
    const bool has_one_width = std::ranges::all_of(machine, [&](const MachineAccess& m) { return m.bytes == bytes; });
    const bool is_hoisted = site.is_loop_invariant && machine.size() == 1 && machine[0].loop_depth < site.loop_depth;
    fate.uncertain = !has_one_width || is_hoisted || is_speculated(site, machine[0]);
    if (!has_one_width || bytes == site.access.bytes) return;
    if (bytes > site.access.bytes) return widen(site, bytes, others);

    // Narrowed to the part that is used, or else split.
    const std::int64_t offset = site.used_begin / bytes * bytes;
    if (site.used_end > offset + bytes)
      fate.uncertain = true;
    else
      fate = {Kind::widened, static_cast<std::uint8_t>(bytes), static_cast<std::int8_t>(offset), fate.uncertain};
  }

  /// A load can also fetch early what a later, conditional one would.
  bool can_absorb(const Site& site, const Site& other) const {
    if (other.access.kind != site.access.kind) return false;
    return other.stretch == site.stretch ||
           (site.is_load() && site.at < other.at && is_unexplained(other) && dominates(site.at, other.at));
  }

  /// Chooses the window around the site that takes in the most accesses that have no machine instruction and none
  /// that has its own. Alignment then decides, as far as the address's constant shows it.
  void widen(const Site& site, std::int64_t bytes, std::span<const Site> others) {
    std::vector<const Site*> best;
    std::tuple<bool, std::size_t, bool> best_score;
    std::int64_t best_offset = 0;
    for (std::int64_t offset = 0; offset > -bytes; offset -= site.access.bytes) {
      std::map<std::int64_t, const Site*> nearest;
      bool is_alone = true;
      for (const Site& other : others) {
        const std::int64_t distance = other.distance_from(site);
        if (distance == 0 || distance < offset || distance + other.access.bytes > offset + bytes ||
            !can_absorb(site, other))
          continue;
        const auto gap = [&](const Site* s) { return std::abs(std::int64_t{s->at} - site.at); };
        const Site*& slot = nearest[distance];
        if (slot == nullptr ||
            std::pair(!is_unexplained(other), gap(&other)) < std::pair(!is_unexplained(*slot), gap(slot)))
          slot = &other;
      }
      std::vector<const Site*> parts;
      for (const auto& [distance, other] : nearest) {
        is_alone &= is_unexplained(*other);
        if (is_unexplained(*other)) parts.push_back(other);
      }
      const std::tuple score(is_alone && !parts.empty(), parts.size(), (site.address.constant + offset) % bytes == 0);
      if (offset != 0 && score <= best_score) continue;
      best = std::move(parts);
      best_score = score;
      best_offset = offset;
    }
    // With no partner here, it was merged across turns of a loop that ptxas unrolled.
    Fate& fate = fates_[site.at];
    fate.uncertain |= best.empty();
    if (best.empty()) return;
    fate = {Kind::widened, static_cast<std::uint8_t>(bytes), static_cast<std::int8_t>(best_offset), fate.uncertain};
    for (const Site* part : best) fates_[part->at].kind = Kind::merged;
  }

  /// A load is surely gone if nothing reads it or its value was already at hand, and a store if it is overwritten.
  void map_missing(const Site& site, std::span<const Site> others) {
    const auto makes_redundant = [&](const Site& other) {
      const Fate& fate = fates_[other.at];
      const bool is_wide = fate.kind == Kind::widened;
      const std::int64_t begin = site.distance_from(other) - (is_wide ? fate.offset : 0);
      if (begin < 0 || begin + site.access.bytes > (is_wide ? fate.bytes : other.access.bytes)) return false;
      if (site.is_load()) return other.at < site.at && (other.stretch == site.stretch || dominates(other.at, site.at));
      return other.at > site.at && !other.is_load() && other.stretch == site.stretch;
    };
    if (site.used_end == 0 || std::ranges::any_of(others, makes_redundant))
      fates_[site.at].kind = Kind::removed;
    else
      fates_[site.at].uncertain = true;
  }

  /// No jump from before `first` lands after it and by `second`.
  bool dominates(std::uint32_t first, std::uint32_t second) const {
    return std::ranges::none_of(kernel_.blocks, [&](const ptx::BasicBlock& block) {
      const Instruction& last = kernel_.code[block.end - 1];
      return block.end <= first && last.opcode == Opcode::bra && last.operands[0].id > first &&
             last.operands[0].id <= second;
    });
  }

  const ptx::Kernel& kernel_;
  std::map<std::uint32_t, MachineLine> lines_;
  std::vector<Fate> fates_;
};

}  // namespace

bool counts_need_listing(const ptx::File& file, const ptx::Kernel& kernel) {
  for (const Family& family : find_families(file, kernel)) {
    for (std::size_t i = 0; i < family.size(); ++i) {
      const Site& site = family[i];
      if (site.access.space != Space::global || site.loop_depth > 0 ||
          site.used_end - site.used_begin < site.access.bytes)
        return true;
      for (const Site& other : neighbours(family, i))
        if (other.at > site.at && std::abs(other.distance_from(site)) < widest_bytes &&
            (other.is_load() || !site.is_load()))
          return true;
    }
  }
  return false;
}

std::vector<Fate> map_fates(const ptx::File& file, const ptx::Kernel& kernel,
                            const std::vector<MachineInstruction>& listing) {
  Mapper mapper(kernel, listing);
  mapper.map_branches();
  for (const Family& family : find_families(file, kernel)) mapper.map_accesses(family);
  return mapper.take();
}

}  // namespace warpscope
