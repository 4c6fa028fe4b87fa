#include "record/program_findings.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/names.hpp"
#include "compile/tokens.hpp"
#include "timeline/text.hpp"

namespace warpscope::record {
namespace {

using channel::HostFinding;
using channel::HostMistake;
using Journals = std::vector<std::vector<channel::Entry>>;

template <typename T>
auto entries_of(const std::vector<channel::Entry>& journal) {
  return journal | std::views::filter([](const channel::Entry& entry) { return std::holds_alternative<T>(entry); }) |
         std::views::transform([](const channel::Entry& entry) -> const T& { return std::get<T>(entry); });
}

/// Turns the stacks in journals into the user's lines.
class Lines {
 public:
  Lines(const Journals& journals, const Executable& executable) {
    std::set<std::uint64_t> offsets;
    const auto add = [&](const channel::Stack& stack) { offsets.insert(stack.begin(), std::ranges::find(stack, 0)); };
    for (const auto& journal : journals) {
      for (const HostFinding& finding : entries_of<HostFinding>(journal)) add(finding.stack);
      for (const channel::Leak& leak : entries_of<channel::Leak>(journal)) add(leak.stack);
    }
    frames_ = executable.frames_at({offsets.begin(), offsets.end()});
  }

  /// The innermost frame that the user wrote. A launch's stub is called by a function that stands at the kernel's line.
  const HostFrame* at(const channel::Stack& stack) const {
    bool follows_stub = false;
    for (const std::uint64_t offset : stack) {
      const auto found = frames_.find(offset);
      if (found == frames_.end()) break;
      for (const HostFrame& frame : found->second)
        if (!std::exchange(follows_stub, frame.is_stub) && frame.file) return &frame;
    }
    return nullptr;
  }

 private:
  std::map<std::uint64_t, std::vector<HostFrame>> frames_;
};

std::vector<ProgramFinding> leaks_in(const Journals& journals, const Lines& lines, const Unit& unit) {
  std::map<std::pair<std::size_t, std::uint32_t>, channel::Leak> by_line;
  for (const auto& journal : journals) {
    for (const channel::Leak& leak : entries_of<channel::Leak>(journal)) {
      // Without a line of the user's, it is a library's to keep.
      if (const HostFrame* frame = lines.at(leak.stack)) {
        channel::Leak& sum = by_line[{*frame->file, frame->line}];
        sum = {leak.stack, sum.count + leak.count, sum.bytes + leak.bytes, leak.is_pinned};
      }
    }
  }
  std::vector<ProgramFinding> findings;
  findings.reserve(by_line.size());
  for (const auto& [place, leak] : by_line)
    findings.push_back({dashed_name(HostMistake::leak), Severity::advice, unit.files[place.first].source.path,
                        place.second,
                        fmt::format("The {} bytes{} made here are never freed with {}.", leak.bytes,
                                    leak.count > 1 ? fmt::format(" in {} allocations", leak.count) : "",
                                    leak.is_pinned ? "cudaFreeHost" : "cudaFree")});
  return findings;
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

std::vector<ProgramFinding> findings_in(const Journals& journals, const Executable& executable,
                                        const std::map<std::uint32_t, std::size_t>& files_by_number, bool ended_well) {
  const Unit& unit = executable.unit();
  const Lines lines(journals, executable);
  std::vector<ProgramFinding> findings = ended_well ? leaks_in(journals, lines, unit) : std::vector<ProgramFinding>();
  std::set<std::tuple<std::string, std::optional<std::size_t>, std::uint32_t>> seen;
  const auto add = [&](const std::string& kind, bool is_error, std::optional<std::size_t> file, std::uint32_t line,
                       const std::string& message) {
    if (seen.emplace(kind, file, line).second)
      findings.push_back({timeline::valid_utf8(kind), is_error ? Severity::error : Severity::advice,
                          file ? unit.files[*file].source.path : "", file ? line : 0, timeline::valid_utf8(message)});
  };

  for (const auto& journal : journals) {
    for (const auto& [kind, is_error, source, kernel, message] : entries_of<channel::KernelFinding>(journal)) {
      const auto file = files_by_number.find(source.file);
      add(kind, is_error, file != files_by_number.end() ? std::optional(file->second) : std::nullopt, source.line,
          message);
    }
    std::set<std::uint32_t> taken;
    for (const channel::ErrorTaken& error : entries_of<channel::ErrorTaken>(journal)) taken.insert(error.number);
    for (const auto& [kind, stack, message, call, number] : entries_of<HostFinding>(journal)) {
      const HostFrame* found = lines.at(stack);
      const HostFrame frame = found != nullptr ? *found : HostFrame();
      const auto is_unchecked = [&] {
        return !taken.contains(number) && frame.file &&
               (call == "__cudaLaunchKernel" || drops_result(unit.files[*frame.file].code, frame.line, call));
      };
      if (kind != HostMistake::unchecked_error || is_unchecked())
        add(dashed_name(kind), true, frame.file, frame.line, message);
    }
  }
  std::ranges::stable_sort(findings, {}, [](const ProgramFinding& finding) {
    return std::tie(finding.severity, finding.file, finding.line);
  });
  return findings;
}

}  // namespace warpscope::record
