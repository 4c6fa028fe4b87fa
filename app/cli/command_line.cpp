#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cerrno>
#include <exception>
#include <new>
#include <system_error>

#include "base/bundle.hpp"
#include "base/error.hpp"
#include "cli/kernel_commands.hpp"
#include "cli/timeline_commands.hpp"
#include "cli/window_commands.hpp"

namespace warpscope::cli {

int run_command_line(int argc, char** argv) {
  use_system_data_if_bundled();
  CLI::App app{"Warpscope shows what a CUDA launch really does, with or without a GPU.", "warpscope"};
  app.set_version_flag("--version", "Warpscope " WARPSCOPE_VERSION);
  app.require_subcommand(0, 1);

  Action action;
  add_window_commands(app, action);
  add_kernel_commands(app, action);
  add_timeline_commands(app, action);
  // Set last, since subcommands take over the footer that their parent has when they are added.
  app.footer(
      "Examples:\n"
      "  warpscope                                  the first lesson\n"
      "  warpscope kernel.cu                        your own file\n"
      "  warpscope analyze kernel.cu --block 256    its counts and bugs, as text\n"
      "  warpscope --lesson bank-conflicts --screenshot banks.png\n"
      "  warpscope devices                          what works on this machine");

  try {
    app.parse(argc, argv);
    const int status = action();
    if (std::fflush(stdout) != 0)
      throw InputError("cannot write the output: {}", std::generic_category().message(errno));
    return status;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "warpscope: this machine does not have enough memory for that\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "warpscope: {}\n", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}

}  // namespace warpscope::cli
