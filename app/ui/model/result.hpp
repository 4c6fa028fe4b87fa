#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/request_cost.hpp"
#include "analysis/rules/lanes.hpp"
#include "analyzer/analyzer.hpp"
#include "lessons/facts.hpp"
#include "lessons/setup.hpp"
#include "render/picture.hpp"

namespace warpscope::ui {

using lessons::Coloring;
using lessons::Selection;
using lessons::View;

inline constexpr std::uint32_t sector_bytes = 32;

/// All that decides a Result.
struct Job {
  SourceRequest source;
  LaunchRequest launch;
  std::string show;
  std::string device;
  std::uint64_t block = 0;
  std::uint64_t step_limit = RunOptions().step_limit;
  bool count_reads = false;
  bool want_listing = false;
  /// The user's word on the rows of the buffer on show; 0 leaves it to the analysis.
  std::uint32_t row_length = 0;
  std::uint32_t columns = 0;
  /// As in lessons::Setup. The result is that of the last launch.
  lessons::Values feedback;
  std::uint32_t launches = 1;
  bool time_interop = false;

  friend bool operator==(const Job&, const Job&) = default;
};

/// What views need to know about one step of the selected block.
struct StepNote {
  /// For a branch, the lanes that jumped, and whether others did not.
  std::uint32_t jumped = 0;
  bool splits = false;
  /// For a request that the machine code makes: its space, and its passes or sectors against the fewest possible.
  std::optional<ptx::Space> space;
  std::uint8_t cost = 0;
  std::uint8_t ideal = 0;
};

/// One analysis, with what the views derive from it. It is built on the worker, and immutable once shared.
struct Result {
  Job job;
  Analysis analysis;
  /// Null where the kernel has no buffer, or there is no OpenGL.
  std::shared_ptr<const render::Picture> picture;
  /// Only the selected block has run.
  bool partial = false;
  /// Why a GPU's picture was copied rather than shared.
  std::string copy_reason;

  Counts totals;
  std::map<ptx::Location, Counts> lines;
  /// Those of lessons::facts_of, the scalar arguments, and `elements`, `unwritten` and `overwritten`.
  lessons::Facts facts;
  /// One for each step of the log.
  std::vector<StepNote> notes;
  /// For each warp of the selected block, its steps.
  std::vector<std::vector<std::uint32_t>> warp_steps;

  /// Fills in everything from `totals` on.
  void derive();

  const Launch& launch() const { return analysis.launch; }
  const Profile& profile() const { return analysis.profile; }
  const BlockLog& log() const { return analysis.profile.log; }
  const ptx::Kernel& kernel() const { return analysis.program->kernel; }
  const ptx::Instruction& instruction_at(std::uint32_t step) const {
    return kernel().code[log().steps[step].instruction];
  }
  /// Null for a step that touches no memory.
  const LoggedAccess* access_at(std::uint32_t step) const;
  MachineRequest request_at(std::uint32_t step) const;
  bool has_errors() const { return facts.at("errors") > 0; }
  /// "Line 9", with the file's name where it is not the one that was opened.
  std::string line_name(ptx::Location location) const;
};

/// The distinct pieces of `unit` bytes that a request touches, by number, in order.
std::vector<std::uint64_t> units_touched(const MachineRequest& request, std::uint32_t unit);

using rules::has_lane;

/// Whether a view has something of its own to show for a step: in Banks a shared request, in Memory any other.
bool concerns(View view, const StepNote& note);

/// The step that a view shows: the selected one or the nearest that concerns it; where none is selected, the most
/// wasteful one in the selected warp and line.
std::optional<std::uint32_t> focus_step(const Result& result, const Selection& selection, View view);

}  // namespace warpscope::ui
