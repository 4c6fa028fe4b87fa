#pragma once

#include "cli/command_line.hpp"

namespace warpscope::cli {

/// The window and its options, which are the action unless a subcommand sets another, and `lessons`.
void add_window_commands(CLI::App& app, Action& action);

}  // namespace warpscope::cli
