#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace warpscope::cli {

enum class ExitStatus { done = 0, kernel_error = 1, bad_input = 2 };

/// What to do once parsing has ended. A subcommand's callback sets it; it returns the process's exit status.
using Action = std::function<int()>;

int run_command_line(int argc, char** argv);

}  // namespace warpscope::cli
