#include "ui/panels/source_panel.hpp"

#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "lessons/formula.hpp"
#include "timeline/text.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {

struct SourcePanel::Marks {
  std::optional<std::uint32_t> file_number;
  /// The selected line, or else that of the step in focus, in whichever file.
  std::optional<ptx::Location> selected;
  /// By line: the metric, and how hot that is from 0 to 1.
  std::map<std::uint32_t, std::pair<double, double>> heat;
  struct Remark {
    std::string words;
    Tone tone = Tone::plain;
    /// For the tooltip, where the words are not all.
    std::string more;
  };
  std::map<std::uint32_t, Remark> remarks;
};

namespace {

/// A program has no counts beside its line numbers.
float gutter_width(const Session& session) { return px(session.shows_program() ? 36 : 78); }

std::string brief(double value) {
  for (const auto& [size, letter] : {std::pair{1e12, 'T'}, {1e9, 'G'}, {1e6, 'M'}, {1e3, 'k'}}) {
    if (value >= size * (letter == 'k' ? 10 : 0.9995)) return fmt::format("{:.3g}{}", value / size, letter);
  }
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string_view metric_for(View view) {
  if (view == View::divergence) return "lane_efficiency";
  if (view == View::banks) return "passes_per_request";
  return view == View::memory ? "sectors_per_request" : "instructions";
}

}  // namespace

const lessons::Measure& SourcePanel::metric() const {
  return metric_ ? lessons::measures()[*metric_] : lessons::measure(metric_for(session_.setup.view));
}

SourcePanel::Marks SourcePanel::gather_marks() {
  Marks marks{.selected = session_.setup.selection.line};
  const ProgramRunner& program = session_.program();
  const bool shows_program = session_.shows_program();
  const Result* result = shows_program ? nullptr : session_.result().get();
  const Failure* failure = shows_program
                               ? (program.failure() && program.has_same_lines() ? &*program.failure() : nullptr)
                           : session_.failure() ? &*session_.failure()
                                                : nullptr;
  std::optional<std::pair<std::filesystem::path, std::uint32_t>> wanted;
  if (result != nullptr) {
    const auto& sources = result->analysis.program->sources;
    if (const auto focus = session_.focus(); focus && !marks.selected)
      marks.selected = result->instruction_at(*focus).source;
    const auto source = marks.selected ? sources.find(marks.selected->file) : sources.end();
    wanted = source != sources.end() && !source->second.text.empty() && marks.selected->line > 0
                 ? std::pair(source->second.path, marks.selected->line)
                 : std::pair(result->analysis.signature.file.empty() ? file_ : result->analysis.signature.file,
                             result->analysis.signature.line);
  }
  if (failure != nullptr && !failure->diagnostics.empty() && failure->diagnostics[0].line > 0)
    wanted = {failure->diagnostics[0].file, failure->diagnostics[0].line};
  if (shows_program) wanted = {program.place().file, program.place().line};
  if (std::exchange(followed_, wanted) != wanted && wanted && !editing_) {
    const float top = wanted->second * px(code_size);
    const float room = ImGui::GetContentRegionAvail().y - ImGui::GetFrameHeightWithSpacing();
    if (std::exchange(file_, wanted->first) != file_ || top < scroll_ + px(code_size) || top > scroll_ + room - px(4))
      wanted_scroll_ = std::max(0.F, std::floor((top - room * 0.7F) / px(code_size)) * px(code_size));
  }

  for (const record::ProgramFinding& finding : program.findings() | std::views::reverse) {
    // Beside a kernel, its faults are those of the launch on show.
    const bool is_in_kernel = timeline::from_dashed_name<FindingKind>(finding.kind).has_value();
    if (finding.file == file_ && program.has_same_lines() && (shows_program || !is_in_kernel))
      marks.remarks[finding.line] = {finding.kind, finding.severity == Severity::error ? Tone::bad : Tone::warning,
                                     finding.message};
  }
  if (result != nullptr) {
    for (const auto& [number, source] : result->analysis.program->sources) {
      if (source.path == file_) marks.file_number = number;
    }
    // A share is hot when it is low; a ratio, when it is far from 1; a count, when it is the largest.
    const bool is_share = metric().better == lessons::Measure::Better::higher;
    const bool is_ratio = metric().name.ends_with("per_request");
    double most = 1;
    for (const auto& [line, counts] : result->lines) most = std::max(most, metric().of(counts));
    for (const auto& [line, counts] : result->lines) {
      const double value = metric().of(counts);
      if (line.file != marks.file_number || value == 0) continue;
      marks.heat[line.line] = {value, is_share ? 1 - value / 100 : is_ratio ? std::log2(value) / 5 : value / most};
    }
    for (const IntegerDefine& define : result->analysis.module->defines) {
      const auto given = result->job.source.defines.find(define.name);
      if (define.file != file_ || given == result->job.source.defines.end() ||
          given->second == fmt::to_string(define.value))
        continue;
      marks.remarks[define.line] = {"← now " + given->second, Tone::warning};
    }
    for (const Finding& finding : result->profile().findings) {
      if (finding.severity == Severity::error && finding.source.file == marks.file_number)
        marks.remarks[finding.source.line] = {spaced(magic_enum::enum_name(finding.kind)), Tone::bad};
    }
  }
  for (std::size_t i = failure != nullptr ? failure->diagnostics.size() : 0; i-- > 0;) {
    const Diagnostic& diagnostic = failure->diagnostics[i];
    if (diagnostic.file == file_)
      marks.remarks[diagnostic.line] = {diagnostic.message.substr(0, diagnostic.message.find('\n')), Tone::bad};
  }
  return marks;
}

void SourcePanel::save() {
  Documents::Edits& edits = session_.setup.source.edits;
  session_.attempt([&] {
    for (const auto& [file, text] : Documents::Edits(edits)) {
      if (Documents::is_shipped(file)) continue;
      const bool same_encoding = session_.documents().save(file, edits);
      session_.notify(fmt::format("Saved {}{}", file.string(), same_encoding ? "" : ", now as UTF-8"), Tone::good);
    }
  });
}

void SourcePanel::draw_header() {
  Documents::Edits& edits = session_.setup.source.edits;
  // The rest of the row is for "edit", and for two lists or two buttons.
  const float room = std::max(ImGui::GetContentRegionAvail().x - px(session_.shows_program() ? 230 : 390), px(90));
  ImGui::AlignTextToFramePadding();
  {
    const ScopedFont font(Face::bold);
    Gui::current().cover(file_.string());
    text(fitted(file_.filename().string(), room) + (edits.contains(file_) ? " •" : ""));
  }
  hint(file_.string());
  ImGui::SameLine(0, px(12));
  if (toggle("edit", editing_)) {
    takes_keyboard_ = editing_;
    wanted_scroll_ = scroll_;
  }
  hint("Type here, or save from another editor: the picture follows either way.");
  if (edits.contains(file_) && !Documents::is_shipped(file_)) {
    ImGui::SameLine();
    if (button("Save", true)) save();
  }
  if (edits.contains(file_)) {
    ImGui::SameLine();
    if (button("Revert")) session_.documents().edit(file_, session_.documents().text(file_, {}), edits);
  }

  if (session_.shows_program()) return;
  const float both = px(112) + ImGui::GetStyle().ItemSpacing.x;
  ImGui::SameLine();
  const float width = std::min(px(160), ImGui::GetContentRegionAvail().x - both);
  if (width < px(50)) return ImGui::NewLine();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x - both - width);
  std::vector<std::string> labels;
  for (const lessons::Measure& measure : lessons::measures()) labels.emplace_back(measure.label);
  auto chosen = static_cast<std::size_t>(&metric() - lessons::measures().data());
  if (dropdown("gutter", chosen, labels, width)) metric_ = chosen;
  hint("What the gutter shows for each line, over the whole grid");
  ImGui::SameLine();
  dropdown("beside", beside_, std::array<std::string, 3>{"source only", "with PTX", "with SASS"}, px(112));
  hint("Show the PTX, or the machine code (SASS), beside the source");
}

void SourcePanel::draw_conflict() {
  Documents& documents = session_.documents();
  Documents::Edits& edits = session_.setup.source.edits;
  const auto edit = std::ranges::find_if(edits, [&](const auto& each) { return documents.is_contested(each.first); });
  if (edit == edits.end()) return;
  const std::filesystem::path file = edit->first;
  ImGui::AlignTextToFramePadding();
  paragraph(fmt::format("{} on disk is not what these edits were made from.", file.string()), Tone::warning);
  same_line_if_fits(px(200));
  if (button("Keep mine")) documents.set_contested(file, false);
  ImGui::SameLine();
  if (button("Take the disk's")) documents.edit(file, documents.text(file, {}), edits);
}

void SourcePanel::draw_gutter(const Marks& marks, std::size_t index, ImVec2 at) const {
  const float height = ImGui::GetFontSize();
  const ScopedFont font(Face::mono, 14);
  if (const auto heat = marks.heat.find(index + 1); heat != marks.heat.end()) {
    const auto [value, hotness] = heat->second;
    const ImU32 fill = mix(colors().raised, category_color(1), static_cast<float>(0.9 * std::clamp(hotness, 0.0, 1.0)));
    ImGui::GetWindowDrawList()->AddRectFilled(at + ImVec2(0, 1), at + ImVec2(px(42), height), fill, px(2));
    draw_text(at + ImVec2(px(39), height / 2), brief(value), ink_on(fill), {1, 0.5F});
  }
  draw_text(at + ImVec2(gutter_width(session_) - px(10), height / 2), fmt::to_string(index + 1), colors().comment,
            {1, 0.5F});
}

void SourcePanel::draw_line(const Marks& marks, ImDrawList& list, std::size_t index, ImVec2 at) const {
  const Rect band{{list.GetClipRectMin().x, at.y}, {list.GetClipRectMax().x, at.y + ImGui::GetFontSize()}};
  const auto remark = marks.remarks.find(index + 1);
  if (marks.selected && marks.selected->file == marks.file_number && marks.selected->line == index + 1)
    list.AddRectFilled(band.min, band.max, with_alpha(colors().accent, 0.18F));
  if (remark != marks.remarks.end() && (remark->second.tone == Tone::bad || !remark->second.more.empty()))
    list.AddRectFilled(band.min, band.max, with_alpha(colors().of(remark->second.tone), 0.18F));
  const float end = code_.draw(list, index, at);
  if (remark == marks.remarks.end()) return;
  Gui::current().mark_words(fmt::format("remark/{}", index + 1), remark->second.words);
  const ScopedFont font(Face::bold, small_text);
  // Where the line leaves no room, a short remark covers its end.
  const float least = std::min(text_size(remark->second.words).x, px(130));
  const float left = std::round(editing_ ? end + px(12) : std::min(end + px(12), band.max.x - least - px(8)));
  if (left < end + px(12))
    list.AddRectFilled({left - px(8), band.min.y}, band.max,
                       mix(colors().panel, colors().of(remark->second.tone), 0.18F));
  list.AddText({left, std::round(band.center().y - ImGui::GetFontSize() / 2)}, colors().of(remark->second.tone),
               fitted(remark->second.words, band.max.x - left - px(4)).c_str());
}

void SourcePanel::draw_reader(const Marks& marks) {
  const float height = ImGui::GetFontSize();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min<std::size_t>(code_.longest_line(), 2000) * text_size(std::string(100, 'm')).x / 100;
  const float bar = ImGui::GetStyle().ScrollbarSize;
  // Scrolled to its end, the text still starts with a whole line.
  const float spare = std::fmod(std::max(room.y - (width > room.x - bar ? bar : 0), 0.F), height);
  ImGui::SetNextWindowContentSize({width, code_.size() * height + std::floor(spare)});
  if (wanted_scroll_) ImGui::SetNextWindowScroll({0, *std::exchange(wanted_scroll_, std::nullopt)});
  ImGui::BeginChild("reader", {}, 0, ImGuiWindowFlags_HorizontalScrollbar);
  scroll_ = ImGui::GetScrollY();
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  const auto first = static_cast<std::size_t>(scroll_ / height);
  for (std::size_t index = first; index < code_.size() && (index - first - 1.F) * height < ImGui::GetWindowHeight();
       ++index) {
    const ImVec2 at = origin + ImVec2(0, index * height);
    draw_line(marks, *ImGui::GetWindowDrawList(), index, at);
    const bool hovered = pointer_area(fmt::format("line/{}", index + 1).c_str(),
                                      {at + ImVec2(ImGui::GetScrollX(), 0),
                                       at + ImVec2(ImGui::GetScrollX() + ImGui::GetWindowWidth() - px(10), height)});
    if (item_clicked() && marks.file_number)
      session_.select_line({*marks.file_number, static_cast<std::uint32_t>(index + 1)});
    if (const auto remark = marks.remarks.find(index + 1); hovered && remark != marks.remarks.end())
      hint(remark->second.more.empty() ? remark->second.words : remark->second.more);
    if (hovered && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
      editing_ = true;
      wanted_scroll_ = scroll_;
    }
  }
  ImGui::EndChild();
}

/// ImGui's own editor, with invisible text; the coloured lines are drawn over it.
void SourcePanel::draw_editor(const Marks& marks) {
  std::string text = session_.documents().text(file_, session_.setup.source.edits);
  ImGui::PushStyleColor(ImGuiCol_Text, IM_COL32_BLACK_TRANS);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, with_alpha(colors().raised, 0.5F));
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImVec2(1, 0));
  if (std::exchange(takes_keyboard_, false)) ImGui::SetKeyboardFocusHere();
  const bool changed =
      ImGui::InputTextMultiline("##editor", &text, {-FLT_MIN, -FLT_MIN}, ImGuiInputTextFlags_AllowTabInput);
  ImGui::PopStyleVar();
  ImGui::PopStyleColor(2);
  mark_item("editor");
  // Escape would undo everything since the editor took the keyboard.
  if (changed && !ImGui::IsKeyPressed(ImGuiKey_Escape)) {
    code_.assign(text);
    session_.documents().edit(file_, std::move(text), session_.setup.source.edits);
  }

  const auto& children = ImGui::GetCurrentWindow()->DC.ChildWindows;
  if (children.empty()) return;
  ImGuiWindow& editor = *children.back();
  if (wanted_scroll_) ImGui::SetScrollY(&editor, *std::exchange(wanted_scroll_, std::nullopt));
  const ImGuiID id = ImGui::GetID("##editor");
  const ImGuiInputTextState* state = ImGui::GetActiveID() == id ? ImGui::GetInputTextState(id) : nullptr;
  const float height = ImGui::GetFontSize();
  scroll_ = editor.Scroll.y;
  const ImVec2 origin = editor.Pos + ImVec2(1 - (state != nullptr ? state->Scroll.x : 0), -scroll_);
  editor.DrawList->PushClipRect(editor.InnerRect.Min, editor.InnerRect.Max);
  const auto first = static_cast<std::size_t>(scroll_ / height);
  for (std::size_t index = first; index < code_.size() && (index - first - 1.F) * height < editor.Size.y; ++index) {
    draw_line(marks, *editor.DrawList, index, origin + ImVec2(0, index * height));
  }
  editor.DrawList->PopClipRect();
}

void SourcePanel::draw() {
  const Marks marks = gather_marks();
  draw_header();
  draw_conflict();
  if (code_.assign(session_.documents().text(file_, session_.setup.source.edits)) && editing_) {
    // The text changed from outside, and the active editor has a copy of its own.
    ImGuiInputTextState* state = ImGui::GetInputTextState(ImGui::GetActiveID());
    if (state != nullptr) state->ReloadUserBufAndKeepSelection();
  }
  session_.wants_listing = beside_ == 2;

  const bool two = beside_ > 0 && session_.result() && !session_.shows_program();
  ImGui::BeginChild("code", {two ? ImGui::GetContentRegionAvail().x * 0.56F : 0, 0}, 0,
                    ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  {
    const ScopedFont font(Face::mono, code_size);
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    ImGui::SetCursorPosX(gutter_width(session_));
    editing_ ? draw_editor(marks) : draw_reader(marks);
    const float height = ImGui::GetFontSize();
    for (auto index = static_cast<std::size_t>(scroll_ / height);
         index < code_.size() && index * height - scroll_ < ImGui::GetWindowHeight(); ++index) {
      draw_gutter(marks, index, corner + ImVec2(0, index * height - scroll_));
    }
  }
  ImGui::EndChild();
  if (!two) return;
  ImGui::SameLine();
  ImGui::BeginChild("listing");
  listing_.draw(session_, beside_ == 1 ? Listing::Kind::ptx : Listing::Kind::machine_code, marks.selected);
  ImGui::EndChild();
}

}  // namespace warpscope::ui
