#pragma once

#include "cli/command_line.hpp"

namespace warpscope::cli {

/// `devices`, `kernels` and `analyze`.
void add_kernel_commands(CLI::App& app, Action& action);

}  // namespace warpscope::cli
