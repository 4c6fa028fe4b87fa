#pragma once

namespace warpscope::ui {

/// Runs the open file as a whole program.
class ProgramRunner {};

}  // namespace warpscope::ui
