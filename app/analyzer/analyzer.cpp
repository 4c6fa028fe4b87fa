#include "analyzer/analyzer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analysis/advice.hpp"
#include "analysis/check_launch.hpp"
#include "analysis/device_profiles.hpp"
#include "analysis/launch_tree.hpp"
#include "analyzer/captured_launch.hpp"
#include "analyzer/choose_gpu.hpp"
#include "analyzer/defaults.hpp"
#include "analyzer/guessing.hpp"
#include "analyzer/shown.hpp"
#include "compile/assemble.hpp"
#include "compile/compile.hpp"
#include "compile/make_program.hpp"
#include "cpu/cpu_engine.hpp"
#include "gpu/gpu_engine.hpp"

namespace warpscope {
namespace {

constexpr double ptxas_ms = 25;
/// With no more than these a thread, every legal block fits.
constexpr std::uint32_t registers_of_any_block = 64;

std::optional<std::uint32_t> buffer_named(const Launch& launch, const std::string& name) {
  const auto found = std::ranges::find(launch.buffers, name, &Buffer::name);
  return found != launch.buffers.end() ? std::optional<std::uint32_t>(found - launch.buffers.begin()) : std::nullopt;
}

}  // namespace

struct Analyzer::State {
  std::optional<gpu::Gpu> gpu;
  bool may_fall_back = false;
  /// For the request in hand.
  bool avoids_gpu = false;
  std::unique_ptr<Engine> gpu_engine;
  std::unique_ptr<Engine> cpu_engine = cpu::make_engine();
  /// The one that ran last.
  Engine* engine = cpu_engine.get();
  Binder binder;

  SourceRequest source;
  std::uint32_t architecture = 0;
  std::shared_ptr<const Module> module;
  MappedProgram mapped;
  /// The kernels that it has launched, by symbol, and how far they are to be mapped.
  std::map<std::string, MappedProgram> children;
  Mapping wanted_of_children = Mapping::pending;

  /// The last request for this module, and the guesses that it ended with.
  std::optional<std::pair<LaunchRequest, LaunchRequest>> settled;
  /// Set while requests come with a capture.
  std::optional<CapturedLaunch> captured;
  std::string most_written_name;

  /// The last run of a whole grid, if running it again costs less than waiting for ptxas. An edit of that kernel is
  /// then first answered with the registers that it had.
  struct QuickRun {
    std::string symbol;
    std::uint32_t registers = 0;
  };
  std::optional<QuickRun> quick_run;

  void load(const AnalysisRequest& request, Analysis& analysis, const std::stop_token& stop) {
    if (!module || source != request.source || architecture != analysis.device.architecture ||
        !std::ranges::all_of(module->inputs, &FileStamp::is_current)) {
      module = compile(request.source, analysis.device.architecture, stop);
      source = request.source;
      architecture = analysis.device.architecture;
      mapped = {};
      children.clear();
      settled.reset();
    }
    analysis.module = module;
    analysis.signature = find_kernel(*module, source);
    const Mapping final_mapping = request.want_listing ? Mapping::complete : Mapping::counts;
    avoids_gpu = request.avoid_gpu && gpu && may_fall_back;
    const bool skips_ptxas = (!gpu || avoids_gpu) && quick_run && quick_run->symbol == analysis.signature.symbol;
    const Mapping wanted = request.wait_for_machine_code ? final_mapping
                           : skips_ptxas                 ? Mapping::none
                                                         : Mapping::pending;
    if (!mapped.program || mapped.mapping < wanted) {
      if (mapped.mapping == Mapping::none) settled.reset();  // The true registers may need a smaller block.
      mapped = make_program(*module, analysis.signature, architecture, wanted, stop,
                            quick_run ? std::min(quick_run->registers, registers_of_any_block) : 0);
    }
    analysis.program = mapped.program;
    analysis.provisional = mapped.mapping < final_mapping || avoids_gpu;
    wanted_of_children = std::clamp(wanted, Mapping::pending, Mapping::counts);
  }

  std::shared_ptr<const Program> child(const std::string& symbol, Analysis& analysis, const std::stop_token& stop) {
    if (symbol == analysis.program->kernel.symbol) return analysis.program;
    MappedProgram& known = children[symbol];
    if (!known.program || known.mapping < wanted_of_children)
      known = make_program(*module, {.symbol = symbol}, architecture, wanted_of_children, stop);
    analysis.provisional |= known.mapping == Mapping::pending;
    return known.program;
  }

  void execute(const RunOptions& options, Analysis& analysis, const std::stop_token& stop) {
    const auto run_on = [&](Engine& chosen) {
      engine = &chosen;
      analysis.ran_on_gpu = engine == gpu_engine.get();
      const ChildKernels kernels{module->ptx, analysis.device,
                                 [&](const std::string& symbol) { return child(symbol, analysis, stop); }};
      analysis.profile = run_with_children(chosen, analysis.program, analysis.launch, options, kernels, stop);
    };
    if (!gpu || avoids_gpu) return run_on(*cpu_engine);
    std::string obstacle;
    try {
      if (!gpu_engine) gpu_engine = gpu::make_engine(*gpu, assemble);
      return run_on(*gpu_engine);
    } catch (const std::runtime_error& error) {
      throw_if_cancelled(stop);
      if (!may_fall_back) throw;
      obstacle = error.what();
    }
    run_on(*cpu_engine);
    analysis.profile.notes.push_back(
        fmt::format("The CPU engine ran this, because the GPU engine could not: {}", obstacle));
  }

  /// Binds and runs `analysis.stated`.
  void run(const AnalysisRequest& request, const std::vector<Slot>& slots, Analysis& analysis,
           const std::stop_token& stop) {
    const LaunchRequest& stated = analysis.stated;
    check_launch(analysis.device, *analysis.program, *stated.grid, *stated.block, *stated.shared_bytes);
    const ptx::Kernel& kernel = analysis.program->kernel;
    Launch& launch = analysis.launch =
        captured ? captured->bind(binder, slots, kernel, stated) : binder.bind(slots, kernel, stated);
    for (Buffer& buffer : launch.buffers)
      buffer.size_is_guessed = !captured && !request.launch.arguments.contains(buffer.name);
    for (const auto& [name, contents] : request.contents) {
      const std::optional<std::uint32_t> number = buffer_named(launch, name);
      if (number && launch.buffers[*number].contents->size() == contents->size())
        launch.buffers[*number].contents = contents;
    }

    analysis.shown = buffer_named(launch, request.show.empty() ? most_written_name : request.show);
    if (!analysis.shown && !request.show.empty())
      throw InputError("there is no buffer '{}' to show; the launch has {}", request.show,
                       launch.buffers.empty()
                           ? "none"
                           : fmt::format("{}", fmt::join(launch.buffers | std::views::transform(&Buffer::name), ", ")));
    if (!analysis.shown) analysis.shown = likely_output(launch);

    RunOptions options = request.run;
    options.shown = analysis.shown.value_or(0);
    if (!analysis.shown) options.canvas = nullptr;
    // The picture's width is read from a block's stores.
    if (options.canvas != nullptr || options.selected_block)
      options.selected_block = std::min(options.selected_block.value_or(0), launch.grid.count() - 1);
    execute(options, analysis, stop);

    if (!analysis.shown || !request.show.empty()) return;
    analysis.shown = most_written(analysis.profile, options.shown);
    most_written_name = launch.buffers[*analysis.shown].name;
    if (options.canvas == nullptr || std::exchange(options.shown, *analysis.shown) == *analysis.shown) return;
    execute(options, analysis, stop);
  }

  void run_from_capture(const AnalysisRequest& request, const std::vector<Slot>& slots, Analysis& analysis,
                        const std::stop_token& stop) {
    if (!captured || !captured->is_for(request.launch, module))
      captured.emplace(request.launch.capture, module, analysis.signature, analysis.program->kernel);
    analysis.stated = captured->complete(request.launch);
    analysis.is_tangled = captured->is_tangled();
    run(request, slots, analysis, stop);
    std::ranges::copy(captured->notes(), std::back_inserter(analysis.profile.notes));
  }

  void run_from_defaults(const AnalysisRequest& request, const std::vector<Slot>& slots, Analysis& analysis,
                         const std::stop_token& stop) {
    captured.reset();
    const Defaults defaults(*module, analysis.program->kernel, slots, analysis.device, request.launch, binder);
    analysis.defaulted = defaults.defaulted();
    const auto is_file = [](const auto& argument) { return argument.second.starts_with('@'); };
    if (settled && settled->first == request.launch) {
      analysis.stated = settled->second;
      run(request, slots, analysis, stop);
    } else {
      run_with_guesses(defaults, analysis, [&] { run(request, slots, analysis, stop); });
      // One block cannot vouch for the sizes, and a file may change.
      if (!request.run.only_selected_block && std::ranges::none_of(request.launch.arguments, is_file))
        settled = {request.launch, analysis.stated};
    }
    mention_guesses(defaults, analysis);
  }
};

Analyzer::Analyzer(EngineChoice choice, int gpu_ordinal) : state_(std::make_unique<State>()) {
  state_->gpu = choose_gpu(choice, gpu_ordinal);
  state_->may_fall_back = choice == EngineChoice::automatic;
}

Analyzer::~Analyzer() = default;

Engine& Analyzer::engine() { return *state_->engine; }
bool Analyzer::uses_gpu() const { return state_->gpu.has_value(); }

Analysis Analyzer::analyze(const AnalysisRequest& request, const std::stop_token& stop) {
  State& state = *state_;
  Analysis analysis{.device = state.gpu ? state.gpu->limits : device_profile(request.device).limits};
  state.load(request, analysis, stop);

  const Module& module = *analysis.module;
  const Program& program = *analysis.program;
  const std::vector<Slot> slots = slots_of(module, analysis.signature, program.kernel);
  check_argument_names(module, analysis.signature, slots, request.launch);
  if (request.launch.capture) {
    state.run_from_capture(request, slots, analysis, stop);
  } else {
    state.run_from_defaults(request, slots, analysis, stop);
  }

  const Launch& launch = analysis.launch;
  Profile& profile = analysis.profile;
  analysis.occupancy =
      occupancy(analysis.device, {static_cast<std::uint32_t>(launch.block.count()), program.machine.registers,
                                  program.kernel.static_shared_bytes + launch.dynamic_shared_bytes});
  if (analysis.shown) analysis.shown_shape = shape_to_show(analysis);
  if (!request.run.only_selected_block) {
    state.quick_run.reset();
    if (profile.analysis_ms < ptxas_ms) state.quick_run = {analysis.signature.symbol, program.machine.registers};
  }
  if (state.mapped.mapping <= Mapping::pending)
    profile.inexact.emplace_back(
        "The machine code is still being read; it may merge or remove accesses, or need other registers.");
  std::ranges::stable_sort(profile.findings, {}, &Finding::severity);
  const auto entry = std::ranges::find(module.ptx.functions, program.kernel.symbol, &ptx::Function::name);
  std::ranges::move(advise(program, launch, profile, analysis.device, entry->location),
                    std::back_inserter(profile.findings));
  return analysis;
}

}  // namespace warpscope
