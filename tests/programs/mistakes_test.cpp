#include <csignal>

#include "base/text.hpp"
#include "programs/program.hpp"
#include "record/program_findings.hpp"
#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAreArray;

/// Runs with one argument, and checks the findings against the source's remarks.
Ran run_and_check(const TestProgram& program, const std::string& argument) {
  const std::string source = read_file(program.file, 1 << 20), remark = "// expect " + argument + " ";
  std::vector<std::string> expected, found;
  std::uint32_t number = 0;
  for (const std::string_view line : split(source, '\n'))
    if (const std::size_t at = line.find(remark); ++number, at != std::string_view::npos)
      expected.push_back(fmt::format("{}:{}", line.substr(at + remark.size()), number));
  // A GPU runs the kernels unprobed.
  if (program.program().uses_gpu())
    std::erase_if(expected, [](const std::string& finding) { return finding.starts_with("out-of-bounds"); });
  Ran ran = program.run({argument});
  for (const record::ProgramFinding& finding : ran.findings) {
    found.push_back(fmt::format("{}:{}", finding.kind, finding.line));
    EXPECT_EQ(finding.file, program.file);
  }
  EXPECT_THAT(found, UnorderedElementsAreArray(expected)) << argument;
  return ran;
}

class Mistakes : public OnEngine {};
WARPSCOPE_ON_BOTH_ENGINES(Mistakes);

TEST_P(Mistakes, AreFoundAtTheirLinesAndRightCodeHasNone) {
  const TestProgram program("mistakes.cu", GetParam());
  for (const char* argument : {"unchecked", "early_time", "checked", "copies", "host_pointer"})
    run_and_check(program, argument);
  EXPECT_EQ(run_and_check(program, "device_pointer").status, 128 + SIGSEGV);
  EXPECT_THAT(run_and_check(program, "leak").findings.at(0).message, HasSubstr("300 bytes in 3 allocations"));
  EXPECT_EQ(run_and_check(program, "none").output, "0 8192\n7\n7 7\n");
}

TEST(MistakesWithoutAGpu, IncludeEarlyReadsAndThoseOfKernels) {
  const TestProgram program("mistakes.cu");
  run_and_check(program, "early");
  run_and_check(program, "wrong_stream");
  run_and_check(program, "fork");
  const Ran overrun = run_and_check(program, "overrun");
  EXPECT_EQ(overrun.findings.at(0).message,
            "Thread 16 of block 0 writes out[16], one past the end of its 16 elements.");
  EXPECT_EQ(overrun.status, 0);
  const Ran lost = program.run({"lost_output"});
  EXPECT_EQ(lost.output, "");
  EXPECT_EQ(lost.findings.at(0).kind, "lost-output");
}

TEST(DroppedResult, IsACallThatStartsAStatement) {
  for (const char* code : {"{ cudaFree(p); }", "; if (p) cudaFree(p);", "; else cudaFree(p);", "} (void)cudaFree(p);",
                           "; cudaMalloc<int>(&p, 4);"})
    EXPECT_TRUE(record::drops_result(code, 1, "cudaFree")) << code;
  for (const char* code : {"; e = cudaFree(p);", "; CHECK(cudaFree(p));", "; return cudaFree(p);", "; FREE(p);",
                           "; cudaMalloc(&p, 4); f(cudaFree(p));", ";\ncudaFree(p);"})
    EXPECT_FALSE(record::drops_result(code, 1, "cudaFree")) << code;
}

}  // namespace
}  // namespace warpscope::testing
