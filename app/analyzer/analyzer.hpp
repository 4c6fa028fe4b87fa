#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/device.hpp"
#include "analysis/engine.hpp"
#include "analysis/occupancy.hpp"
#include "analyzer/request.hpp"
#include "compile/module.hpp"

namespace warpscope {

enum class EngineChoice : std::uint8_t { automatic, gpu, cpu };

struct AnalysisRequest {
  SourceRequest source;
  LaunchRequest launch;
  /// The buffer on show, by name. Empty for the one most written.
  std::string show;
  /// The device profile for the CPU engine, by id. Empty for the default.
  std::string device;
  /// False lets the first picture come before the machine-code mapping; see Analysis::provisional.
  bool wait_for_machine_code = true;
  /// False saves disassembling a kernel whose counts cannot depend on it; MachineCode::listing is then empty.
  bool want_listing = true;
  /// Where either engine will do, takes the CPU's, which need not wait for ptxas. Such an analysis is provisional.
  bool avoid_gpu = false;
  /// By name: what buffers start from, in place of what `launch` says that they hold. Each has its buffer's size.
  std::map<std::string, std::shared_ptr<const Bytes>> contents;
  /// `shown` is filled in from `show`.
  RunOptions run;
};

struct Analysis {
  std::shared_ptr<const Module> module;
  Signature signature;
  std::shared_ptr<const Program> program;

  /// The request with every default filled in, and the names of what was defaulted ("grid", "n").
  LaunchRequest stated;
  std::vector<std::string> defaulted;
  Launch launch;
  /// It comes from a capture in which some pointer lies inside a buffer, or leads to a variable.
  bool is_tangled = false;

  /// Its findings hold the advice too, errors first.
  Profile profile;
  DeviceLimits device;
  Occupancy occupancy;
  bool ran_on_gpu = false;

  /// The buffer on show, and its width, height and depth: as given, else inferred from the stores, else near square.
  /// The last row may be partly past the buffer's end.
  std::optional<std::uint32_t> shown;
  Dim3 shown_shape;
  /// It was made without the machine-code mapping, or kept off the GPU: ask again, waiting, for the final answer.
  bool provisional = false;
};

/// The one path from source and launch to an Analysis, for the window and the command line. It keeps the last
/// module, program and buffers, so a request that changes only the launch costs only the run. Use it from one thread.
class Analyzer {
 public:
  /// Throws InputError where `choice` is a GPU and there is none.
  explicit Analyzer(EngineChoice choice, int gpu_ordinal = 0);
  ~Analyzer();

  /// Throws CompileError, InputError or Cancelled.
  Analysis analyze(const AnalysisRequest& request, const std::stop_token& stop = {});

  /// For reading buffers as the last analysis left them.
  Engine& engine();
  bool uses_gpu() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpscope
