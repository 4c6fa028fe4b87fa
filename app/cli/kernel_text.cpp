#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analysis/device_profiles.hpp"
#include "analysis/launch_tree.hpp"
#include "analysis/line_counts.hpp"
#include "analysis/names.hpp"
#include "analysis/values.hpp"
#include "base/text.hpp"
#include "cli/kernel_reports.hpp"
#include "cli/machine_checks.hpp"
#include "gpu/devices.hpp"

namespace warpscope::cli {
namespace {

std::string summary(const DeviceLimits& device) {
  return fmt::format("{:<22} sm_{}, {} SMs, {} threads and {} KiB shared memory each", device.name, device.architecture,
                     device.sm_count, device.max_threads_per_sm, device.shared_bytes_per_sm >> 10);
}

std::string place(const Program& program, ptx::Location line) {
  return fmt::format("{}:{}", std::filesystem::path(file_of(program, line)).filename().string(), line.line);
}

std::string arguments_text(const Analysis& analysis) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& value) {
    text += fmt::format("  {:<14} {}{}\n", name, value,
                        std::ranges::count(analysis.defaulted, name) > 0 ? "  (default)" : "");
  };
  add("grid", to_string(analysis.launch.grid));
  add("block", to_string(analysis.launch.block));
  if (analysis.launch.dynamic_shared_bytes != 0)
    add("shared", fmt::format("{} bytes", analysis.launch.dynamic_shared_bytes));
  std::map<std::string, std::string> rest = analysis.stated.arguments;
  for (const Field& parameter : analysis.signature.parameters)
    if (const auto argument = rest.extract(parameter.name)) add(argument.key(), argument.mapped());
  for (const auto& [name, value] : rest) add(name, value);
  return text;
}

std::string totals_text(const Analysis& analysis) {
  const Counts totals = analysis.profile.totals();
  const auto global = [](std::uint64_t requests, std::uint64_t sectors) {
    if (requests == 0) return std::string("none");
    return fmt::format("{} requests, {} sectors ({:.3g} a request)", requests, sectors,
                       static_cast<double>(sectors) / static_cast<double>(requests));
  };
  return fmt::format(
      "  warps          {}\n  branches       {}, of which {} divergent\n"
      "  shared memory  {} loads and {} stores in {} passes (ideal {})\n  global loads   {}\n  global stores  {}\n"
      "  occupancy      {:.3g}%, limited by {}; {} registers a thread\n",
      analysis.profile.warps, totals.branches, totals.divergent_branches, totals.shared_load_requests,
      totals.shared_store_requests, totals.shared_wavefronts, totals.shared_ideal_wavefronts,
      global(totals.global_load_requests, totals.global_load_sectors),
      global(totals.global_store_requests, totals.global_store_sectors), analysis.occupancy.percent,
      dashed_name(analysis.occupancy.limiter), analysis.program->machine.registers);
}

std::string lines_text(const Program& program, const Profile& profile) {
  constexpr const char* row = "  {:>5}  {:>19}  {:>17}  {:>19}  {}\n";
  const auto pair = [](std::uint64_t a, std::uint64_t b) { return b == 0 ? "" : fmt::format("{}/{}", a, b); };
  std::string text;
  std::optional<std::uint32_t> file;
  std::vector<std::string_view> source;
  for (const auto& [line, counts] : counts_by_line(program, profile)) {
    const std::uint64_t requests = counts.global_load_requests + counts.global_store_requests;
    if (counts.branches + counts.shared_wavefronts + requests == 0) continue;
    if (std::exchange(file, line.file) != line.file) {
      source =
          split(program.sources.contains(line.file) ? std::string_view(program.sources.at(line.file).text) : "", '\n');
      text += '\n' + fmt::format(row, "line", "divergent/branches", "passes/ideal", "sectors/requests",
                                 std::filesystem::path(file_of(program, line)).filename().string());
    }
    text += fmt::format(row, line.line, pair(counts.divergent_branches, counts.branches),
                        pair(counts.shared_wavefronts, counts.shared_ideal_wavefronts),
                        pair(counts.global_load_sectors + counts.global_store_sectors, requests),
                        fmt::format("{:.72}", line.line - 1 < source.size() ? trim(source[line.line - 1]) : ""));
  }
  return text;
}

std::string tree_text(const LaunchTree& tree) {
  constexpr std::size_t max_rows = 60;
  constexpr std::uint32_t max_indents = 16;
  std::string text =
      fmt::format("Launches: {}, to a depth of {}, with {} warps in all. The counts above are launch 0's.\n",
                  tree.count, tree.depth, tree.warps);
  const std::size_t rows = std::min(tree.launches.size(), max_rows);
  for (std::size_t i = 0; i < rows; ++i) {
    const TreeLaunch& launch = tree.launches[i];
    text += fmt::format("  {:>3}  {:{}}{}", i, "", 2 * std::min(launch.depth, max_indents), launch_text(launch));
    if (i > 0) text += fmt::format("  {}", origin_text(tree, launch));
    text += launch.failure.empty() ? "\n" : ": failed\n";
  }
  if (rows < tree.count) text += fmt::format("       and {} more; see --json\n", tree.count - rows);
  return text + '\n';
}

}  // namespace

std::string devices_text() {
  std::string text;
  for (const Check& check : machine_checks()) {
    text += fmt::format("{:<12} {}\n", check.part, check.state);
    if (!check.next_step.empty()) text += fmt::format("{:<12} {}\n", "", check.next_step);
  }
  if (!gpu::survey().gpus.empty()) text += "\nGPUs (--gpu NUMBER)\n";
  for (const gpu::Gpu& gpu : gpu::survey().gpus)
    text += fmt::format("  {:<8} {}; {} MiB\n", gpu.ordinal, summary(gpu.limits), gpu.memory_bytes >> 20);
  text += fmt::format("\nProfiles for the CPU engine (--device ID; the default is {})\n", device_profile("").id);
  for (const DeviceProfile& profile : device_profiles())
    text += fmt::format("  {:<8} {}\n  {:<8} {}\n", profile.id, summary(profile.limits), "", profile.provenance);
  return text;
}

std::string kernels_text(const std::vector<Signature>& kernels, const std::vector<KernelTemplate>& templates) {
  std::string text;
  const auto declared = [](const Field& field) { return field.type + ' ' + field.name; };
  for (const Signature& kernel : kernels)
    text += fmt::format("{}:{}: {}({})\n", kernel.file.filename().string(), kernel.line,
                        kernel.name.ends_with(')') ? kernel.name.substr(0, kernel.name.find('(')) : kernel.name,
                        fmt::join(kernel.parameters | std::views::transform(declared), ", "));
  for (const KernelTemplate& kernel : templates)
    text += fmt::format("{}:{}: template {}<{}>\n", kernel.file.filename().string(), kernel.line, kernel.name,
                        fmt::join(kernel.parameters | std::views::transform(&KernelTemplate::Parameter::name), ", "));
  return text;
}

std::string analysis_text(const Analysis& analysis, const std::optional<gpu::KernelTime>& time) {
  const Program& program = *analysis.program;
  const Profile& profile = analysis.profile;
  std::string text =
      fmt::format("{} ({}:{}), {} the {}, {:.2f} ms\n\n{}\n{}{}\n", analysis.signature.name,
                  analysis.signature.file.filename().string(), analysis.signature.line,
                  analysis.ran_on_gpu ? "on" : "on the CPU engine as", analysis.device.name, profile.analysis_ms,
                  arguments_text(analysis), totals_text(analysis), lines_text(program, profile));
  if (profile.tree) text += tree_text(*profile.tree);
  if (time)
    text += fmt::format("Without probes it takes {:.4g} ms (median of {} runs; {:.4g} to {:.4g}).\n\n", time->median_ms,
                        time->runs, time->lowest_ms, time->highest_ms);
  for (const Finding& finding : profile.findings)
    text += fmt::format("{}: {}: {}: {}\n", place(program, finding.source), dashed_name(finding.severity),
                        dashed_name(finding.kind), finding.message);
  if (profile.findings.empty()) text += "No findings.\n";
  for (const std::string& reason : profile.inexact) text += fmt::format("Not exact: {}\n", reason);
  for (const std::string& assumption : analysis.module->assumptions) text += fmt::format("Assumed: {}\n", assumption);
  for (const std::string& note : profile.notes) text += fmt::format("Note: {}\n", note);
  if (!profile.output.empty())
    text += fmt::format("\nThe kernel printed:\n{}{}", profile.output, profile.output.ends_with('\n') ? "" : "\n");
  return text;
}

}  // namespace warpscope::cli
