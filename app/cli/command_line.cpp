#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <exception>
#include <new>

#include "cli/kernel_commands.hpp"
#include "cli/timeline_commands.hpp"
#include "cli/window_commands.hpp"

namespace warpscope::cli {

int run_command_line(int argc, char** argv) {
  CLI::App app{"Warpscope shows what a CUDA launch really does, with or without a GPU.", "warpscope"};
  app.set_version_flag("--version", "Warpscope " WARPSCOPE_VERSION);
  app.require_subcommand(0, 1);

  Action action;
  add_window_commands(app, action);
  add_kernel_commands(app, action);
  add_timeline_commands(app, action);

  try {
    app.parse(argc, argv);
    return action();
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
