#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/analyzer.hpp"
#include "ptx/types.hpp"

namespace warpscope::lessons {

enum class View : std::uint8_t { grid, divergence, banks, memory, occupancy, timeline, sweep, launches };

/// What colours the Grid view.
enum class Coloring : std::uint8_t { value, pixels, block, warp, lane, writes, reads, divergence, sm, time };

/// What the user has pointed at. Each view picks the most telling step that fits whatever is left open.
struct Selection {
  std::uint64_t block = 0;
  std::optional<std::uint32_t> warp;
  std::optional<std::uint32_t> lane;
  std::optional<ptx::Location> line;
  /// Indexes BlockLog::steps.
  std::optional<std::uint32_t> step;

  friend bool operator==(const Selection&, const Selection&) = default;
};

/// Text by name. In any value, `{formula}` follows the setup's other numbers; see fill_in.
using Values = std::map<std::string, std::string>;

/// How the source is run as a whole program. Nothing here makes it run.
struct ProgramSetup {
  /// The Timeline view shows the program rather than an experiment.
  bool shown = false;
  /// Words with spaces between, quoted as for a shell.
  std::string arguments;
  /// How many devices the program sees where there is no GPU.
  std::uint32_t devices = 1;
  /// On the CPU runtime even where there is a GPU: for a program that would fault one, or whose mistake only it sees.
  bool on_cpu = false;

  static constexpr std::uint32_t max_devices = 8;
  friend bool operator==(const ProgramSetup&, const ProgramSetup&) = default;
};

/// Everything that the user has chosen: what a lesson starts from, and what a setup file keeps.
struct Setup {
  /// The lesson that it came from, if any.
  std::string lesson;
  /// Its kernel and defines may hold formulas. No file means no kernel, as in a lesson about streams.
  SourceRequest source;
  /// grid.x to block.z, shared, max_steps, launches, and the Grid view's row_length and columns. The rest get
  /// defaults.
  Values launch;
  /// Formulas that entries of `launch` go back to when their lock is switched on.
  Values locks;
  Values arguments;
  /// With more than one of `launches`: for each of these buffers, the one whose result it gets for the next launch.
  Values feedback;
  /// Numbers that exist only for formulas.
  Values variables;
  std::string show;
  std::string device;
  /// The launch of a program that `launch` and `arguments` start from, if any.
  std::shared_ptr<const Capture> capture;
  ProgramSetup program;

  /// A trace file, or else the parameters of an experiment.
  std::filesystem::path trace;
  Values timeline;

  View view = View::grid;
  Coloring coloring = Coloring::value;
  Selection selection;
  /// Also times the two ways in which the buffer on show can reach OpenGL.
  bool time_interop = false;

  /// Changes one value, as `--set NAME=VALUE` does. NAME is an argument, define or variable of the setup; an entry of
  /// `launch`; grid, block, kernel, show, device, color or as_written; `define.NAME` or `arg.NAME`;
  /// `program.arguments`, `program.devices` or `program.on_cpu`. Anything else becomes an argument, or a timeline
  /// parameter where the timeline is the view. Throws InputError.
  void set(const std::string& name, const std::string& value);
  /// The text under one of those names, with its formulas.
  std::optional<std::string> get(const std::string& name) const;
  /// The same as a number; also `threads_per_block`. Throws InputError for a bad formula.
  std::optional<double> number(const std::string& name) const;
  /// How many times in a row the kernel runs: at least once. Throws InputError for a bad formula.
  std::uint32_t launches() const;

  /// With every formula worked out. Throws InputError.
  AnalysisRequest request() const;
  /// Takes over all that `request` states, except its file.
  void adopt(const AnalysisRequest& request);
  void set_shape(std::string_view which, const Dim3& size);

  friend bool operator==(const Setup&, const Setup&) = default;
};

/// A name of Setup::set without any `arg.` or `define.` before it.
std::string bare_name(const std::string& name);

/// A path with no links or dots, as a Module names its sources. Every path in a Setup has this form.
std::filesystem::path real_path(const std::filesystem::path& path);
/// Where the lessons' own source files are. Nothing there is ever written.
std::filesystem::path shipped_sources();

/// The `warpscope analyze` command for a request, quoted for a POSIX shell. `capture` is where its capture is saved.
std::string command_line(const AnalysisRequest& request, const std::filesystem::path& capture = {});

}  // namespace warpscope::lessons
