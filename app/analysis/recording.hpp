#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/engine.hpp"
#include "analysis/live_memory.hpp"
#include "analysis/probe_plan.hpp"
#include "analysis/rules/records.hpp"

namespace warpscope {

/// A run as an engine leaves it, before it is made into a Profile.
struct Recording {
  std::vector<rules::Counter> counters;
  /// By rules::fault_slot; it may be empty where there was none.
  std::vector<rules::Fault> faults;
  std::vector<std::uint64_t> bytes_written;
  std::vector<HeatBin> heat;
  bool has_sm_times = false;

  /// One cursor for each warp of the selected block, and equal shares of the other two.
  std::vector<rules::LogCursor> cursors;
  std::span<const rules::Event> events;
  std::span<const rules::AccessEvent> accesses;

  std::vector<rules::Print> prints;
  bool dropped_prints = false;
  /// A loop gave way to other threads, so how often it ran was a matter of timing.
  bool yielded = false;
  bool stopped = false;
  double milliseconds = 0;
};

/// Copies memory as the run left it, from an address as the kernel sees it. Returns how many bytes exist there.
using MemoryReader = std::function<std::size_t(std::uint64_t address, std::span<std::byte> out)>;

/// Everything about a run that both engines are given.
struct RunInputs {
  const Program& program;
  const ProbePlan& plan;
  const Launch& launch;
  const RunOptions& options;
  /// In a whole program, its memory, which takes the place of Launch::buffers.
  std::span<const LiveArray> live_arrays;

  std::uint64_t warps() const { return launch.grid.count() * launch.warps_per_block(); }
  /// A power of two.
  std::uint64_t warps_per_bin() const;
  std::uint64_t heat_bins() const { return (warps() + warps_per_bin() - 1) / warps_per_bin(); }
  std::uint64_t steps_per_warp() const { return options.step_limit / launch.warps_per_block(); }
  bool shows_buffer() const { return options.canvas != nullptr && options.shown < launch.buffers.size(); }
  /// Other grids may follow, so the picture waits for Engine::present.
  bool keeps_picture() const { return options.ancestor || program.kernel.uses_device_runtime; }
};

/// How long one block may take, whatever its steps: 6 s, or more where the step limit has been raised.
std::chrono::duration<double> time_limit(const RunOptions& options);

Profile make_profile(const RunInputs& inputs, Recording recording, const MemoryReader& read);

// Its parts.
BlockLog make_log(const RunInputs& inputs, const Recording& recording);
std::vector<Finding> make_findings(const RunInputs& inputs, const Recording& recording, const MemoryReader& read);
std::string format_prints(std::vector<rules::Print> prints, const MemoryReader& read);
std::string read_string(std::uint64_t address, const MemoryReader& read);

}  // namespace warpscope
