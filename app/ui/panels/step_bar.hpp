#pragma once

#include "ui/model/session.hpp"

namespace warpscope::ui {

/// Back, play and forward, and a slider over the selected block's steps, in at most `width`.
void draw_step_bar(Session& session, float width);

/// Starts again from the first step if the last is showing.
void toggle_playing(Session& session);

}  // namespace warpscope::ui
