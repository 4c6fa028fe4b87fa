#include "ui/shell/file_dialog.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "ui/views/scene.hpp"

namespace warpscope::ui {

bool begin_dialog(const char* id, std::string_view title, float width) {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos(display * 0.5F, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(px(width), display.x - px(20)), 0});
  if (!ImGui::BeginPopupModal(id, nullptr,
                              ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove))
    return false;
  if (ImGui::IsKeyPressed(ImGuiKey_Escape)) ImGui::CloseCurrentPopup();
  const ScopedFont font(Face::bold, 17);
  paragraph(title);
  return true;
}

void FileDialog::ask_to_open(const std::filesystem::path& folder, Action action) {
  ask_to_save("Open a source file, a trace, a lesson or a setup", folder / "", std::move(action));
  saving_ = false;
}

void FileDialog::ask_to_save(std::string title, const std::filesystem::path& suggestion, Action action,
                             std::function<void()> options) {
  title_ = std::move(title);
  saving_ = opening_popup_ = true;
  action_ = std::move(action);
  options_ = std::move(options);
  name_ = suggestion.filename().string();
  enter(suggestion.parent_path());
}

void FileDialog::enter(const std::filesystem::path& folder) {
  entries_ = {{false, ".."}};
  problem_.clear();
  try {
    folder_ = lessons::real_path(folder.empty() ? "." : folder);
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      std::error_code ignored;
      const std::string name = entry.path().filename().string();
      if (!name.starts_with('.')) entries_.push_back({!entry.is_directory(ignored), name});
      Gui::current().cover(name);
    }
  } catch (const std::filesystem::filesystem_error& error) {
    problem_ = "cannot list this folder: " + error.code().message();
  }
  std::ranges::sort(entries_.begin() + 1, entries_.end(), {},
                    [](const Entry& entry) { return std::tie(entry.is_file, entry.name); });
}

void FileDialog::accept() {
  const std::filesystem::path path = folder_ / name_;
  std::error_code ignored;
  if (is_directory(path, ignored)) {
    name_.clear();
    return enter(path);
  }
  try {
    action_(path);
    ImGui::CloseCurrentPopup();
  } catch (const std::runtime_error& error) {
    problem_ = error.what();
  }
}

void FileDialog::draw() {
  if (std::exchange(opening_popup_, false)) ImGui::OpenPopup("file");
  if (!begin_dialog("file", title_, 560)) return;
  text(fitted(folder_.string(), ImGui::GetContentRegionAvail().x), Tone::muted);
  std::optional<Entry> opened;
  ImGui::BeginChild("entries", {0, std::min(px(240), ImGui::GetIO().DisplaySize.y * 0.3F)}, ImGuiChildFlags_FrameStyle);
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(entries_.size()));
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      const Entry& entry = entries_[i];
      const ImVec2 at = ImGui::GetCursorScreenPos();
      if (ImGui::Selectable(fmt::format("##{}", i).c_str(), entry.is_file && entry.name == name_,
                            ImGuiSelectableFlags_AllowDoubleClick | ImGuiSelectableFlags_NoAutoClosePopups)) {
        if (entry.is_file) name_ = entry.name;
        if (entry.is_file == ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) opened = entry;
      }
      draw_text(at, entry.is_file ? entry.name : entry.name + "/", entry.is_file ? colors().text : colors().accent);
    }
  }
  ImGui::EndChild();
  if (opened && !opened->is_file) enter(folder_ / opened->name);

  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(-FLT_MIN);
  const bool entered =
      ImGui::InputTextWithHint("##name", "a name or a path", &name_, ImGuiInputTextFlags_EnterReturnsTrue);
  mark_item("file name");
  if (options_) options_();
  std::error_code ignored;
  const bool replaces = saving_ && is_regular_file(folder_ / name_, ignored);
  if (replaces) paragraph("A file of that name is there already.", Tone::warning);
  if (!problem_.empty()) paragraph(as_sentence(problem_), Tone::bad);
  ImGui::Spacing();
  if (button(replaces  ? "Replace"
             : saving_ ? "Save##file"
                       : "Open##file",
             true) ||
      (!replaces && (entered || (opened && opened->is_file))))
    accept();
  ImGui::SameLine();
  if (button("Cancel##file")) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

}  // namespace warpscope::ui
