#include "analysis/line_counts.hpp"

#include <fmt/format.h>

#include "analysis/names.hpp"
#include "base/text.hpp"

namespace warpscope {

std::map<ptx::Location, Counts> counts_by_line(const Program& program, const Profile& profile) {
  std::map<ptx::Location, Counts> lines;
  for (std::size_t i = 0; i < profile.instructions.size(); ++i)
    if (profile.instructions[i] != Counts{}) lines[program.kernel.code[i].source] += profile.instructions[i];
  return lines;
}

std::map<ptx::Location, std::uint64_t> warps_by_line(const Program& program, const Profile& profile) {
  std::map<ptx::Location, std::uint64_t> lines;
  for (std::size_t i = 0; i < profile.instructions.size(); ++i) {
    if (profile.instructions[i] == Counts{}) continue;
    std::uint64_t& warps = lines[program.kernel.code[i].source];
    warps = std::max(warps, profile.instructions[i].instructions);
  }
  return lines;
}

std::string file_of(const Program& program, ptx::Location line) {
  const auto source = program.sources.find(line.file);
  return source != program.sources.end() ? source->second.path.string() : "";
}

std::string line_counts_csv(const Program& program, const Profile& profile) {
  std::string csv = "file,line,warps";
  for (const auto& [name, member] : count_names) csv += fmt::format(",{}", name);
  const auto warps = warps_by_line(program, profile);
  for (const auto& [line, counts] : counts_by_line(program, profile)) {
    csv += fmt::format("\n{},{},{}", csv_text(file_of(program, line)), line.line, warps.at(line));
    for (const auto& [name, member] : count_names) csv += fmt::format(",{}", counts.*member);
  }
  return csv + '\n';
}

}  // namespace warpscope
