#include "compile/machine_lines.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace warpscope {
namespace {

using ptx::Space;

/// "@!P0 LDG.E.64 R2, [R4]" in parts.
struct Parts {
  bool is_predicated = false;
  std::vector<std::string_view> words;
  std::string_view operands;
};

Parts take_apart(std::string_view text) {
  const bool is_predicated = text.starts_with('@');
  if (is_predicated) text = trim(text.substr(text.find(' ') + 1));
  const std::size_t end = std::min(text.find(' '), text.size());
  return {is_predicated, split(text.substr(0, end), '.'), trim(text.substr(end))};
}

std::optional<MachineAccess> access_of(const Parts& parts) {
  static constexpr std::array<std::pair<std::string_view, Space>, 4> spaces{
      {{"", Space::generic}, {"G", Space::global}, {"S", Space::shared}, {"L", Space::local}}};
  static constexpr std::array<std::pair<std::string_view, std::uint32_t>, 7> widths{
      {{"U8", 1}, {"S8", 1}, {"U16", 2}, {"S16", 2}, {"64", 8}, {"128", 16}, {"256", 32}}};
  const std::string_view opcode = parts.words[0];
  if (!opcode.starts_with("LD") && !opcode.starts_with("ST")) return std::nullopt;
  const auto* space = std::ranges::find(spaces, opcode.substr(2), &std::pair<std::string_view, Space>::first);
  if (space == spaces.end()) return std::nullopt;
  MachineAccess access{.kind = opcode[0] == 'L' ? ptx::Access::Kind::load : ptx::Access::Kind::store,
                       .space = space->second,
                       .is_predicated = parts.is_predicated};
  for (const auto& [word, bytes] : widths)
    if (std::ranges::count(parts.words, word) > 0) access.bytes = bytes;
  return access;
}

/// For each entry, how many loops hold it. A loop runs from a label to the last jump back to it.
std::vector<std::uint32_t> loop_depths(const std::vector<MachineInstruction>& listing) {
  std::map<std::string_view, std::size_t> labels;
  std::map<std::size_t, std::size_t> loops;
  for (std::size_t i = 0; i < listing.size(); ++i) {
    const std::string_view text = listing[i].text;
    if (text.ends_with(':')) labels[text.substr(0, text.size() - 1)] = i;
    const std::size_t target = text.find("`(");
    if (target == std::string_view::npos || take_apart(text).words[0] != "BRA") continue;
    const auto label = labels.find(text.substr(target + 2, text.find(')', target) - target - 2));
    if (label != labels.end()) loops[label->second] = i;
  }
  std::vector<std::uint32_t> depths(listing.size());
  for (const auto& [first, last] : loops)
    for (std::size_t i = first; i <= last; ++i) ++depths[i];
  return depths;
}

}  // namespace

std::map<std::uint32_t, MachineLine> machine_lines(const std::vector<MachineInstruction>& listing) {
  const std::vector<std::uint32_t> depths = loop_depths(listing);
  std::map<std::uint32_t, MachineLine> lines;
  for (std::size_t i = 0; i < listing.size(); ++i) {
    const Parts parts = take_apart(listing[i].text);
    if (listing[i].ptx_line == 0 || parts.words.empty()) continue;
    MachineLine& line = lines[listing[i].ptx_line];
    if (auto access = access_of(parts)) {
      access->loop_depth = depths[i];
      line.accesses.push_back(*access);
    }
    const bool jumps = std::ranges::count(std::array<std::string_view, 6>{"BRA", "EXIT", "RET", "CALL", "BREAK", "BRX"},
                                          parts.words[0]) > 0;
    const bool has_condition = parts.is_predicated || (parts.words[0] == "BRA" && !parts.operands.starts_with('`'));
    line.has_conditional_jump |= jumps && has_condition;
  }
  return lines;
}

}  // namespace warpscope
