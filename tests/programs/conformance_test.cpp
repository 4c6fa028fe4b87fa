#include "base/text.hpp"
#include "gpu/devices.hpp"
#include "programs/program.hpp"
#include "support/analyze.hpp"
#include "watch/calls.hpp"

namespace warpscope::testing {
namespace {

class Conformance : public OnEngine {};
WARPSCOPE_ON_BOTH_ENGINES(Conformance);

TEST_P(Conformance, PrintsWhatAnH100Printed) {
  const TestProgram program("conformance/main.cu", GetParam());
  std::string printed;
  const std::string parts = program.run().output;
  for (const std::string_view part : split(trim(parts), '\n')) {
    const Ran ran = program.run({std::string(part)});
    printed += fmt::format("== {}\n{}status {}\n", part, ran.output, ran.status);
  }
  // The recording has no standard error.
  const std::string complaint =
      "faults.cuh:39: void needs_small(int): block: [0,0,0], thread: [0,0,0] Assertion `value < 3` failed.\n";
  const std::size_t at = printed.find(complaint);
  ASSERT_NE(at, std::string::npos);
  const std::size_t line_start = printed.rfind('\n', at) + 1;
  printed.erase(line_start, at + complaint.size() - line_start);
  std::string expected = read_file(program.file.parent_path() / "expected.txt", 1 << 20);
  // The first part describes the device.
  if (GetParam() == EngineChoice::gpu && gpu::survey().gpus[0].limits.name != "NVIDIA H100 80GB HBM3")
    for (std::string* text : {&printed, &expected}) text->erase(0, text->find("\n== "));
  EXPECT_EQ(printed, expected);
}

TEST(ConformanceProgram, MakesEveryCallOfTheRuntime) {
  std::string source;
  for (const auto& file : std::filesystem::directory_iterator(data_dir() / "tests/data/programs/conformance"))
    if (file.path().extension() == ".cuh") source += read_file(file, 1 << 20);
  // The toolkit's headers make these two for the program.
  source += source.find("cudaLaunchKernelEx(") != std::string::npos ? " cudaLaunchKernelExC(" : "";
  source += source.find("cudaOccupancyMaxPotentialBlockSize(") != std::string::npos
                ? " cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags("
                : "";
#define WARPSCOPE_NAME(function) std::string(#function),
  for (const std::string& name : {WARPSCOPE_WATCHED_CALLS(WARPSCOPE_NAME)})
    EXPECT_TRUE(name.starts_with("__") || source.find(name + '(') != std::string::npos) << name;
}

}  // namespace
}  // namespace warpscope::testing
