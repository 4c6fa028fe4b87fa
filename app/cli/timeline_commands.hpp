#pragma once

#include "cli/command_line.hpp"

namespace warpscope::cli {

/// `streams`, `explain`, `record` and `calibrate`.
void add_timeline_commands(CLI::App& app, Action& action);

}  // namespace warpscope::cli
