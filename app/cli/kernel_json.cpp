#include <nlohmann/json.hpp>

#include "analysis/device_profiles.hpp"
#include "analysis/launch_tree.hpp"
#include "analysis/line_counts.hpp"
#include "analysis/names.hpp"
#include "cli/kernel_reports.hpp"
#include "cli/machine_checks.hpp"
#include "gpu/devices.hpp"

namespace warpscope::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names and `printf` can hold any bytes.
std::string printed(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json json_of(const Dim3& size) { return Json::array({size.x, size.y, size.z}); }

Json json_of(const DeviceLimits& device) {
  return {{"name", device.name},
          {"compute_capability", fmt::format("{}.{}", device.architecture / 10, device.architecture % 10)},
          {"sm_count", device.sm_count},
          {"max_threads_per_block", device.max_threads_per_block},
          {"max_block", json_of(device.max_block)},
          {"max_grid", json_of(device.max_grid)},
          {"max_shared_bytes_per_block", device.max_shared_bytes_per_block},
          {"max_threads_per_sm", device.max_threads_per_sm},
          {"max_blocks_per_sm", device.max_blocks_per_sm},
          {"registers_per_sm", device.registers_per_sm},
          {"shared_bytes_per_sm", device.shared_bytes_per_sm}};
}

Json json_of(const std::vector<Field>& fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    list.push_back({{"name", field.name}, {"type", field.type}});
    if (!field.members.empty()) list.back()["members"] = json_of(field.members);
  }
  return list;
}

Json with_counts(Json json, std::uint64_t warps, const Counts& counts) {
  json["warps"] = warps;
  for (const auto& [name, member] : count_names) json[std::string(name)] = counts.*member;
  return json;
}

Json json_of(const Program& program, const LaunchTree& tree) {
  Json launches = Json::array();
  for (const TreeLaunch& launch : tree.launches) {
    Json json{{"kernel", launch.name},         {"grid", json_of(launch.grid)}, {"block", json_of(launch.block)},
              {"shared", launch.shared_bytes}, {"depth", launch.depth},        {"parent", nullptr}};
    if (launch.depth > 0) {
      const TreeLaunch& parent = tree.launches[launch.parent];
      json["parent"] = launch.parent;
      json["stream"] = dashed_name(launch.stream);
      json["from"] = {{"file", file_of(program, launch.source)},
                      {"line", launch.source.line},
                      {"block", json_of(parent.grid.at(launch.by_block))},
                      {"thread", json_of(parent.block.at(launch.by_thread))}};
    }
    if (!launch.failure.empty()) json["failure"] = launch.failure;
    json["errors"] = launch.errors;
    json["totals"] = with_counts(Json::object(), launch.warps, launch.totals);
    launches.push_back(std::move(json));
  }
  return {{"count", tree.count},
          {"depth", tree.depth},
          {"totals", with_counts(Json::object(), tree.warps, tree.totals)},
          {"launches", std::move(launches)}};
}

}  // namespace

std::string devices_json() {
  const gpu::Survey& survey = gpu::survey();
  Json json{{"engine", survey.gpus.empty() ? "cpu" : "gpu"}, {"gpus", Json::array()}, {"profiles", Json::array()}};
  for (const gpu::Gpu& gpu : survey.gpus) {
    json["gpus"].push_back(
        {{"number", gpu.ordinal}, {"memory_bytes", gpu.memory_bytes}, {"has_watchdog", gpu.has_watchdog}});
    json["gpus"].back().update(json_of(gpu.limits));
  }
  for (const DeviceProfile& profile : device_profiles()) {
    json["profiles"].push_back({{"id", profile.id}, {"provenance", profile.provenance}});
    json["profiles"].back().update(json_of(profile.limits));
  }
  json["checks"] = Json::array();
  for (const Check& check : machine_checks())
    json["checks"].push_back({{"part", check.part},
                              {"works", check.next_step.empty()},
                              {"state", check.state},
                              {"next_step", check.next_step}});
  return printed(json);
}

std::string kernels_json(const std::vector<Signature>& kernels) {
  Json list = Json::array();
  for (const Signature& kernel : kernels)
    list.push_back({{"name", kernel.name},
                    {"file", kernel.file.string()},
                    {"line", kernel.line},
                    {"parameters", json_of(kernel.parameters)},
                    {"symbol", kernel.symbol}});
  return printed(list);
}

std::string analysis_json(const Analysis& analysis, const std::optional<gpu::KernelTime>& time) {
  const Program& program = *analysis.program;
  const Profile& profile = analysis.profile;
  Json lines = Json::array();
  const auto warps = warps_by_line(program, profile);
  for (const auto& [line, counts] : counts_by_line(program, profile))
    lines.push_back(with_counts({{"file", file_of(program, line)}, {"line", line.line}}, warps.at(line), counts));

  Json findings = Json::array();
  for (const Finding& finding : profile.findings)
    findings.push_back({{"kind", dashed_name(finding.kind)},
                        {"severity", dashed_name(finding.severity)},
                        {"file", file_of(program, finding.source)},
                        {"line", finding.source.line},
                        {"block", json_of(analysis.launch.grid.at(finding.block))},
                        {"thread", json_of(analysis.launch.block.at(finding.thread))},
                        {"message", finding.message}});

  Json report({{"engine", analysis.ran_on_gpu ? "gpu" : "cpu"},
               {"device", analysis.device.name},
               {"kernel", analysis.signature.name},
               {"launch",
                {{"grid", json_of(analysis.launch.grid)},
                 {"block", json_of(analysis.launch.block)},
                 {"shared", analysis.launch.dynamic_shared_bytes},
                 {"arguments", analysis.stated.arguments}}},
               {"defaulted", analysis.defaulted},
               {"assumptions", analysis.module->assumptions},
               {"exact", profile.inexact.empty() && profile.complete},
               {"inexact", profile.inexact},
               {"complete", profile.complete},
               {"notes", profile.notes},
               {"analysis_ms", profile.analysis_ms},
               {"totals", with_counts(Json::object(), profile.warps, profile.totals())},
               {"lines", lines},
               {"findings", findings},
               {"occupancy",
                {{"registers", program.machine.registers},
                 {"percent", analysis.occupancy.percent},
                 {"limiter", dashed_name(analysis.occupancy.limiter)},
                 {"blocks_per_sm", analysis.occupancy.blocks_per_sm}}},
               {"output", profile.output}});
  if (profile.tree) report["tree"] = json_of(program, *profile.tree);
  if (time)
    report["time"] = {{"median_ms", time->median_ms},
                      {"lowest_ms", time->lowest_ms},
                      {"highest_ms", time->highest_ms},
                      {"runs", time->runs}};
  return printed(report);
}

}  // namespace warpscope::cli
