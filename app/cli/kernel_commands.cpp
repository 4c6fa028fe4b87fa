#include "cli/kernel_commands.hpp"

#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <memory>
#include <ranges>

#include "analysis/device_profiles.hpp"
#include "analysis/line_counts.hpp"
#include "analysis/npy.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "cli/kernel_reports.hpp"
#include "cli/launch_options.hpp"
#include "compile/compile.hpp"

namespace warpscope::cli {
namespace {

struct Options {
  std::string file;
  LaunchOptions launch;
  std::vector<std::string> saves;
  std::string csv;
  std::uint64_t step_limit = RunOptions().step_limit;
  bool json = false;
  bool time = false;
};

int print_devices(const Options& options) {
  fmt::print("{}", options.json ? devices_json() : devices_text());
  return static_cast<int>(ExitStatus::done);
}

int print_kernels(const Options& options) {
  const Interrupt interrupt;
  const SourceRequest source = options.launch.request(options.file).source;
  const std::uint32_t architecture = device_profile("").limits.architecture;
  const auto module = compile(source, architecture, interrupt.token());
  const std::vector<Signature> kernels = source.kernel.empty()
                                             ? list_kernels(*module, source, architecture, interrupt.token())
                                             : std::vector{find_kernel(*module, source)};
  fmt::print("{}", options.json ? kernels_json(kernels) : kernels_text(kernels, module->templates));
  if (kernels.empty()) fmt::print(stderr, "{} defines no kernel.\n", options.file);
  for (const std::string& assumption : module->assumptions) fmt::print(stderr, "Assumed: {}\n", assumption);
  return static_cast<int>(ExitStatus::done);
}

void save_buffers(const Options& options, const Analysis& analysis, Engine& engine) {
  const std::vector<Buffer>& buffers = analysis.launch.buffers;
  for (const std::string& save : options.saves) {
    const auto [name, file] = split_assignment("--save", save);
    const auto buffer = std::ranges::find(buffers, name, &Buffer::name);
    if (buffer == buffers.end())
      throw InputError("there is no buffer '{}' to save; the launch has: {}", name,
                       fmt::join(buffers | std::views::transform(&Buffer::name), ", "));
    Bytes contents(buffer->contents->size());
    engine.read(static_cast<std::uint32_t>(buffer - buffers.begin()), 0, contents);
    write_file_atomically(file, format_npy(buffer->type, buffer->shape, contents));
  }
}

int analyze(const Options& options) {
  const Interrupt interrupt;
  AnalysisRequest request = options.launch.request(options.file);
  request.want_listing = false;
  request.run.step_limit = options.step_limit;
  Analyzer analyzer(options.launch.engine(), options.launch.gpu_ordinal());
  const Analysis analysis = analyzer.analyze(request, interrupt.token());

  save_buffers(options, analysis, analyzer.engine());
  if (!options.csv.empty()) write_file_atomically(options.csv, line_counts_csv(*analysis.program, analysis.profile));
  const bool has_error = analysis.profile.first_error() != nullptr;
  std::optional<gpu::KernelTime> time;
  if (options.time && has_error) fmt::print(stderr, "The kernel was not timed, because it has an error finding.\n");
  if (options.time && !has_error) time = time_launch(analysis, options.launch.gpu_ordinal(), interrupt.token());
  fmt::print("{}", options.json ? analysis_json(analysis, time) : analysis_text(analysis, time));
  return static_cast<int>(has_error ? ExitStatus::kernel_error : ExitStatus::done);
}

}  // namespace

void add_kernel_commands(CLI::App& app, Action& action) {
  const auto options = std::make_shared<Options>();
  const auto add = [&](const char* name, const char* description, int (*command)(const Options&)) -> CLI::App& {
    CLI::App& subcommand = *app.add_subcommand(name, description);
    subcommand.add_flag("--json", options->json, "Print JSON");
    subcommand.callback([&action, options, command] { action = [options, command] { return command(*options); }; });
    return subcommand;
  };
  const auto add_file = [&](CLI::App& subcommand) {
    subcommand.add_option("FILE", options->file, "A .cu, .cuh or .ptx file")->required();
  };

  add("devices", "List the GPUs and device profiles, and say what is wrong where a GPU cannot be used", print_devices);

  CLI::App& kernels = add("kernels", "List a file's kernels and their parameters", print_kernels);
  add_file(kernels);
  options->launch.add_source_options(kernels);

  CLI::App& run = add("analyze", "Run one launch and report its counts and findings", analyze);
  add_file(run);
  options->launch.add_to(run);
  run.add_option("--save", options->saves, "Write a buffer as the kernel left it")
      ->type_name("NAME=OUT.npy")
      ->allow_extra_args(false);
  run.add_option("--csv", options->csv, "Write the counts of each line")->type_name("OUT.csv");
  run.add_option("--max-steps", options->step_limit, "The warp instructions that one block may execute")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  run.add_flag("--time", options->time, "Also time the kernel without probes; needs a GPU");
  run.footer(
      "Whatever is left out gets a default, which the report names.\n\nExamples:\n"
      "  warpscope analyze blur.cu\n"
      "  warpscope analyze saxpy.cu --grid 4096 --block 256 --arg n=1048576 --arg x=@x.npy --save y=y.npy\n"
      "  warpscope analyze gemm.cuh --kernel 'gemm<64,8>' --json");
}

}  // namespace warpscope::cli
