#pragma once

#include <string_view>

#include "ui/kit/theme.hpp"

namespace warpscope::ui {

/// A paragraph in which what stands between backticks is coloured as code, and kept on one line if it is short.
/// A number stays with its unit.
void marked_paragraph(std::string_view words, Tone tone = Tone::plain);

}  // namespace warpscope::ui
