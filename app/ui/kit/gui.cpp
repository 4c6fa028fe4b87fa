#include "ui/kit/gui.hpp"

#include <GL/glew.h>
#include <fontconfig/fontconfig.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>
#include <implot.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "render/gl_checks.hpp"

namespace warpscope::ui {
namespace {

constexpr std::uint64_t font_limit_bytes = std::uint64_t{64} << 20;

/// `file` must outlive the atlas. With `into`, it supplies the characters which that font lacks.
ImFont* add_font(std::string& file, ImFont* into = nullptr, int index = 0, float size = 15) {
  ImFontConfig config;
  config.FontDataOwnedByAtlas = false;
  config.MergeMode = into != nullptr;
  config.DstFont = into;
  config.FontNo = index;
  config.RasterizerMultiply = 1.12F;
  return ImGui::GetIO().Fonts->AddFontFromMemoryTTF(file.data(), static_cast<int>(file.size()), size, &config);
}

std::string bytes_of(const ImDrawData& data) {
  std::string bytes;
  const auto add = [&](const auto* items, int count) {
    bytes.append(reinterpret_cast<const char*>(items), count * sizeof *items);
  };
  add(&data.DisplaySize, 1);
  add(&data.FramebufferScale, 1);
  for (const ImDrawList* list : data.CmdLists) {
    add(list->CmdBuffer.Data, list->CmdBuffer.Size);
    add(list->IdxBuffer.Data, list->IdxBuffer.Size);
    add(list->VtxBuffer.Data, list->VtxBuffer.Size);
  }
  return bytes;
}

template <typename T>
using FcOwner = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

Gui::Gui(Theme theme, float scale, Output output)
    : outer_plot_(ImPlot::GetCurrentContext()), output_(output), theme_(theme), scale_(scale) {
  for (const char* name : {"Ubuntu-R.ttf", "Ubuntu-M.ttf", "SourceCodePro-Regular.ttf"}) {
    font_files_.push_back(read_file(data_dir() / "fonts" / name, font_limit_bytes));
  }
  if (has_opengl()) render::check_context();  // ImGui would read a null version string.
  ImGui::SetCurrentContext(ImGui::CreateContext());
  ImPlot::SetCurrentContext(ImPlot::CreateContext());
  ImGuiIO& io = ImGui::GetIO();
  io.UserData = this;
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;  // An idle window draws nothing.
  // In the order of Face. Source Code Pro has the arrows and shapes that Ubuntu lacks.
  add_font(font_files_[2], add_font(font_files_[0]));
  add_font(font_files_[2], add_font(font_files_[1]));
  add_font(font_files_[2]);
  apply_style(theme, scale);
  if (has_opengl()) {
    ImGui_ImplOpenGL3_Init("#version 330 core");
  } else {
    io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures | ImGuiBackendFlags_RendererHasVtxOffset;
  }
}

Gui::~Gui() {
  if (has_opengl()) ImGui_ImplOpenGL3_Shutdown();
  ImPlot::DestroyContext();
  ImGui::DestroyContext();
  ImPlot::SetCurrentContext(outer_plot_);
  ImGui::SetCurrentContext(outer_);
}

Gui& Gui::current() { return *static_cast<Gui*>(ImGui::GetIO().UserData); }

void Gui::restyle(Theme theme, float scale) {
  if (theme != theme_ || scale != scale_) next_style_.emplace(theme, scale);
}

void Gui::begin_frame() {
  if (next_style_) {
    std::tie(theme_, scale_) = *std::exchange(next_style_, std::nullopt);
    apply_style(theme_, scale_);
  }
  if (!wanted_.empty()) load_system_fonts();
  marks_.clear();
  words_.clear();
  if (has_opengl()) {
    render::check_context();  // ImGui takes every answer of OpenGL's on trust.
    ImGui_ImplOpenGL3_NewFrame();
  }
  ImGui::NewFrame();
}

void Gui::end_frame() {
  ImGui::Render();
  forget_last_frame();
  draw();
}

bool Gui::end_frame_if_changed() {
  ImGui::Render();
  const ImDrawData& data = *ImGui::GetDrawData();
  const auto is_stale = [](const ImTextureData* texture) { return texture->Status != ImTextureStatus_OK; };
  std::string frame = bytes_of(data);
  if (frame == last_frame_ && std::ranges::none_of(*data.Textures, is_stale)) return false;
  last_frame_ = std::move(frame);
  draw();
  return true;
}

void Gui::draw() {
  if (!has_opengl()) return;
  const ImVec4 backdrop = ImGui::ColorConvertU32ToFloat4(palette(theme_).backdrop);
  glClearColor(backdrop.x, backdrop.y, backdrop.z, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

void Gui::cover(std::string_view text) {
  const auto& fonts = ImGui::GetIO().Fonts->Fonts;
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    unsigned character = 0;
    at += ImTextCharFromUtf8(&character, at, end);
    if (character < 0x80 || !searched_.insert(character).second) continue;
    const auto has_it = [&](ImFont* font) { return font->IsGlyphInFont(static_cast<ImWchar>(character)); };
    if (!std::ranges::all_of(fonts, has_it)) wanted_.insert(character);
  }
}

void Gui::load_system_fonts() {
  std::set<char32_t> wanted = std::exchange(wanted_, {});
  const FcOwner<FcPattern> pattern(FcNameParse(reinterpret_cast<const FcChar8*>("monospace")), FcPatternDestroy);
  FcConfigSubstitute(nullptr, pattern.get(), FcMatchPattern);
  FcDefaultSubstitute(pattern.get());
  FcResult result{};
  const FcOwner<FcFontSet> candidates(FcFontSort(nullptr, pattern.get(), FcTrue, nullptr, &result), FcFontSetDestroy);
  for (int i = 0; candidates && i < candidates->nfont && !wanted.empty(); ++i) {
    FcCharSet* characters = nullptr;
    FcChar8* file = nullptr;
    int index = 0;
    FcBool has_outlines = FcFalse;
    FcPatternGetBool(candidates->fonts[i], FC_OUTLINE, 0, &has_outlines);
    FcPatternGetCharSet(candidates->fonts[i], FC_CHARSET, 0, &characters);
    FcPatternGetString(candidates->fonts[i], FC_FILE, 0, &file);
    FcPatternGetInteger(candidates->fonts[i], FC_INDEX, 0, &index);
    if (characters == nullptr || file == nullptr || has_outlines == FcFalse) continue;
    const std::filesystem::path path = reinterpret_cast<const char*>(file);
    // ImGui reads only these formats.
    if (path.extension() != ".ttf" && path.extension() != ".ttc" && path.extension() != ".otf") continue;
    std::error_code unreadable;
    if (std::filesystem::file_size(path, unreadable) > font_limit_bytes || access(path.c_str(), R_OK) != 0) continue;
    if (std::erase_if(wanted, [&](char32_t character) { return FcCharSetHasChar(characters, character); }) == 0)
      continue;

    std::string& bytes = font_files_.emplace_back(read_file(path, font_limit_bytes));
    ImFontAtlas* atlas = ImGui::GetIO().Fonts;
    for (ImFont* font : atlas->Fonts) {
      add_font(bytes, font, index & 0xFFFF);
      ImFontAtlasFontDiscardBakes(atlas, font, 0);  // They remember the characters as missing.
    }
  }
}

const Palette& colors() { return palette(Gui::current().theme()); }

float px(float length) { return std::round(length * Gui::current().scale()); }

ScopedFont::ScopedFont(Face face, float size) {
  ImGui::PushFont(ImGui::GetIO().Fonts->Fonts[static_cast<int>(face)], size);
}

ScopedFont::~ScopedFont() { ImGui::PopFont(); }

}  // namespace warpscope::ui
