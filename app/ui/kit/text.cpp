#include <fmt/format.h>
#include <imgui_internal.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "ui/kit/marked_text.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

float line_step() { return std::round(ImGui::GetFontSize() * 1.2F); }

/// Breaks only at spaces, where ImGui would also break inside "1,024" and "block.x". A word that is too long is cut.
std::vector<std::string_view> wrap(std::string_view words, float width) {
  std::vector<std::string_view> lines;
  while (!words.empty()) {
    std::string_view line = words.substr(0, words.find('\n'));
    const char* end = line.data();
    if (!line.empty())
      ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), std::max(width, 2 * ImGui::GetFontSize()), 0, &line.front(),
                                      &line.back() + 1, &end);
    const auto fits = std::max<std::size_t>(end - line.data(), 1);
    const std::size_t space = line.rfind(' ', fits);
    if (fits < line.size()) line = line.substr(0, space != std::string_view::npos ? space : fits);
    lines.push_back(line);
    words.remove_prefix(line.size());
    if (words.starts_with(' ') || words.starts_with('\n')) words.remove_prefix(1);
  }
  return lines;
}

ImVec2 wrapped_size(std::string_view words, float width) {
  ImVec2 size(0, ImGui::GetFontSize() - line_step());
  for (const std::string_view line : wrap(words, width))
    size = {std::max(size.x, text_size(line).x), size.y + line_step()};
  return {size.x, std::max(size.y, ImGui::GetFontSize())};
}

void draw_wrapped(ImVec2 at, std::string_view words, ImU32 color, float width) {
  for (const std::string_view line : wrap(words, width)) {
    draw_text(at, line, color);
    at.y += line_step();
  }
}

struct MarkedText {
  std::string plain;
  /// For each byte.
  std::vector<bool> is_code;

  explicit MarkedText(std::string_view words) {
    constexpr std::size_t longest_kept_whole = 28;
    bool code = false;
    for (const std::string_view part : split(words, '`')) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        const bool binds = part[i] == ' ' && (code ? part.size() <= longest_kept_whole : parts_a_quantity(part, i));
        plain += binds ? "\u00A0" : part.substr(i, 1);
      }
      is_code.resize(plain.size(), code);
      code = !code;
    }
  }

  static bool parts_a_quantity(std::string_view words, std::size_t space) {
    constexpr std::array units{"ms", "µs", "KiB", "MiB", "GB/s"};
    return space > 0 && words[space - 1] >= '0' && words[space - 1] <= '9' &&
           std::ranges::any_of(units, [&](const char* unit) { return words.substr(space + 1).starts_with(unit); });
  }
};

}  // namespace

void text(std::string_view words, Tone tone) {
  ImGui::PushStyleColor(ImGuiCol_Text, colors().of(tone));
  ImGui::TextUnformatted(words.empty() ? "" : words.data(), words.empty() ? nullptr : words.data() + words.size());
  ImGui::PopStyleColor();
}

void paragraph(std::string_view words, Tone tone, float width) {
  if (width == 0) width = ImGui::GetContentRegionAvail().x;
  const float baseline = ImGui::GetCurrentWindow()->DC.CurrLineTextBaseOffset;
  draw_wrapped(ImGui::GetCursorScreenPos() + ImVec2(0, baseline), words, ImGui::GetColorU32(colors().of(tone)), width);
  ImGui::Dummy(wrapped_size(words, width) + ImVec2(0, baseline + px(1)));
}

void marked_paragraph(std::string_view words, Tone tone) {
  const MarkedText marked(words);
  const float width = ImGui::GetContentRegionAvail().x;
  ImVec2 at = ImGui::GetCursorScreenPos();
  for (const std::string_view line : wrap(marked.plain, width)) {
    const auto is_code = marked.is_code.begin() + (line.data() - marked.plain.data());
    for (std::ptrdiff_t from = 0, to = 0; from < std::ssize(line); from = to) {
      to = std::find(is_code + from, is_code + std::ssize(line), !is_code[from]) - is_code;
      draw_text(at + ImVec2(text_size(line.substr(0, from)).x, 0), line.substr(from, to - from),
                is_code[from] ? colors().builtin : colors().of(tone));
    }
    at.y += line_step();
  }
  ImGui::Dummy(wrapped_size(marked.plain, width) + ImVec2(0, px(1)));
}

void section(std::string_view title) {
  if (ImGui::GetCursorPosY() > ImGui::GetStyle().WindowPadding.y + 1) ImGui::Dummy({0, px(2)});
  const ScopedFont font(Face::bold, 12);
  std::string capitals(title);
  for (char& letter : capitals) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 32) : letter;
  text(fitted(capitals, ImGui::GetContentRegionAvail().x), Tone::muted);
}

void headline(std::string_view sentence, Tone tone) {
  Gui::current().mark_words("headline", sentence);
  const ScopedFont font(Face::bold, ImGui::GetContentRegionAvail().x < px(600) ? 15 : 17);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  const float height = std::max(wrapped_size(sentence, width - px(12)).y, ImGui::GetFontSize()) + px(4);
  ImGui::GetWindowDrawList()->AddRectFilled(at, at + ImVec2(px(4), height), colors().of(tone), px(2));
  draw_wrapped(at + ImVec2(px(12), px(2)), sentence, colors().text, width - px(12));
  ImGui::Dummy({width, height});
}

void callout(std::string_view message, Tone tone) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 padding(px(9), px(6));
  const float width = ImGui::GetContentRegionAvail().x;
  const ImVec2 size(width, wrapped_size(message, width - 2 * padding.x).y + 2 * padding.y);
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.AddRectFilled(at, at + size, mix(colors().panel, colors().of(tone), 0.13F), px(5));
  draw.AddRect(at, at + size, mix(colors().panel, colors().of(tone), 0.5F), px(5));
  draw_wrapped(at + padding, message, colors().text, width - 2 * padding.x);
  ImGui::Dummy(size);
}

void badge(std::string_view words, Tone tone) {
  const float line = ImGui::GetFrameHeight();
  const ScopedFont font(Face::bold, small_text);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 size(text_size(words).x + px(16), line);
  ImGui::GetWindowDrawList()->AddRectFilled(at + ImVec2(0, px(2)), at + size - ImVec2(0, px(2)),
                                            with_alpha(colors().of(tone), 0.17F), line);
  draw_text(at + size * 0.5F, words, colors().of(tone), {0.5F, 0.5F});
  ImGui::Dummy(size);
}

void fact(std::string_view name, std::string_view value, Tone tone) {
  const float left = ImGui::GetCursorPosX();
  const float column = std::max(std::min(px(150), ImGui::GetContentRegionAvail().x * 0.45F), text_size(name).x + px(8));
  text(name, Tone::muted);
  ImGui::SameLine();
  ImGui::SetCursorPosX(left + column);
  paragraph(value, tone);
}

void hint(std::string_view words) {
  if (words.empty() || !ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled) || ImGui::IsAnyItemActive()) return;
  if (!ImGui::BeginTooltip()) return;
  {
    const ScopedFont font(Face::regular, 14);
    paragraph(words, Tone::plain, px(380));
  }
  ImGui::EndTooltip();
}

void empty_state(std::string_view title, std::string_view next_step) {
  Gui::current().mark_words("empty state", title);
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min(room.x, px(520));
  ImVec2 at = ImGui::GetCursorScreenPos() + ImVec2(room.x / 2, std::max(0.F, room.y / 2 - px(34)));
  const auto centred = [&](std::string_view words, ImU32 color) {
    const ImVec2 size = wrapped_size(words, width);
    draw_wrapped({std::floor(at.x - size.x / 2), std::floor(at.y)}, words, color, width);
    at.y += size.y + px(6);
  };
  {
    const ScopedFont font(Face::bold, 17);
    centred(title, colors().text);
  }
  centred(next_step, colors().muted);
  ImGui::Dummy({std::max(room.x, 1.F), std::max(room.y, 1.F)});
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string spaced(std::string_view name) {
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  return words;
}

ImVec2 text_size(std::string_view words) {
  return words.empty() ? ImVec2(0, ImGui::GetFontSize()) : ImGui::CalcTextSize(&words.front(), &words.back() + 1);
}

void draw_text(ImVec2 at, std::string_view words, ImU32 color, ImVec2 anchor) {
  if (words.empty()) return;
  const ImVec2 corner = at - text_size(words) * anchor;
  ImGui::GetWindowDrawList()->AddText({std::round(corner.x), std::round(corner.y)}, color, &words.front(),
                                      &words.back() + 1);
}

std::string fitted(std::string_view words, float width) {
  if (words.empty() || text_size(words).x <= width) return std::string(words);
  const char* end = words.data();
  ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), std::max(width - text_size("…").x, 1.F), 0, &words.front(),
                                  &words.back() + 1, &end);
  return std::string(&words.front(), end) + "…";
}

}  // namespace warpscope::ui
