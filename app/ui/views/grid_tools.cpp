#include <algorithm>

#include "ui/views/grid_style.hpp"
#include "ui/views/grid_view.hpp"

namespace warpscope::ui {
namespace {

/// For pitched buffers, and for flat ones whose width was guessed wrong.
void draw_row_options(lessons::Setup& setup, const render::Picture& picture) {
  ImGui::SetNextWindowSize({px(340), 0});
  if (!ImGui::BeginPopup("rows")) return;
  std::uint32_t length = picture.layout.shape.x;
  std::uint32_t columns = picture.layout.columns;
  const double longest = std::min(static_cast<double>(picture.planes->elements()), 65536.0);
  if (slider("row length", length, {.min = 1, .max = longest, .logarithmic = true, .open = true}))
    setup.set("row_length", fmt::to_string(length));
  hint("Elements from the start of one row to the start of the next: the pitch.");
  if (slider("columns in use", columns, {.min = 1, .max = static_cast<double>(length)}))
    setup.set("columns", fmt::to_string(columns));
  hint("The rest of each row is padding, and is left out.");
  if (button("Work it out again")) {
    setup.launch.erase("row_length");
    setup.launch.erase("columns");
  }
  ImGui::EndPopup();
}

}  // namespace

void draw_grid_tools(Session& session, Camera& camera) {
  const Result& result = *session.result();
  if (!result.analysis.shown) return ImGui::Dummy({1, ImGui::GetFrameHeight()});
  std::vector<std::string> names;
  for (const Buffer& buffer : result.launch().buffers) names.push_back(buffer.name);
  std::size_t chosen = *result.analysis.shown;
  if (dropdown("buffer on show", chosen, names)) {
    session.setup.show = names[chosen];
    camera.fit();
  }
  hint("The buffer on show");

  const std::vector<Coloring> colorings = colorings_for(result);
  names.clear();
  for (const Coloring coloring : colorings) names.push_back(coloring_name(coloring));
  const bool offered = std::ranges::count(colorings, session.setup.coloring) > 0;
  chosen = std::ranges::find(colorings, offered ? session.setup.coloring : Coloring::block) - colorings.begin();
  ImGui::SameLine();
  if (dropdown("colour", chosen, names, px(130))) session.setup.coloring = colorings[chosen];
  hint(result.profile().has_sm_times ? "What colours each element"
                                     : "What colours each element. On a GPU, also the SM that wrote it, and when.");
  ImGui::SameLine();
  toggle("block borders", camera.borders);
  if (!result.picture) return;

  ImGui::SameLine(0, px(14));
  if (button("Rows…")) ImGui::OpenPopup("rows");
  draw_row_options(session.setup, *result.picture);
  if (camera.zoom > 1) {
    ImGui::SameLine();
    if (button("Fit")) camera.fit();
  }
  if (const std::uint32_t slices = result.picture->layout.shape.z; slices > 1) {
    ImGui::SameLine(0, px(14));
    ImGui::BeginChild("slices", {px(200), ImGui::GetFrameHeight()});
    camera.slice = std::min(camera.slice, slices - 1);
    slider("slice", camera.slice, {.min = 0, .max = slices - 1.0});
    ImGui::EndChild();
  }
}

}  // namespace warpscope::ui
