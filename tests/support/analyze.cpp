#include "support/analyze.hpp"

#include "analysis/names.hpp"
#include "analysis/values.hpp"
#include "base/paths.hpp"
#include "gpu/devices.hpp"

namespace warpscope::testing {
namespace {

Result analyze(SourceRequest source, const Case& launch, EngineChoice engine) {
  // Never destroyed, because CUDA may shut down before static destructors run.
  static auto& analyzers = *new std::map<EngineChoice, Analyzer>;
  Analyzer& analyzer = analyzers.try_emplace(engine, engine).first->second;

  source.kernel = launch.kernel;
  source.as_written = launch.as_written;
  AnalysisRequest request{.source = std::move(source),
                          .launch = {.shared_bytes = launch.shared, .arguments = launch.arguments},
                          .want_listing = false,
                          .run = launch.run};
  if (!launch.grid.empty()) request.launch.grid = parse_dim3(launch.grid);
  if (!launch.block.empty()) request.launch.block = parse_dim3(launch.block);

  Result result{analyzer.analyze(request)};
  for (std::uint32_t number = 0; const Buffer& buffer : result.launch.buffers)
    analyzer.engine().read(number++, 0, result.buffers[buffer.name] = Bytes(buffer.contents->size()));
  return result;
}

}  // namespace

std::vector<std::string> Result::findings(Severity severity) const {
  std::vector<std::string> found;
  for (const Finding& finding : profile.findings)
    if (finding.severity == severity)
      found.push_back(fmt::format("{}:{}", dashed_name(finding.kind), finding.source.line));
  return found;
}

Result analyze_text(std::string_view source, const Case& launch, EngineChoice engine) {
  const bool is_ptx = source.find(".version ") != std::string_view::npos;
  const std::filesystem::path file = is_ptx ? "/unsaved/test.ptx" : "/unsaved/test.cu";
  return analyze({.file = file, .edits = {{file, std::string(source)}}}, launch, engine);
}

Result analyze_file(const std::filesystem::path& file, const Case& launch, EngineChoice engine) {
  return analyze({.file = data_dir() / "tests/data" / file}, launch, engine);
}

void OnEngine::SetUp() {
  if (GetParam() == EngineChoice::gpu && gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
}

}  // namespace warpscope::testing
