#include "record/program_findings.hpp"

#include <algorithm>
#include <set>

#include "analysis/names.hpp"
#include "compile/tokens.hpp"
#include "timeline/text.hpp"

namespace warpscope::record {
namespace {

using channel::HostFinding;
using channel::HostMistake;
using Frames = std::map<std::uint64_t, std::vector<HostFrame>>;

/// The innermost frame that the user wrote. nvcc's stub for a launch is called by one that stands at the kernel's line.
const HostFrame* user_frame(const channel::Stack& stack, const Frames& frames) {
  bool follows_stub = false;
  for (const std::uint64_t offset : stack) {
    const auto found = frames.find(offset);
    if (found == frames.end()) break;
    for (const HostFrame& frame : found->second) {
      const bool is_stub = frame.function.find("__device_stub") != std::string::npos;
      if (!std::exchange(follows_stub, is_stub) && !is_stub && frame.file) return &frame;
    }
  }
  return nullptr;
}

}  // namespace

bool drops_result(std::string_view code, std::uint32_t line, std::string_view call) {
  const std::vector<Token> tokens = tokenize(code);
  bool is_dropped = false;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    // The toolkit's C++ functions call others under different names.
    if (tokens[i].line != line || !tokens[i].text.starts_with("cuda") || (tokens[i + 1] != "(" && tokens[i + 1] != "<"))
      continue;
    const Token& before = tokens[i - 1];
    const bool starts_statement = before == ";" || before == "{" || before == "}" || before == ")" ||
                                  before == "else" || before.kind == Token::Kind::directive;
    if (tokens[i] == call) return starts_statement;
    is_dropped |= starts_statement;
  }
  return is_dropped;
}

std::vector<ProgramFinding> findings_in(const std::vector<std::vector<channel::Entry>>& journals,
                                        const Executable& executable,
                                        const std::map<std::uint32_t, std::size_t>& files_by_number, bool ended_well) {
  const Unit& unit = executable.unit();
  std::vector<ProgramFinding> findings;
  std::vector<const HostFinding*> on_host;
  std::set<std::uint64_t> offsets;
  for (const std::vector<channel::Entry>& journal : journals) {
    std::set<std::uint32_t> taken;
    for (const channel::Entry& entry : journal)
      if (const auto* error = std::get_if<channel::ErrorTaken>(&entry)) taken.insert(error->number);
    for (const channel::Entry& entry : journal) {
      if (const auto* found = std::get_if<channel::KernelFinding>(&entry)) {
        const auto file = files_by_number.find(found->source.file);
        const bool is_placed = file != files_by_number.end();
        findings.push_back({found->kind, found->is_error ? Severity::error : Severity::advice,
                            is_placed ? unit.files[file->second].source.path : "", is_placed ? found->source.line : 0,
                            found->message});
      }
      const auto* found = std::get_if<HostFinding>(&entry);
      if (found == nullptr || taken.contains(found->number) || (found->kind == HostMistake::leak && !ended_well))
        continue;
      on_host.push_back(found);
      offsets.insert(found->stack.begin(), std::ranges::find(found->stack, 0));
    }
  }

  const Frames frames = executable.frames_at({offsets.begin(), offsets.end()});
  for (const HostFinding* found : on_host) {
    const HostFrame* frame = user_frame(found->stack, frames);
    if (found->kind == HostMistake::unchecked_error && found->call != "__cudaLaunchKernel" &&
        (frame == nullptr || !drops_result(unit.files[*frame->file].code, frame->line, found->call)))
      continue;
    // A library may keep memory of its own until the end.
    if (found->kind == HostMistake::leak && frame == nullptr) continue;
    const ProgramFinding finding{dashed_name(found->kind),
                                 found->kind == HostMistake::leak ? Severity::advice : Severity::error,
                                 frame != nullptr ? unit.files[*frame->file].source.path : "",
                                 frame != nullptr ? frame->line : 0, found->message};
    const auto is_same = [&](const ProgramFinding& other) {
      return std::tie(other.kind, other.file, other.line) == std::tie(finding.kind, finding.file, finding.line);
    };
    if (std::ranges::none_of(findings, is_same)) findings.push_back(finding);
  }
  for (ProgramFinding& finding : findings) finding.message = timeline::valid_utf8(finding.message);
  std::ranges::stable_sort(findings, {}, [](const ProgramFinding& finding) {
    return std::tie(finding.severity, finding.file, finding.line);
  });
  return findings;
}

}  // namespace warpscope::record
