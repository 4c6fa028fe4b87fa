#include "ui/panels/listing.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

std::string single_spaced(std::string_view line) {
  std::string words;
  for (const char letter : trim(line)) {
    if ((letter != ' ' && letter != '\t') || !words.ends_with(' ')) words += letter == '\t' ? ' ' : letter;
  }
  return words;
}

}  // namespace

void Listing::rebuild(const Program& program, Kind kind) {
  rows_.clear();
  followed_.reset();
  std::map<std::uint32_t, std::size_t> by_ptx_line;
  for (std::size_t i = 0; i < program.kernel.code.size(); ++i) by_ptx_line.emplace(program.kernel.code[i].ptx_line, i);
  by_ptx_line.erase(0);
  if (kind == Kind::machine_code) {
    for (const MachineInstruction& instruction : program.machine.listing) {
      const auto made_from = by_ptx_line.find(instruction.ptx_line);
      rows_.push_back(
          {single_spaced(instruction.text), instruction.ptx_line,
           made_from != by_ptx_line.end() ? program.kernel.code[made_from->second].source : ptx::Location()});
    }
    return;
  }
  const std::vector<std::string_view> lines = split(*program.ptx_text, '\n');
  std::uint32_t previous = 0;
  for (const auto& [number, index] : by_ptx_line) {
    if (number > lines.size()) break;
    for (std::uint32_t between = previous + 1; previous > 0 && number - previous < 16 && between < number; ++between) {
      if (trim(lines[between - 1]).ends_with(':')) rows_.push_back({std::string(trim(lines[between - 1]))});
    }
    const Fate::Kind fate = program.machine.fate_of(index).kind;
    rows_.push_back({single_spaced(lines[number - 1]), number, program.kernel.code[index].source,
                     fate == Fate::Kind::kept ? "" : magic_enum::enum_name(fate)});
    previous = number;
  }
}

void Listing::draw(Session& session, Kind kind, std::optional<ptx::Location> line) {
  const Result& result = *session.result();
  if (program_.lock() != result.analysis.program || kind != kind_) rebuild(*result.analysis.program, kind);
  program_ = result.analysis.program;
  kind_ = kind;
  if (rows_.empty()) {
    return paragraph(result.job.source.as_written
                         ? "Code that is shown as written has no machine code; switch that off."
                     : session.busy() ? "Reading the machine code…"
                                      : "There is no machine code for this kernel.",
                     Tone::muted);
  }
  const std::optional<std::uint32_t> focus = session.focus();
  const std::uint32_t current =
      focus && result.instruction_at(*focus).source == line ? result.instruction_at(*focus).ptx_line : 0;
  auto target = std::ranges::find(rows_, current, &Row::ptx_line);
  if (current == 0 || target == rows_.end()) target = std::ranges::find(rows_, line, &Row::source);

  const ScopedFont font(Face::mono, 15);
  const float height = ImGui::GetFontSize();
  const auto index = static_cast<std::size_t>(target - rows_.begin());
  if (target != rows_.end() && std::exchange(followed_, index) != index && !ImGui::IsWindowHovered())
    ImGui::SetScrollY(index * height - ImGui::GetWindowHeight() * 0.4F);
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(rows_.size()), height);
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      const Row& row = rows_[i];
      const ImVec2 at = ImGui::GetCursorScreenPos();
      const ImVec2 size(std::max(ImGui::GetContentRegionAvail().x, 1.F), height);
      ImGui::PushID(i);
      if (ImGui::InvisibleButton("", size) && row.source.line > 0) session.select_line(row.source);
      ImGui::PopID();
      const bool marked = row.source.line > 0 && row.source == line;
      if (marked)
        ImGui::GetWindowDrawList()->AddRectFilled(at, at + size,
                                                  with_alpha(colors().accent, row.ptx_line == current ? 0.36F : 0.14F));
      const float room = size.x - (row.fate.empty() ? 0 : text_size(row.fate).x + px(8));
      draw_text(at + ImVec2(row.text.ends_with(':') ? 0 : px(6), 0), fitted(row.text, room - px(6)),
                marked ? colors().text : colors().muted);
      draw_text(at + ImVec2(size.x, 0), row.fate, colors().warning, {1, 0});
      if (text_size(row.text).x > room - px(6)) hint(row.text);
    }
  }
  ImGui::PopStyleVar();
}

}  // namespace warpscope::ui
