#pragma once

#include <imgui.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpscope::ui {

enum class Theme : std::uint8_t { dark, light };

/// What a piece of text or a mark says about its subject.
enum class Tone : std::uint8_t { plain, muted, accent, good, warning, bad };

struct Palette {
  /// From the back forwards: the gaps between panels, a panel, a control or an empty cell on it.
  ImU32 backdrop, panel, raised, border;
  ImU32 text, muted, accent, good, warning, bad;
  /// Source code.
  ImU32 keyword, builtin, number, comment;

  ImU32 of(Tone tone) const { return std::array{text, muted, accent, good, warning, bad}[static_cast<int>(tone)]; }
};

const Palette& palette(Theme theme);
/// Sets the current ImGui context's colours and sizes.
void apply_style(Theme theme, float scale);

constexpr ImU32 rgb(std::uint32_t hex) { return IM_COL32(hex >> 16, (hex >> 8) & 0xFF, hex & 0xFF, 0xFF); }

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart, with grey for their black.
inline constexpr std::array<ImU32, 8> category_colors{rgb(0x56B4E9), rgb(0xE69F00), rgb(0x009E73), rgb(0xCC79A7),
                                                      rgb(0x0072B2), rgb(0xF0E442), rgb(0xD55E00), rgb(0x999999)};
constexpr ImU32 category_color(std::size_t index) { return category_colors[index % category_colors.size()]; }

/// Viridis at even steps, and between them for `t` from 0 to 1.
inline constexpr std::array<ImU32, 9> viridis_colors{rgb(0x440154), rgb(0x472D7B), rgb(0x3B528B),
                                                     rgb(0x2C728E), rgb(0x21918C), rgb(0x28AE80),
                                                     rgb(0x5EC962), rgb(0xADDC30), rgb(0xFDE725)};
ImU32 viridis(double t);

ImU32 mix(ImU32 from, ImU32 to, float t);
ImU32 with_alpha(ImU32 color, float alpha);
/// Near black or white, whichever reads better on `background`.
ImU32 ink_on(ImU32 background);

}  // namespace warpscope::ui
