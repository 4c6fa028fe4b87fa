#include "ui/panels/step_bar.hpp"

#include <algorithm>

#include "ui/views/scene.hpp"

namespace warpscope::ui {
namespace {

enum class Symbol : std::uint8_t { back, play, pause, forward };

bool symbol_button(const char* name, Symbol symbol, std::string_view help) {
  const bool pressed = ImGui::Button(fmt::format("##{}", name).c_str(), {px(30), ImGui::GetFrameHeight()});

  mark_item(name);
  hint(help);
  const ImVec2 middle = Rect{ImGui::GetItemRectMin(), ImGui::GetItemRectMax()}.center();
  const ImU32 ink = symbol == Symbol::play || symbol == Symbol::pause ? colors().accent : colors().text;
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const auto bar = [&](float x) {
    draw.AddRectFilled(middle + ImVec2(x - px(1), -px(5)), middle + ImVec2(x + px(1), px(5)), ink);
  };
  const float way = symbol == Symbol::back ? -1 : 1;
  if (symbol == Symbol::pause) {
    bar(-px(3));
    bar(px(3));
  } else {
    draw.AddTriangleFilled(middle + ImVec2(-px(4), -px(5)) * way, middle + ImVec2(px(5), 0) * way,
                           middle + ImVec2(-px(4), px(5)) * way, ink);
    if (symbol != Symbol::play) bar(way * px(5));
  }
  ImGui::SameLine(0, px(3));
  return pressed;
}

}  // namespace

void toggle_playing(Session& session) {
  session.playing = !session.playing && session.focus();
  if (session.playing && !session.step(1)) session.select_step(0);
}

void draw_step_bar(Session& session, float width) {
  const std::optional<std::uint32_t> focus = session.focus();
  if (!focus) return;
  const Result& result = *session.result();
  if (symbol_button("back", Symbol::back, "Step back (left arrow)")) session.step(-1);
  if (symbol_button("play", session.playing ? Symbol::pause : Symbol::play, "Play the block step by step (space)"))
    toggle_playing(session);
  if (symbol_button("forward", Symbol::forward, "Step forward (right arrow)")) session.step(1);

  const auto steps = static_cast<std::uint32_t>(result.notes.size());
  std::uint32_t step = std::min(session.setup.selection.step.value_or(*focus) + 1, steps);
  ImGui::SameLine(0, px(10));
  ImGui::BeginChild("position", {std::max(width - px(370), px(110)), ImGui::GetFrameHeight()});
  if (slider("##step", step, {.min = 1, .max = static_cast<double>(steps)})) session.select_step(step - 1);
  ImGui::EndChild();
  ImGui::SameLine();
  ImGui::AlignTextToFramePadding();
  text(fitted(fmt::format("of {} {}steps in block {}", grouped(steps), result.log().truncated ? "logged " : "",
                          format_place(result.launch().grid, result.log().block)),
              ImGui::GetContentRegionAvail().x),
       Tone::muted);
}

}  // namespace warpscope::ui
